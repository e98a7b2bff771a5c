"""Simulated cohorts for the training benchmarks, prepared once into a cache."""

from pathlib import Path

import numpy as np

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.families import METABOLISM, TracerFamily
from pet_alzheimer.networks.architecture import COMPACT_GRID
from pet_alzheimer.networks.network import Network
from pet_alzheimer.runtime.tensors import to_array
from pet_alzheimer_train.cohorts.cohort import Cohort, Entry
from pet_alzheimer_train.datasets.dataset import prepare_cohort
from pet_alzheimer_train.datasets.workspace import Workspace
from pet_alzheimer_train.evaluation.metrics import point_measures
from pet_alzheimer_train.fitting.examples import Examples
from pet_alzheimer_train.fitting.network import view_logits


def examples_of(entries: list[Entry], cache: Path, family: TracerFamily = METABOLISM) -> Examples:
    dataset = prepare_cohort(Cohort(entries), None, family.preprocessing, COMPACT_GRID, Workspace(cache))
    labels = tuple(CLASSES.index(entry.diagnosis) for entry in dataset.entries)
    return Examples(tuple(scan.volume for scan in dataset.scans), labels)


def part_of(examples: Examples, first: int, count: int) -> Examples:
    return Examples(examples.files[first : first + count], examples.classes[first : first + count])


def measures_on(network: Network, examples: Examples) -> dict[str, float]:
    return point_measures(to_array(network.fuse(view_logits(network, examples)).exp()), np.array(examples.classes))

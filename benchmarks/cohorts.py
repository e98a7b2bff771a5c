"""Simulated cohorts for the training benchmarks, prepared once into a cache."""

from pathlib import Path

import numpy as np

from pet_alzheimer.diagnoses import CLASSES
from pet_alzheimer.networks.design import COMPACT_GRID
from pet_alzheimer.networks.network import Network
from pet_alzheimer.tensors import to_array
from pet_alzheimer_train.cohorts.cohort import Cohort, Entry
from pet_alzheimer_train.dataset import prepare_cohort
from pet_alzheimer_train.fitting.examples import Examples
from pet_alzheimer_train.fitting.network import view_logits
from pet_alzheimer_train.report.metrics import point_measures
from pet_alzheimer_train.workplace import Workplace


def examples_of(entries: list[Entry], cache: Path) -> Examples:
    dataset = prepare_cohort(Cohort(entries), None, COMPACT_GRID, Workplace(cache))
    labels = tuple(CLASSES.index(entry.diagnosis) for entry in dataset.entries)
    return Examples(tuple(scan.volume for scan in dataset.scans), labels)


def part_of(examples: Examples, first: int, count: int) -> Examples:
    return Examples(examples.files[first : first + count], examples.classes[first : first + count])


def measures_on(network: Network, examples: Examples) -> dict[str, float]:
    return point_measures(to_array(network.fuse(view_logits(network, examples)).exp()), np.array(examples.classes))

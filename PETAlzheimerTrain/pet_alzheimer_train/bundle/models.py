"""Makes a bundled model from simulated subjects.

python -m pet_alzheimer_train.bundle.models fdg|amyloid [--device D] [--out FILE]
"""

import argparse
import dataclasses
import json
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.options import DEVICES
from pet_alzheimer.domain.tracers import FDG, FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL, Tracer
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.networks.model import Model, bundled_model_file, save_model
from pet_alzheimer.networks.presets import architecture_named
from pet_alzheimer.runtime.devices import choose_device
from pet_alzheimer.simulate.subjects import diagnosis_of, simulate_subject, true_probabilities

from ..cohorts.cohort import Cohort, Entry
from ..datasets.dataset import Dataset
from ..datasets.splits import Splitting
from ..datasets.workspace import Workspace
from ..evaluation.metrics import figures_of
from ..fitting.settings import FitSettings
from ..study.models import model_of
from ..study.plan import Plan, experiments_of, prepare_study, run_jobs

# Cohorts for checking the models use small seeds, and so never share a subject with this one.
SEED = 20180528


@dataclass(frozen=True, kw_only=True)
class BundledModel:
    tracers: tuple[Tracer, ...]
    subjects: int
    epochs: int  # for each stage
    provenance: str = ""
    decision_rule: str = "leading"
    priors: dict[str, float] | None = None


BUNDLED_MODELS = {
    "fdg": BundledModel(
        tracers=(FDG,),
        subjects=3000,
        epochs=8,
        provenance=(
            ", from a simulator that was fitted to group statistics of half of the CDI cohort and of two published "
            "mean images (Chinese Brain PET Template and magia), which therefore are no independent check"
        ),
        decision_rule="median",
        # Of a memory clinic's scans. They were chosen on the odd-numbered half of the CDI cohort.
        priors={"NC": 0.4, "MCI": 0.15, "AD": 0.45},
    ),
    "amyloid": BundledModel(tracers=(FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL), subjects=1530, epochs=8),
}


def simulated_cohort(tracers: tuple[Tracer, ...], subjects: int, seed: int) -> list[Entry]:
    """Every tracer gets the same number of each class."""
    return [
        Entry(
            str(number),
            str(number),
            diagnosis_of(number),
            partial(_scan, _tracer_of(number, tracers), seed, number),
        )
        for number in range(subjects)
    ]


def plan_for(bundled: BundledModel, device: torch.device) -> Plan:
    family = bundled.tracers[0].family
    preset = architecture_named(family.architecture, "compact")
    schedule = dataclasses.replace(preset.encoder_schedule, batch=2 * preset.encoder_schedule.batch)
    settings = FitSettings(dataclasses.replace(preset, encoder_schedule=schedule), device, SEED, bundled.epochs)
    return Plan(settings=settings, preprocessing=family.preprocessing, splitting=Splitting(percentages=(72, 8, 20)))


def fitted_model(name: str, dataset: Dataset, plan: Plan, workspace: Workspace) -> Model:
    """The network learns each subject's true class probabilities. It is tested on their classes, as any model is."""
    bundled, numbers = BUNDLED_MODELS[name], [int(entry.subject) for entry in dataset.entries]
    truths = [tuple(true_probabilities(_tracer_of(each, bundled.tracers), SEED, each).values()) for each in numbers]
    (experiment,) = experiments_of(dataclasses.replace(dataset, soft_labels=truths), plan, workspace)
    run_jobs(experiment.jobs, workspace)
    model = model_of(experiment, f"simulated-{name}")
    if bundled.priors:
        model.network.offsets = torch.tensor([bundled.priors[each] for each in model.card.classes]).log()
    best = figures_of(np.array(truths)[experiment.tested], experiment.labels[experiment.tested], experiment.classes)
    card = dataclasses.replace(
        model.card,
        trained_on=model.card.trained_on + bundled.provenance,
        decision_rule=bundled.decision_rule,
        priors=bundled.priors,
        defers_to_differential=bundled.tracers[0].family.has_differential,
        figures=model.card.figures | {"best_possible": best},
    )
    return dataclasses.replace(model, card=card)


def _tracer_of(number: int, tracers: tuple[Tracer, ...]) -> Tracer:
    return tracers[number // len(CLASSES) % len(tracers)]


def _scan(tracer: Tracer, seed: int, number: int) -> Scan:
    return simulate_subject(tracer, seed, number).scan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=BUNDLED_MODELS)
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()

    bundled = BUNDLED_MODELS[arguments.name]
    plan = plan_for(bundled, choose_device(arguments.device))
    with tempfile.TemporaryDirectory() as cache:
        workspace = Workspace(Path(cache))
        dataset = prepare_study(Cohort(simulated_cohort(bundled.tracers, bundled.subjects, SEED)), plan, workspace)
        model = fitted_model(arguments.name, dataset, plan, workspace)
    save_model(model, arguments.out or bundled_model_file(bundled.tracers[0].family))
    print(json.dumps({"refused": [each.reason for each in dataset.cohort.excluded], **model.card.figures}))


if __name__ == "__main__":
    main()

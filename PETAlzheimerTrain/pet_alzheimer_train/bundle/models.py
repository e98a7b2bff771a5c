"""Makes a bundled model from simulated subjects.

python -m pet_alzheimer_train.bundle.models fdg|amyloid [--device D] [--out FILE]
"""

import argparse
import dataclasses
import json
import tempfile
from functools import partial
from pathlib import Path

from pet_alzheimer.domain.options import DEVICES
from pet_alzheimer.domain.tracers import FDG, FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL, Tracer
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.networks.architecture import Architecture
from pet_alzheimer.networks.model import bundled_model_file, save_model
from pet_alzheimer.networks.presets import architecture_named
from pet_alzheimer.runtime.devices import choose_device
from pet_alzheimer.simulate.subjects import diagnosis_of, simulate_subject

from ..cohorts.cohort import Cohort, Entry
from ..datasets.splits import Splitting
from ..datasets.workspace import Workspace
from ..fitting.settings import FitSettings
from ..study.models import model_of
from ..study.plan import Plan, experiments_of, prepare_study, run_jobs

SUBJECTS = 4500
# Cohorts for checking the models use small seeds, and so never share a subject with this one.
SEED = 20180528

RECIPES = {
    "fdg": (
        (FDG,),
        ", whose regional baselines were measured in two published mean images "
        "(Chinese Brain PET Template and magia), which therefore are no independent check",
    ),
    "amyloid": ((FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL), ""),
}


def simulated_cohort(tracers: tuple[Tracer, ...], subjects: int, seed: int) -> list[Entry]:
    """Every tracer gets the same number of each class."""
    return [
        Entry(
            str(number),
            str(number),
            diagnosis_of(number),
            partial(_scan, tracers[number // 3 % len(tracers)], seed, number),
        )
        for number in range(subjects)
    ]


def _scan(tracer: Tracer, seed: int, number: int) -> Scan:
    return simulate_subject(tracer, seed, number).scan


def _with_longer_schedule(architecture: Architecture) -> Architecture:
    """Twice the preset's epochs, and for the CNNs twice its batch."""
    reader, combiner = architecture.encoder_schedule, architecture.combiner_schedule
    return dataclasses.replace(
        architecture,
        encoder_schedule=dataclasses.replace(reader, epochs=2 * reader.epochs, batch=2 * reader.batch),
        combiner_schedule=combiner and dataclasses.replace(combiner, epochs=2 * combiner.epochs),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()

    tracers, provenance = RECIPES[arguments.name]
    family = tracers[0].family
    settings = FitSettings(
        _with_longer_schedule(architecture_named(family.architecture, "compact")), choose_device(arguments.device), SEED
    )
    plan = Plan(settings=settings, preprocessing=family.preprocessing, splitting=Splitting(folds=1), heatmaps=False)
    with tempfile.TemporaryDirectory() as cache:
        workspace = Workspace(Path(cache))
        dataset = prepare_study(Cohort(simulated_cohort(tracers, SUBJECTS, SEED)), plan, workspace)
        (experiment,) = experiments_of(dataset, plan, workspace)
        run_jobs(experiment.jobs, workspace)
        model = model_of(experiment, f"simulated-{arguments.name}")
    card = dataclasses.replace(model.card, trained_on=model.card.trained_on + provenance)
    save_model(dataclasses.replace(model, card=card), arguments.out or bundled_model_file(family))
    print(json.dumps({"refused": [each.reason for each in dataset.cohort.excluded], **card.figures}))


if __name__ == "__main__":
    main()

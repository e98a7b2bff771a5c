"""Makes a bundled model from simulated subjects.

python -m pet_alzheimer_train.bundle.models fdg|amyloid [--device D] [--out FILE]
"""

import argparse
import dataclasses
import json
import tempfile
from functools import partial
from pathlib import Path

from pet_alzheimer.devices import choose_device
from pet_alzheimer.networks.design import Design
from pet_alzheimer.networks.model import bundled_model_file, save_model
from pet_alzheimer.networks.presets import design_named
from pet_alzheimer.options import DEVICES
from pet_alzheimer.scans.scan import Scan
from pet_alzheimer.simulate.subjects import diagnosis_of, simulate_subject
from pet_alzheimer.tracers import FDG, FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL, Tracer

from ..cohorts.cohort import Cohort, Entry
from ..fitting.settings import FitSettings
from ..models import model_of
from ..splits import Splitting
from ..study import Plan, experiments_of, prepare_study, run_jobs
from ..workplace import Workplace

SUBJECTS = 4500
# Cohorts for checking the models use small seeds, and so never share a subject with this one.
SEED = 20180528

RECIPES = {
    "fdg": (
        "cnn-bgru",
        (FDG,),
        ", whose regional baselines were measured in two published mean images "
        "(Chinese Brain PET Template and magia), which therefore are no independent check",
    ),
    "amyloid": ("parallel-cnn", (FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL), ""),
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


def _unhurried(design: Design) -> Design:
    """Twice the preset's epochs, and for the CNNs twice its batch."""
    reader, combiner = design.reader_recipe, design.combiner_recipe
    return dataclasses.replace(
        design,
        reader_recipe=dataclasses.replace(reader, epochs=2 * reader.epochs, batch=2 * reader.batch),
        combiner_recipe=combiner and dataclasses.replace(combiner, epochs=2 * combiner.epochs),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()

    architecture, tracers, provenance = RECIPES[arguments.name]
    settings = FitSettings(_unhurried(design_named(architecture, "compact")), choose_device(arguments.device), SEED)
    plan = Plan(settings=settings, splitting=Splitting(folds=1), heatmaps=False)
    with tempfile.TemporaryDirectory() as cache:
        workplace = Workplace(Path(cache))
        dataset = prepare_study(Cohort(simulated_cohort(tracers, SUBJECTS, SEED)), plan, workplace)
        (experiment,) = experiments_of(dataset, plan, workplace)
        run_jobs(experiment.jobs, workplace)
        model = model_of(experiment, f"simulated-{arguments.name}")
    card = dataclasses.replace(model.card, trained_on=model.card.trained_on + provenance)
    save_model(dataclasses.replace(model, card=card), arguments.out or bundled_model_file(tracers[0].kind))
    print(json.dumps({"refused": [each.reason for each in dataset.cohort.excluded], **card.figures}))


if __name__ == "__main__":
    main()

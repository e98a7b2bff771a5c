"""Makes a bundled model from simulated subjects, none of which touches the disk.

python -m pet_alzheimer_train.bundle.models fdg|amyloid [--device D] [--out FILE]
"""

import argparse
import dataclasses
import json
from functools import partial
from pathlib import Path

from pet_alzheimer.devices import choose_device
from pet_alzheimer.networks.model import bundled_model_file, save_model
from pet_alzheimer.networks.presets import design_named
from pet_alzheimer.options import DEVICES
from pet_alzheimer.scans.scan import Scan
from pet_alzheimer.simulate.subjects import diagnosis_of, simulate_subject
from pet_alzheimer.tracers import FDG, FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL, Tracer

from ..cohort import Entry
from ..fitting import FitSettings
from ..training import train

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()

    architecture, tracers, provenance = RECIPES[arguments.name]
    settings = FitSettings(design_named(architecture, "compact"), choose_device(arguments.device), SEED)
    outcome = train(simulated_cohort(tracers, SUBJECTS, SEED), None, settings, 1, f"simulated-{arguments.name}")
    card = dataclasses.replace(outcome.model.card, trained_on=outcome.model.card.trained_on + provenance)
    save_model(dataclasses.replace(outcome.model, card=card), arguments.out or bundled_model_file(tracers[0].kind))
    print(json.dumps({"refused": [reason for _, reason in outcome.excluded], **card.figures}))


if __name__ == "__main__":
    main()

"""`cohort` and `train`: the only place where the core imports training."""

import argparse
from pathlib import Path

from ..space.views import VIEW_AXES
from ..tracers import tracer_named
from .arguments import Commands, add_command, add_device, add_input_fwhm, add_out, add_tracer, say, within
from .simulate import SEED_RANGE

_USUAL_FOLDS = 10


def add_commands(commands: Commands) -> None:
    _add_table(add_command(commands, "cohort", cohort))

    parser = add_command(commands, "train", train)
    add = parser.add_argument
    _add_table(parser)
    add_out(parser)
    add_tracer(parser, required=True)
    add("--architecture", choices=("cnn-bgru", "parallel-cnn"), help="default: cnn-bgru for FDG, else parallel-cnn")
    add("--preset", choices=("compact", "paper"), default="compact", help="default: compact")
    add("--view", dest="views", action="append", choices=VIEW_AXES, help="use just this view; may be repeated")
    add("--folds", type=within(int, (1, 100)), metavar="K", help="default: 10; 1 holds out a fifth, once")
    add("--epochs", type=within(int, (1, 10_000)), metavar="N", help="for each stage (default: the preset's)")
    add("--seed", type=within(int, SEED_RANGE), default=0, metavar="S", help="default: 0")
    add_input_fwhm(parser)
    add_device(parser)


def cohort(arguments: argparse.Namespace) -> int:
    """check a table of labelled scans, and count them"""
    from pet_alzheimer_train.cohort import counts, read_cohort

    for diagnosis, (subjects, scans) in counts(read_cohort(arguments.table, arguments.scans)).items():
        say(f"{diagnosis:<4}{subjects:>6} subjects{scans:>6} scans")
    return 0


def train(arguments: argparse.Namespace) -> int:
    """cross-validate a network by subject, and fit a model"""
    from pet_alzheimer_train import training
    from pet_alzheimer_train.cohort import read_cohort
    from pet_alzheimer_train.fitting import FitSettings
    from pet_alzheimer_train.outputs import write_outcome

    from ..devices import choose_device
    from ..networks.presets import USUAL_ARCHITECTURE, design_named

    tracer = tracer_named(arguments.tracer)
    entries = read_cohort(arguments.table, arguments.scans, arguments.input_fwhm)
    design = design_named(arguments.architecture or USUAL_ARCHITECTURE[tracer.kind], arguments.preset)
    views = tuple(view for view in VIEW_AXES if view in (arguments.views or VIEW_AXES))
    settings = FitSettings(design, choose_device(arguments.device), arguments.seed, arguments.epochs, views)
    folds = arguments.folds or min(_USUAL_FOLDS, len({entry.subject for entry in entries}))
    arguments.out.mkdir(parents=True, exist_ok=True)
    outcome = training.train(
        entries, tracer.name, settings, folds, f"{tracer.name}-{design.architecture}-{design.preset}"
    )
    write_outcome(outcome, arguments.out)

    card = outcome.model.card
    for entry, reason in outcome.excluded:
        say(f"Left out {entry.scan}: {reason}")
    for scorer in (training.NETWORK, training.LINEAR):
        if (auc := card.figures["scores"][scorer]["auc"]) is not None:
            say(f"AUC {auc:.3f}: {scorer}, from {card.figures['method']}")
    say(f"{card.notice}\nModel: {arguments.out / 'model.safetensors'}\nReport: {arguments.out / 'report.html'}")
    return 1 if outcome.excluded else 0


def _add_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="CSV with the columns subject, scan and diagnosis")
    parser.add_argument("--scans", type=Path, metavar="DIR", help="where relative paths start (default: by the table)")

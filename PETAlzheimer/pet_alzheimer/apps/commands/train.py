"""The arguments of `train`, `recalibrate` and `evaluate`."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

from ...domain.families import FAMILIES
from ...space.views import VIEW_AXES
from .arguments import Commands, add_command, add_device, add_out, add_scheduler, within
from .cohort import add_cohort_arguments, cohort_in
from .simulate import SEED_RANGE
from .study import run_study

BASELINES = (
    *("2d-cnn", "3d-cnn", "plain-branch", "dilated-branch", "vgg16", "inception-v4", "resnet50"),
    *("sparse-autoencoder", "shuffled-network"),
)


def add_commands(commands: Commands) -> None:
    parser = _add_study(commands, train, needs_tracer=True)
    add = parser.add_argument_group("the network").add_argument
    usual = ", ".join(f"{family.architecture} for {family.name}" for family in FAMILIES)
    add("--architecture", choices=("cnn-bgru", "parallel-cnn"), help=f"default: {usual}")
    add("--preset", choices=("compact", "paper"), help="default: compact")
    add("--view", dest="views", action="append", choices=VIEW_AXES, help="use just this view; may be repeated")
    add("--from", dest="model", metavar="FILE", help="fine-tune this model, or `bundled`")
    add("--epochs", type=within(int, (1, 10_000)), metavar="N", help="for each stage (default: the preset's)")
    add("--binary", action="store_true", help="also train separate networks for AD/NC and MCI/NC")
    add(
        "--baseline",
        dest="baselines",
        action="append",
        default=[],
        choices=BASELINES,
        metavar="NAME",
        help=f"also train one of {', '.join(BASELINES)}; may be repeated",
    )
    _add_learning(parser)

    for run in (recalibrate, evaluate):
        parser = _add_study(commands, run, needs_tracer=run is recalibrate)
        parser.add_argument("--model", default="bundled", metavar="FILE", help="default: the tracer's bundled one")
        parser.set_defaults(architecture=None, preset=None, views=None, epochs=None, baselines=[], binary=False)
        if run is recalibrate:
            _add_learning(parser)
    parser.set_defaults(folds=None, split=None, test_sites=[], seed=0, name=None, fold=None, dry_run=False)


def train(arguments: argparse.Namespace) -> int:
    """cross-validate a network by subject, report the papers' tables, and fit a model"""
    if arguments.model and (arguments.architecture or arguments.preset or arguments.views):
        raise argparse.ArgumentError(None, "--from takes the architecture, preset and views of that model")
    return run_study(cohort_in(arguments), arguments, "weights")


def recalibrate(arguments: argparse.Namespace) -> int:
    """bring a model's control mean and scores to a site, and leave its weights"""
    return run_study(cohort_in(arguments), arguments, "calibration")


def evaluate(arguments: argparse.Namespace) -> int:
    """test a model on an outside cohort, without the subjects that it learned from"""
    if arguments.model == "bundled" and not arguments.tracer:
        raise argparse.ArgumentError(None, "give --model, or --tracer for its bundled model")
    return run_study(cohort_in(arguments), arguments, "nothing")


def _add_study(
    commands: Commands, run: Callable[[argparse.Namespace], int], needs_tracer: bool
) -> argparse.ArgumentParser:
    parser = add_command(commands, run.__name__, run)
    add_cohort_arguments(parser, needs_tracer)
    add_out(parser)
    parser.add_argument("--cache", type=Path, metavar="DIR", help="for prepared scans and fits (default: OUT/cache)")
    parser.add_argument("--no-heatmap", dest="heatmap", action="store_false", help="skip the mean heatmap")
    add_device(parser)
    add_scheduler(parser)
    return parser


def _add_learning(parser: argparse.ArgumentParser) -> None:
    splits = parser.add_argument_group("splits, by subject", "default: the table's own, else 10 folds")
    add = splits.add_mutually_exclusive_group().add_argument
    add("--folds", type=within(int, (1, 100)), metavar="K", help="1 is --split 70/10/20")
    add("--split", type=_percentages, metavar="70/10/20", help="train, validate and test once")
    add("--test-site", dest="test_sites", action="append", default=[], metavar="SITE", help="may be repeated")
    add = parser.add_argument
    add("--seed", type=within(int, SEED_RANGE), default=0, metavar="S", help="default: 0")
    add("--name", help="of the model, as results will show it")
    add(
        "--fold",
        type=within(int, (0, 10_000)),
        metavar="K",
        help="do only this fold, for a job array; 0 is the final fit",
    )
    add("--dry-run", action="store_true", help="check the cohort, and estimate time and disk")


def _percentages(text: str) -> tuple[int, ...]:
    shares = tuple(map(int, re.findall(r"\d+", text)))
    if len(shares) != 3 or sum(shares) != 100 or 0 in shares:
        raise argparse.ArgumentTypeError(f"expected three percentages that make 100, as 70/10/20; got {text!r}")
    return shares

"""`cohort`, and the arguments of every command that takes one."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.classes import CLASSES, diagnosis_named
from ...domain.tracers import tracer_named
from .arguments import Commands, add_axes, add_command, add_input_fwhm, add_tracer, say, within

if TYPE_CHECKING:
    from pet_alzheimer_train.cohorts.cohort import Cohort


def add_commands(commands: Commands) -> None:
    add_cohort_arguments(add_command(commands, "cohort", cohort), needs_tracer=False)


def cohort(arguments: argparse.Namespace) -> int:
    """check a cohort: its classes, demographics and every exclusion"""
    from pet_alzheimer_train.cohorts.summary import described, exclusions_listed
    from pet_alzheimer_train.datasets.splits import Splitting, for_splitting

    found = for_splitting(cohort_in(arguments), Splitting())
    say("\n".join([*described(found), *exclusions_listed(found.excluded)]))
    return int(found.has_faults)


def add_cohort_arguments(parser: argparse.ArgumentParser, needs_tracer: bool) -> None:
    add = parser.add_argument
    add(
        "table",
        type=Path,
        metavar="TABLE",
        help="CSV or Excel with subject, scan and diagnosis; or an ADNI or BIDS folder",
    )
    add_tracer(parser, required=needs_tracer)
    add = parser.add_argument_group("the cohort").add_argument
    add("--scans", type=Path, metavar="DIR", help="where the scans are (default: by the table)")
    add("--diagnoses", type=Path, metavar="FILE", help="dated diagnoses (default: DXSUM or ADNIMERGE by the table)")
    add("--window", type=within(int, (0, 10_000)), default=180, metavar="DAYS", help="from scan to diagnosis (180)")
    add("--visits", choices=("baseline", "all"), default="baseline", help="of a subject's dated scans (baseline)")
    add("--map", type=_meaning, action="append", default=[], metavar="LABEL=CLASS", help="as SMC=MCI or EMCI=exclude")
    add_input_fwhm(parser)
    add_axes(parser)


def cohort_in(arguments: argparse.Namespace) -> "Cohort":
    from pet_alzheimer_train.cohorts.cohort import Selection
    from pet_alzheimer_train.cohorts.reading import read_cohort

    selection = Selection(
        scans=arguments.scans,
        diagnoses=arguments.diagnoses,
        tracer=tracer_named(arguments.tracer).name if arguments.tracer else None,
        window_days=arguments.window,
        all_visits=arguments.visits == "all",
        mapping=dict(arguments.map),
        fwhm_mm=arguments.input_fwhm,
        axes=arguments.axes,
    )
    return read_cohort(arguments.table, selection)


def _meaning(text: str) -> tuple[str, str | None]:
    label, _, name = text.rpartition("=")
    if not label or not (diagnosis_named(name) or name.lower() == "exclude"):
        raise argparse.ArgumentTypeError(f"expected LABEL= and one of {', '.join(CLASSES)} or exclude; got {text!r}")
    return label, diagnosis_named(name)

"""`classify`, `quantify` and `demo`."""

import argparse
import contextlib
import functools
import time
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.families import REFERENCES
from ...domain.options import AGE_RANGE_YEARS, KEYWORDS, MINUTES_RANGE, MNI_SPACES, OCCLUSIONS, Options
from ...sample import SAMPLE_SCAN
from .arguments import (
    USUAL_REFERENCES,
    Commands,
    add_axes,
    add_command,
    add_device,
    add_input_fwhm,
    add_out,
    add_scheduler,
    add_tracer,
    duration,
    say,
    within,
)

if TYPE_CHECKING:
    from ..results_folder import Outcome


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", demo)
    parser.add_argument("--out", type=Path, default=Path("pet-alzheimer-demo"), metavar="DIR", help="where to write")

    parser = add_command(commands, "classify", classify)
    _add_scan_arguments(parser)
    parser.add_argument("--model", metavar="FILE", help="a trained model (default: the tracer's bundled one)")
    parser.add_argument("--no-heatmap", dest="heatmap", action="store_false", help="skip the heatmap")
    parser.add_argument(
        "--occlusion",
        choices=OCCLUSIONS,
        default="control",
        help="replace cubes with the control mean (default), or black out squares as the CNN-BGRU's paper does",
    )

    _add_scan_arguments(add_command(commands, "quantify", quantify))


def demo(arguments: argparse.Namespace) -> int:
    """classify the simulated sample scan"""
    return _run([str(SAMPLE_SCAN)], arguments.out, Options(), classifies=True)


def classify(arguments: argparse.Namespace) -> int:
    """score scans as NC, MCI or AD, with a heatmap, SUVR and a report for each"""
    return _run(arguments.scans, arguments.out, _options(arguments), True, arguments.scheduler)


def quantify(arguments: argparse.Namespace) -> int:
    """measure regional SUVR and amyloid burden, with no model"""
    return _run(arguments.scans, arguments.out, _options(arguments), False, arguments.scheduler)


def _add_scan_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "scans", nargs="+", metavar="SCAN", help="an image, a DICOM folder or zip, a folder of scans, or a list of them"
    )
    add_out(parser)
    add_tracer(parser, required=False)
    add_device(parser)
    add_scheduler(parser)
    add_axes(parser)
    add_input_fwhm(parser)
    add("--minutes", type=within(float, MINUTES_RANGE), metavar="N", help="from injection to the start of the scan")
    add("--age", type=within(float, AGE_RANGE_YEARS), metavar="YEARS", help="for the z-scores of a single scan")
    add("--reference", choices=REFERENCES, help=f"for regional SUVR ({USUAL_REFERENCES})")
    add("--normals", metavar="FILE", help="a database from `normals`, for z-scores")
    add("--calibration", metavar="FILE", help="a Centiloid equation from `calibrate`")
    add(
        "--mask",
        dest="masks",
        action="append",
        default=[],
        metavar="FILE",
        help="an ROI: a mask or label image in MNI space",
    )
    add("--aligned", action="store_true", help="the scans are in MNI space already: measure them as they lie")
    add("--save-aligned", action="store_true", help="also write the SUVR image in MNI space")
    add("--mni-space", choices=MNI_SPACES, default=argparse.SUPPRESS, help="which MNI space those three mean")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--anonymous", action="store_true", help="no names in DIR; the pseudonyms go to DIR-pseudonyms.csv")
    add("--dicom-report", action="store_true", help="for a DICOM scan, also write report.dcm for the same study")


def _options(arguments: argparse.Namespace) -> Options:
    return Options.from_keywords(**{name: value for name, value in vars(arguments).items() if name in KEYWORDS})


def _run(given: list[str], out: Path, options: Options, classifies: bool, scheduler: str | None = None) -> int:
    from ...io.finding import requests_in
    from ...runtime.cluster import connected
    from ..batch import run_batch
    from ..pseudonyms import pseudonym_table

    @functools.cache
    def say_once() -> None:
        say(f"Waiting for another run that is writing to {out}.")

    requests = requests_in(given, say)
    if options.stated.age is not None and len(requests) > 1:
        raise argparse.ArgumentError(None, "--age is one person's: give one scan, or a table with the column age")
    notices, refused, worked, started = set(), 0, 0, time.monotonic()
    with (
        connected(scheduler, out) as cluster,
        contextlib.closing(
            run_batch(requests, out, options, classifies, cluster, on_note=say, on_wait=say_once)
        ) as run,
    ):
        for number, outcome in enumerate(run, 1):
            record, left = outcome.record, len(requests) - number
            worked += not outcome.was_done
            eta = f", {duration((time.monotonic() - started) / worked * left)} left" if left and worked > 2 else ""
            say(f"[{number}/{len(requests)}{eta}] {record['scan']}" if len(requests) > 1 else f"{record['scan']}")
            say("\n".join(f"  {line}" for line in _lines(outcome, out) if line))
            notices |= {record["notice"]} if record["status"] == "ok" else set()
            refused += record["status"] != "ok"
    say("\n".join([*sorted(notices), f"Table: {out / 'results.csv'}", f"Index: {out / 'index.html'}"]))
    if options.outputs.anonymous:
        say(f"Pseudonyms, which name the patients: {pseudonym_table(out)}")
    return 1 if refused else 0


def _lines(outcome: "Outcome", out: Path) -> list[object]:
    from ...report.as_text import scores_line

    record, kept = outcome.record, outcome.kept and f"The earlier result is kept in {outcome.kept}."
    if record["status"] != "ok":
        return [f"Refused. {record['reason']}", kept]
    report = f"{'Done before, and skipped: ' * outcome.was_done}{out / outcome.folder / 'report.html'}"
    scores = scores_line(record.get("probabilities"))
    return [*record["findings"], scores, record.get("evidence_in_words"), *record["cautions"], kept, report]

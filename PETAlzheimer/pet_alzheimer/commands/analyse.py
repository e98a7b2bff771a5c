"""`classify`, `quantify` and `demo`."""

import argparse
import dataclasses
from pathlib import Path

from ..options import AGE_RANGE_YEARS, MINUTES_RANGE, MNI_SPACES, OCCLUSIONS, Options
from ..quantify.references import REFERENCES
from ..sample import SAMPLE_SCAN
from .arguments import Commands, add_command, add_device, add_input_fwhm, add_out, add_tracer, say, within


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
        help="replace cubes with the control mean (default), or black out squares as the first paper does",
    )

    _add_scan_arguments(add_command(commands, "quantify", quantify))


def demo(arguments: argparse.Namespace) -> int:
    """classify the simulated sample scan"""
    return _run([str(SAMPLE_SCAN)], arguments.out, Options(), classifies=True)


def classify(arguments: argparse.Namespace) -> int:
    """score scans as NC, MCI or AD, with a heatmap, SUVR and a report for each"""
    return _run(arguments.scans, arguments.out, _options(arguments), classifies=True)


def quantify(arguments: argparse.Namespace) -> int:
    """measure regional SUVR and amyloid burden, with no model"""
    return _run(arguments.scans, arguments.out, _options(arguments), classifies=False)


def _add_scan_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scans", nargs="+", metavar="SCAN", help="a NIfTI, NRRD or MetaImage file, or a DICOM folder")
    add_out(parser)
    add_tracer(parser, required=False)
    add_device(parser)
    add_input_fwhm(parser)
    add("--minutes", type=within(float, MINUTES_RANGE), metavar="N", help="from injection to the start of the scan")
    add("--age", type=within(float, AGE_RANGE_YEARS), metavar="YEARS", help="for the z-scores of a single scan")
    add("--reference", choices=REFERENCES, help="for regional SUVR (default: pons for FDG, else whole cerebellum)")
    add("--normals", metavar="FILE", help="a database from `normals`, for z-scores")
    add("--calibration", metavar="FILE", help="a Centiloid equation from `calibrate`")
    add("--mask", dest="masks", action="append", default=[], metavar="FILE", help="a mask or label image in MNI space")
    add("--aligned", action="store_true", help="the scans are in MNI space already: measure them as they lie")
    add("--save-aligned", action="store_true", help="also write the SUVR image in MNI space")
    add("--mni-space", choices=MNI_SPACES, default="spm", help="which MNI space those three mean (default: spm)")


def _options(arguments: argparse.Namespace) -> Options:
    if arguments.age is not None and len(arguments.scans) > 1:
        raise argparse.ArgumentError(None, "--age is one person's: give one scan")
    names = {field.name for field in dataclasses.fields(Options)}
    return Options(**{name: value for name, value in vars(arguments).items() if name in names})


def _run(scans: list[str], out: Path, options: Options, classifies: bool) -> int:
    from ..batch import run_batch
    from ..pipeline import Pipeline

    notices, refused = {}, 0
    for number, (folder, record) in enumerate(run_batch(scans, out, Pipeline(options, classifies)), 1):
        say(f"[{number}/{len(scans)}] {record['scan']}" if len(scans) > 1 else record["scan"])
        if record["status"] == "ok":
            scores = "   ".join(f"{name} {score:.2f}" for name, score in record.get("probabilities", {}).items())
            lines = [*record["findings"], scores, record.get("evidence_in_words"), *record["cautions"]]
            say("\n".join(f"  {line}" for line in [*lines, folder / "report.html"] if line))
            notices[record["notice"]] = None
        else:
            say(f"  Refused. {record['reason']}")
            refused += 1
    say("\n".join([*notices, f"Table: {out / 'results.csv'}"]))
    return 1 if refused else 0

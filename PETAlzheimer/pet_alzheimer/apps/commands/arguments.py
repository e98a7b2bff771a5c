"""Arguments that several commands share."""

import argparse
import contextlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...domain.families import FAMILIES
from ...domain.options import DEVICES, FWHM_RANGE_MM, checked_axes
from ...domain.tracers import TRACERS, find_tracer, supported_tracers
from ...runtime.errors import Refusal

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]

USUAL_REFERENCES = "default: " + ", ".join(f"{family.reference} for {family.name}" for family in FAMILIES)


def add_command(commands: Commands, name: str, run: Callable[[argparse.Namespace], int]) -> argparse.ArgumentParser:
    """The command's help is the docstring of `run`."""
    parser = commands.add_parser(name, help=(run.__doc__ or "").partition("\n")[0], description=run.__doc__)
    parser.set_defaults(run=run)
    return parser


def add_out(parser: argparse.ArgumentParser, what: str = "DIR") -> None:
    parser.add_argument("--out", type=Path, required=True, metavar=what, help="where to write")


def add_tracer(parser: argparse.ArgumentParser, required: bool) -> None:
    names = ", ".join(tracer.name for tracer in TRACERS)
    default = "" if required else " (default: what the file states; FDG is also told from the image)"
    parser.add_argument("--tracer", type=_tracer, required=required, metavar="T", help=names + default)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, default="auto", help="auto takes CUDA where it works")


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which must see the same folders"
    )


def add_axes(parser: argparse.ArgumentParser) -> None:
    def axes(text: str) -> str:
        try:
            return checked_axes(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    parser.add_argument("--axes", type=axes, metavar="LAS", help="where the voxel axes point, in files that do not say")


def add_input_fwhm(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input-fwhm", type=within(float, FWHM_RANGE_MM), metavar="MM", help="the scans' resolution (default: 6)"
    )


def within(kind: Callable[[str], Any], limits: tuple[float, float]) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        with contextlib.suppress(ValueError):
            if limits[0] <= (value := kind(text)) <= limits[1]:
                return value
        whole = "whole " if kind is int else ""
        raise argparse.ArgumentTypeError(f"expected a {whole}number from {limits[0]} to {limits[1]}, got {text!r}")

    return parse


def duration(seconds: float) -> str:
    units = [("days", 86_400), ("h", 3600), ("min", 60)]
    unit, length = next((each for each in units if seconds > 2 * each[1]), ("s", 1))
    return f"{seconds / length:.0f} {unit}"


def say(text: str) -> None:
    """Prints at once, whatever characters a path holds and the terminal lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _tracer(text: str) -> str:
    # A real tracer that is not supported is a refusal, later; only a name that is no tracer is a wrong call.
    with contextlib.suppress(Refusal):
        if find_tracer(text) is None:
            raise argparse.ArgumentTypeError(f"the tracer {text!r} is not known. {supported_tracers()}")
    return text

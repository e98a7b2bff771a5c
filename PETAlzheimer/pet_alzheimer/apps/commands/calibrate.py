"""`calibrate`."""

import argparse
from pathlib import Path

from ...domain.options import StatedFacts
from ...domain.tracers import tracer_named
from ...io.tables import read_table
from ...runtime.errors import Refusal
from ...runtime.files import check_free_for
from .arguments import Commands, add_axes, add_command, add_device, add_out, add_tracer, say

_CENTILOID_RANGE = (-100, 300)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "calibrate", calibrate)
    parser.add_argument("table", type=Path, metavar="TABLE", help="CSV with the columns scan, group and centiloid")
    add_out(parser, "FILE")
    add_tracer(parser, required=True)
    add_axes(parser)
    add_device(parser)


def calibrate(arguments: argparse.Namespace) -> int:
    """make a Centiloid equation from the GAAIN calibration scans

    The table gives each scan's published Centiloid value, and marks the young controls with the group YC. The
    equation is stored only if it passes the published acceptance test.
    """
    import numpy as np

    from ...preprocessing.preparation import measure_each
    from ...quantification import calibration
    from ...runtime.devices import choose_device

    tracer, device = tracer_named(arguments.tracer), choose_device(arguments.device)
    if tracer.family.burden_scale != "Centiloid":
        raise Refusal(f"Centiloids are for amyloid tracers, and {tracer.name} is not one.")
    check_free_for(arguments.out, calibration.load_equation)
    rows = read_table(arguments.table, ["scan", "group", "centiloid"])
    published = np.array([row.number("centiloid", _CENTILOID_RANGE) for row in rows])
    young = np.array([row.text("group").casefold().startswith(("yc", "young")) for row in rows])
    calibration.check_groups(young)

    stated, suvr = StatedFacts(tracer=tracer.name, axes=arguments.axes), []
    measured = measure_each(calibration.reference_suvr, [(row.scan(), stated) for row in rows], device)
    for row, value in zip(rows, measured, strict=True):
        if isinstance(value, Refusal):
            raise row.refusal(str(value))
        suvr.append(value)

    outcome = calibration.calibrate(tracer, np.array(suvr), published, young)
    if not outcome.accepted:
        raise Refusal(f"The calibration fails the acceptance test, and is not stored: {outcome}.")
    calibration.save_calibration(outcome, arguments.out)
    equation = outcome.equation
    say(f"Accepted: {outcome}.\nCentiloid = {equation.slope:.2f} x SUVR {equation.intercept:+.2f}")
    say(f"Research use only: {arguments.out}")
    return 0

"""`calibrate`."""

import argparse
from collections import Counter
from pathlib import Path

from ...domain.tracers import tracer_named
from ...io.tables import Row, columns_used, read_table
from ...runtime.errors import Refusal
from ...runtime.files import check_free_for
from ...runtime.text import casefolded
from .arguments import Commands, add_axes, add_command, add_device, add_out, add_tracer, say
from .listed_scans import ListedScans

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

    from ...quantification import calibration
    from ...runtime.devices import choose_device

    tracer, device = tracer_named(arguments.tracer), choose_device(arguments.device)
    if tracer.family.burden_scale != "Centiloid":
        raise Refusal(f"Centiloids are for amyloid tracers, and {tracer.name} is not one.")
    check_free_for(arguments.out, calibration.load_equation)
    rows = read_table(arguments.table, ["scan", "group", "centiloid"], ["tracer", "minutes"])
    say(columns_used(rows))
    listed = ListedScans(tracer, ["minutes"], axes=arguments.axes)
    rows = listed.usable(rows, _check_row)
    groups = Counter(f"{row.text('group')} as {'young controls' if _is_young(row) else 'others'}" for row in rows)
    say(f"Groups: {', '.join(f'{group} ({count})' for group, count in groups.items()) or 'none'}.")
    calibration.check_groups(np.array([_is_young(row) for row in rows], bool))

    measured = list(listed.measured(rows, calibration.reference_suvr, device))
    suvr = np.array([value for _, value in measured])
    published = np.array([_published(row) for row, _ in measured])
    outcome = calibration.calibrate(tracer, suvr, published, np.array([_is_young(row) for row, _ in measured], bool))
    if not outcome.accepted:
        raise Refusal(f"The calibration fails the acceptance test, and is not stored: {outcome}.")
    calibration.save_calibration(outcome, arguments.out)
    equation = outcome.equation
    say(f"Accepted: {outcome}.\nCentiloid = {equation.slope:.2f} x SUVR {equation.intercept:+.2f}")
    say(f"Research use only: {arguments.out}")
    return int(listed.has_faults)


def _check_row(row: Row) -> None:
    _is_young(row)
    _published(row)


def _is_young(row: Row) -> bool:
    return casefolded(row.text("group")).startswith(("yc", "young"))


def _published(row: Row) -> float:
    return row.number("centiloid", _CENTILOID_RANGE)

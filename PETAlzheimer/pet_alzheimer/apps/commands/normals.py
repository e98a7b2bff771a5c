"""`normals`."""

import argparse
from functools import partial
from pathlib import Path

from ...domain.classes import CLASSES, diagnosis_named
from ...domain.families import REFERENCES
from ...domain.options import AGE_RANGE_YEARS, FWHM_RANGE_MM, StatedFacts
from ...domain.preprocessing import Preprocessing
from ...domain.tracers import tracer_named
from ...io.tables import Row, read_table
from ...runtime.errors import Refusal
from ...runtime.files import check_free_for
from ...runtime.text import casefolded
from .arguments import (
    USUAL_REFERENCES,
    Commands,
    add_axes,
    add_command,
    add_device,
    add_input_fwhm,
    add_out,
    add_tracer,
    say,
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "normals", normals)
    parser.add_argument("table", type=Path, metavar="TABLE", help="CSV with the column scan, and if known age")
    add_out(parser, "FILE")
    add_tracer(parser, required=True)
    parser.add_argument("--reference", choices=REFERENCES, help=USUAL_REFERENCES)
    add_input_fwhm(parser)
    add_axes(parser)
    add_device(parser)


def normals(arguments: argparse.Namespace) -> int:
    """build a normal database from a site's own controls

    If the table has a diagnosis column, only its controls are used, and of each subject only the first scan.
    """
    from ...preprocessing.preparation import measure_each
    from ...quantification.normals import Control, NormalsBuilder, load_normals, save_normals
    from ...runtime.devices import choose_device

    tracer, device = tracer_named(arguments.tracer), choose_device(arguments.device)
    check_free_for(arguments.out, load_normals)
    rows = _controls(read_table(arguments.table, ["scan"], ["subject", "diagnosis", "age", "fwhm"]))
    scans = [(row.scan(), _stated_in(row, arguments)) for row in rows]
    preprocessing = Preprocessing(scaled_by=(arguments.reference or tracer.family.reference,))
    builder, refused = NormalsBuilder(tracer.name, preprocessing), 0
    controls = measure_each(partial(Control.of, preprocessing=preprocessing), scans, device)
    for (path, _), control in zip(scans, controls, strict=True):
        if isinstance(control, Refusal):
            say(f"Left out {path}: {control}")
            refused += 1
        else:
            builder.add(control)
    database = builder.build()
    save_normals(database, arguments.out)
    ages = database.card.ages
    aged = f"aged {ages.youngest:.0f} to {ages.oldest:.0f}" if ages else "not all of known age"
    covariate = "a" if "slope" in database.statistics else "no"
    say(f"{database.card.count} controls, {aged}; age is {covariate} covariate. Research use only: {arguments.out}")
    return 1 if refused else 0


def _stated_in(row: Row, arguments: argparse.Namespace) -> StatedFacts:
    age, fwhm = row.optional_number("age", AGE_RANGE_YEARS), row.optional_number("fwhm", FWHM_RANGE_MM)
    return StatedFacts(tracer=arguments.tracer, age=age, input_fwhm=fwhm or arguments.input_fwhm, axes=arguments.axes)


def _controls(rows: list[Row]) -> list[Row]:
    if any("diagnosis" in row.cells for row in rows):
        rows = [row for row in rows if diagnosis_named(row.text("diagnosis")) == CLASSES.control]
    firsts: dict[str | Path, Row] = {}
    for row in rows:
        firsts.setdefault(casefolded(row.cells.get("subject", "")) or row.scan().resolve(), row)
    return list(firsts.values())

"""`normals`."""

import argparse
from functools import partial
from pathlib import Path

from ..diagnoses import diagnosis_named
from ..errors import Refusal
from ..files import check_free_for
from ..options import AGE_RANGE_YEARS, FWHM_RANGE_MM, Options
from ..quantify.references import REFERENCES, USUAL_REFERENCE
from ..tables import Row, folded, read_table
from ..tracers import tracer_named
from .arguments import Commands, add_axes, add_command, add_device, add_input_fwhm, add_out, add_tracer, say


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "normals", normals)
    parser.add_argument("table", type=Path, metavar="TABLE", help="CSV with the column scan, and if known age")
    add_out(parser, "FILE")
    add_tracer(parser, required=True)
    parser.add_argument("--reference", choices=REFERENCES, help="default: pons for FDG, else whole cerebellum")
    add_input_fwhm(parser)
    add_axes(parser)
    add_device(parser)


def normals(arguments: argparse.Namespace) -> int:
    """build a normal database from a site's own controls

    If the table has a diagnosis column, only its controls are used, and of each subject only the first scan.
    """
    from ..devices import choose_device
    from ..preparation import measure_each
    from ..quantify.normals import Control, NormalsBuilder, load_normals, save_normals

    tracer, device = tracer_named(arguments.tracer), choose_device(arguments.device)
    check_free_for(arguments.out, load_normals)
    rows = _controls(read_table(arguments.table, ["scan"], ["subject", "diagnosis", "age", "fwhm"]))
    scans = [(row.scan(), _options_for(row, arguments)) for row in rows]
    reference = arguments.reference or USUAL_REFERENCE[tracer.kind]
    builder, refused = NormalsBuilder(tracer.name, reference), 0
    controls = measure_each(partial(Control.of, reference=reference), scans, device)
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


def _options_for(row: Row, arguments: argparse.Namespace) -> Options:
    age, fwhm = row.optional_number("age", AGE_RANGE_YEARS), row.optional_number("fwhm", FWHM_RANGE_MM)
    return Options(tracer=arguments.tracer, age=age, input_fwhm=fwhm or arguments.input_fwhm, axes=arguments.axes)


def _controls(rows: list[Row]) -> list[Row]:
    if any("diagnosis" in row.cells for row in rows):
        rows = [row for row in rows if diagnosis_named(row.text("diagnosis")) == "NC"]
    firsts: dict[str | Path, Row] = {}
    for row in rows:
        firsts.setdefault(folded(row.cells.get("subject", "")) or row.scan().resolve(), row)
    return list(firsts.values())

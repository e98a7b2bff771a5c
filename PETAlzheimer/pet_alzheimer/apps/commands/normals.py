"""`normals`."""

import argparse
from functools import partial
from pathlib import Path

from ...domain.classes import CLASSES, diagnosis_named
from ...domain.families import REFERENCES
from ...domain.preprocessing import Preprocessing
from ...domain.tracers import tracer_named
from ...io.tables import FACT_COLUMNS, Row, columns_used, read_table
from ...runtime.files import check_free_for
from ...runtime.text import alphanumeric, subject_key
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
from .listed_scans import ListedScans

_OTHER_PATIENTS = ("patient", "demented", "ftd", "bvftd", "ftld", "ppa", "pca", "dlb", "lbd", "pd", "pdd", "psp", "vad")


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

    If the table has a diagnosis column, only its controls are used, and of each subject only the first scan listed.
    """
    from ...quantification.normals import Control, NormalsBuilder, load_normals, save_normals
    from ...runtime.devices import choose_device

    tracer, device = tracer_named(arguments.tracer), choose_device(arguments.device)
    check_free_for(arguments.out, load_normals)
    rows = read_table(arguments.table, ["scan"], ["subject", "diagnosis", *FACT_COLUMNS])
    say(columns_used(rows))
    has_diagnoses = any("diagnosis" in row.cells for row in rows)
    if not has_diagnoses:
        _check_no_patients(rows)
    listed = ListedScans(tracer, FACT_COLUMNS, input_fwhm=arguments.input_fwhm, axes=arguments.axes)
    rows = _first_scans(listed.usable(rows, _why_no_control if has_diagnoses else lambda row: None))
    preprocessing = Preprocessing(scaled_by=(arguments.reference or tracer.family.reference,))
    builder = NormalsBuilder(tracer.name, preprocessing)
    for _, control in listed.measured(rows, partial(Control.of, preprocessing=preprocessing), device):
        builder.add(control)
    database = builder.build()
    save_normals(database, arguments.out)
    ages = database.card.ages
    aged = f"aged {ages.youngest:.0f} to {ages.oldest:.0f}" if ages else "not all of known age"
    covariate = "a" if "slope" in database.statistics else "no"
    say(f"{database.card.count} controls, {aged}; age is {covariate} covariate. Research use only: {arguments.out}")
    return int(listed.has_faults)


def _why_no_control(row: Row) -> str | None:
    label = row.text("diagnosis")
    if diagnosis_named(label) == CLASSES.control:
        return None
    if not _is_patient(label):
        raise row.refusal(f"the diagnosis {label!r} is not known. A control's is {CLASSES.control}.")
    return f"{label} is not a control."


def _is_patient(label: str) -> bool:
    return diagnosis_named(label) not in (None, CLASSES.control) or alphanumeric(label) in _OTHER_PATIENTS


def _check_no_patients(rows: list[Row]) -> None:
    """With no diagnoses every row counts as a control, so none may lie under a heading that was not understood."""
    for row in rows:
        for heading, cell in row.unused.items():
            if _is_patient(cell):
                raise row.refusal(
                    f"{cell!r} under {heading!r} seems to be a patient's diagnosis. Give that column the heading "
                    "'diagnosis', or remove it."
                )


def _first_scans(rows: list[Row]) -> list[Row]:
    firsts: dict[str | Path, Row] = {}
    for row in rows:
        first = firsts.setdefault(subject_key(row.cells.get("subject", "")) or row.path().resolve(), row)
        if first is not row:
            say(f"Left out {row.refusal(f'the subject is on line {first.line} already.')}")
    return list(firsts.values())

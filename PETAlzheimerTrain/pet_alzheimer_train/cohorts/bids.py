"""A BIDS dataset. A session's row says more than its participant's, where it has one."""

import contextlib
import dataclasses
import re
from pathlib import Path

from pet_alzheimer.domain.tracers import find_tracer
from pet_alzheimer.io.formats import NIFTI_SUFFIXES
from pet_alzheimer.io.nifti import read_sidecar
from pet_alzheimer.io.tables import Row, read_table
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.text import casefolded

from .cells import days_in, demographics_in
from .cohort import Cohort, Entry, Exclusion, Selection
from .labels import Labels
from .plain import with_dated_diagnoses

PARTICIPANTS = "participants.tsv"
_DESCRIPTIVE = ("diagnosis", "date", "age", "sex", "site", "split", "fold")


def read_bids(table: Path, selection: Selection, labels: Labels) -> Cohort:
    root = selection.scans or table.parent
    entries, excluded, listed = [], [], set()
    for row in read_table(table, ["participantid"], _DESCRIPTIVE):
        if not row.cells.keys() & {"participantid", "diagnosis"}:
            continue
        subject = f"sub-{row.text('participantid').removeprefix('sub-')}"
        listed.add(subject)
        own = _entries_of(root / subject, row, labels)
        entries += own
        if not own and "diagnosis" in row.cells:
            excluded.append(Exclusion(subject, f"line {row.line}", "The participant has no PET."))
    excluded += [
        Exclusion(folder.name, folder.name, f"The subject is not in {table.name}.")
        for folder in sorted(root.glob("sub-*/"))
        if folder.name not in listed
    ]
    taken: dict[tuple, str] = {}

    def wanted(entry: Entry) -> Entry | str:
        if entry.tracer and selection.tracer not in (None, entry.tracer):
            return f"It is {entry.tracer}, not {selection.tracer}."
        if taken.setdefault((Path(entry.scan).parent, entry.tracer), entry.scan) != entry.scan:
            return "Another image of the same scan was taken."
        return entry

    return with_dated_diagnoses(Cohort(entries, excluded).filtered(wanted), selection, labels)


def _entries_of(folder: Path, participant: Row, labels: Labels) -> list[Entry]:
    sessions = {}
    if (table := folder / f"{folder.name}_sessions.tsv").exists():
        sessions = {row.cells.get("sessionid"): row for row in read_table(table, ["sessionid"], _DESCRIPTIVE)}
    if any("diagnosis" in row.cells for row in sessions.values()):
        # A diagnosis that changes is not carried to a session that has none.
        participant = dataclasses.replace(participant, cells=participant.cells | {"diagnosis": ""})
    entries = []
    for path in sorted(folder.glob("**/pet/sub-*_pet.*"), key=_preference):
        if path.name.lower().endswith(NIFTI_SUFFIXES):
            session = path.parents[1].name
            row = sessions.get(session, participant)
            row = dataclasses.replace(row, cells=_listed_time(path) | participant.cells | row.cells)
            entries.append(
                Entry(
                    folder.name,
                    path.relative_to(folder.parent).as_posix(),
                    labels.in_row(row),
                    # Not resolved: git-annex links lead to files that have lost their names and sidecars.
                    path.absolute(),
                    tracer=_tracer(path),
                    day=days_in([row], "date")[0],
                    visit=_visit(session),
                    **demographics_in(row),
                )
            )
    return entries


def _preference(path: Path) -> tuple[Path, bool, bool, bool, str]:
    """Within a session: corrected for attenuation, then most processed, then static, then the first run."""
    return path.parent, "_rec-nac" in path.name, "iso" not in path.name, "dyn" in path.name, path.name


def _listed_time(path: Path) -> dict[str, str]:
    for table in path.parents[1].glob("sub-*_scans.tsv"):
        for row in read_table(table, ["filename"], ["date"]):
            if row.cells.get("filename") == f"pet/{path.name}":
                return row.cells
    return {}


def _tracer(path: Path) -> str | None:
    """One that is not supported keeps the name it has."""
    entity = re.search(r"_(?:trc|acq)-([^_]+)", path.name)
    with contextlib.suppress(Refusal):
        names = [read_sidecar(path).get("TracerName"), entity and entity[1]]
        for name in map(str, filter(None, names)):
            try:
                if tracer := find_tracer(name):
                    return tracer.name
            except Refusal:
                return name
    return None


def _visit(session: str) -> int | None:
    """From ses-baseline, ses-02 or ses-M024."""
    label = casefolded(session).removeprefix("ses-")
    if label in ("bl", "baseline"):
        return -1
    number = re.fullmatch(r"(?:m|v|y|t|visit|month|year|wave|followup|fu)?(\d+)|followup", label)
    return int(number[1] or 0) if number else None

"""An ADNI download: the collection's table, its images, and DXSUM or ADNIMERGE."""

import dataclasses
import re
from collections import Counter
from pathlib import Path
from typing import Any

from pet_alzheimer.domain.classes import diagnosis_named
from pet_alzheimer.io.tables import TABLE_SUFFIXES, NoSuchHeader, Row, read_table
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.text import alphanumeric, casefolded

from .adni_images import LEVELS, SUBJECT, Download, find_downloads, level_of, tracer_of
from .cells import days_in, demographics_in
from .cohort import Cohort, Entry, Exclusion, Selection
from .visits import Exam, with_nearest_diagnoses

_NOW = {"1": "CN", "2": "MCI", "3": "AD"}
_CHANGES = {code: label for label, codes in {"CN": "179", "MCI": "248", "AD": "356"}.items() for code in codes}
_CODES = {"diagnosis": _NOW, "dxcurren": _NOW, "dxchange": _CHANGES}
_SUBGROUPS = ("SMC", "EMCI", "LMCI")
_ENROLMENT = re.compile(r"(4_)?(bl|sc|v0[13]|[12]|.*baseline|.*screening)?")


def collection_rows(table: Path) -> list[Row] | None:
    """None for a table of another kind."""
    try:
        described = ["group", "sex", "age", "visit", "modality", "date"]
        return read_table(table, ["imagedataid", "subject", "description"], described)
    except NoSuchHeader:
        return None


def tables_in(folder: Path) -> list[Path]:
    """Without the lock files of an open spreadsheet."""
    tables = (path for path in folder.iterdir() if path.suffix.lower() in TABLE_SUFFIXES)
    return sorted(path for path in tables if not path.name.startswith((".", "~")))


def read_adni(rows: list[Row], selection: Selection) -> Cohort:
    folder = rows[0].table.parent
    downloads = find_downloads(selection.scans or folder)
    if not downloads:
        raise Refusal(f"There is no ADNI image under {selection.scans or folder}. Unzip them there, or give --scans.")
    cohort, row_of = _best_levels(_by_image(rows), downloads, selection)
    if not (table := selection.diagnoses or _diagnoses_in(folder)):
        return cohort.filtered(
            lambda entry: _enrolled(entry, row_of[entry.scan]),
            "Diagnoses: the collection's groups, since there is no DXSUM or ADNIMERGE beside it.",
        )
    exams, subgroups = _exams(table)
    dated = with_nearest_diagnoses(cohort, table, exams, lambda entry: _roster_id(entry.subject), selection.window_days)

    def in_subgroup(entry: Entry) -> Entry:
        # Someone enrolled as EMCI is that for as long as they have MCI.
        for group in (row_of[entry.scan].cells.get("group", "").upper(), subgroups.get(_roster_id(entry.subject), "")):
            if group in _SUBGROUPS and diagnosis_named(group) == diagnosis_named(entry.diagnosis):
                return dataclasses.replace(entry, diagnosis=group)
        return entry

    return dated.filtered(in_subgroup)


def _by_image(rows: list[Row]) -> dict[int, Row]:
    images: dict[int, Row] = {}
    for row in rows:
        if not row.cells.keys() & {"subject", "description"}:
            continue
        if not (number := re.fullmatch(r"[id]?(\d+)(\.0)?", casefolded(row.text("imagedataid")))):
            raise row.refusal(f"{row.text('imagedataid')!r} is not an image ID.")
        if not SUBJECT.fullmatch(row.text("subject")):
            raise row.refusal(f"{row.text('subject')!r} is not an ADNI subject, such as 002_S_0295.")
        earlier = images.setdefault(int(number[1]), row)
        for column, plural in [("subject", "subjects"), ("group", "diagnoses")]:
            one, other = (each.cells.get(column, "").upper() for each in (earlier, row))
            if one != other:
                raise row.refusal(f"I{number[1]} is listed under two {plural}, {one} and {other}.")
    return images


def _best_levels(
    images: dict[int, Row], downloads: dict[int, Download], selection: Selection
) -> tuple[Cohort, dict[str, Row]]:
    """One image of each scan: the most processed, and of those the newest."""
    undated = [number for number in images if number in downloads and downloads[number].day is None]
    listed_days = dict(zip(undated, days_in([images[each] for each in undated], "date"), strict=True))
    levels = {number: level_of(row.text("description")) for number, row in images.items()}
    taken: dict[tuple, int] = {}
    entries, excluded = [], []
    for number in sorted(images, key=lambda each: (LEVELS.index(levels[each]), -each)):
        row, download = images[number], downloads.get(number)
        subject, tracer = row.text("subject").upper(), tracer_of(row.text("description"))
        if casefolded(row.cells.get("modality", "pet")) != "pet":
            reason = f"It is {row.text('modality')}, not PET."
        elif tracer is None or selection.tracer not in (None, tracer):
            reason = f"It is {tracer}, not {selection.tracer}." if tracer else "Its tracer or window is not supported."
        elif download is None:
            reason = "It was not downloaded."
        elif download.subject and download.subject.upper() != subject:
            raise row.refusal(f"I{number} is under two subjects: {subject} here, and {download.subject} on the disk.")
        elif taken.setdefault((subject, tracer, day := download.day or listed_days[number]), number) != number:
            reason = "Another image of the same scan was taken."
        else:
            known: dict[str, Any] = demographics_in(row) | {"site": subject[:3], "day": day, "tracer": tracer}
            entries.append(Entry(subject, f"I{number}", "", download.path, levels[number].fwhm_mm, **known))
            continue
        excluded.append(Exclusion(subject, f"I{number}", reason))
    excluded += [
        Exclusion(download.subject or "", f"I{number}", "It is not in the collection's table.")
        for number, download in downloads.items()
        if number not in images
    ]
    used = Counter(levels[number].name for number in taken.values())
    note = f"Processing, the highest level of each scan: {', '.join(f'{name} ({n})' for name, n in used.items())}."
    entries.sort(key=lambda entry: (entry.subject, entry.day or 0))
    return Cohort(entries, excluded, [note]), {f"I{number}": row for number, row in images.items()}


def _enrolled(entry: Entry, row: Row) -> Entry | str:
    if not _ENROLMENT.fullmatch(casefolded(row.cells.get("visit", ""))):
        return "The group is the diagnosis at enrolment, and this is a later visit. Add DXSUM or ADNIMERGE."
    return dataclasses.replace(entry, diagnosis=row.cells.get("group", ""))


def _diagnoses_in(folder: Path) -> Path | None:
    for kind in ("dxsum", "adnimerge"):
        found = [path for path in tables_in(folder) if kind in alphanumeric(path.stem)]
        if len(found) > 1:
            raise Refusal(f"{folder} holds {' and '.join(path.name for path in found)}. Choose one with --diagnoses.")
        if found:
            return found[0]
    return None


def _exams(table: Path) -> tuple[list[Exam], dict[str, str]]:
    """And the group that ADNIMERGE says each subject enrolled in."""
    rows = read_table(table, ["examdate"], ["ptid", "rid", "dxbl", *_CODES])
    rows = [row for row in rows if row.cells.keys() & {"ptid", "rid"}]
    people = [_roster_id(row.cells.get("ptid") or row.text("rid")) for row in rows]
    exams = list(zip(people, days_in(rows, "examdate"), map(_label, rows), strict=True))
    if not any(label for _, _, label in exams):
        raise Refusal(f"{table} holds no diagnoses: it needs PTID or RID, and DIAGNOSIS, DXCURREN, DXCHANGE or DX.")
    return exams, {
        person: row.text("dxbl").upper() for person, row in zip(people, rows, strict=True) if "dxbl" in row.cells
    }


def _label(row: Row) -> str:
    for column, meanings in _CODES.items():
        if (code := row.number_if_any(column, (1, 9))) and (label := meanings.get(f"{code:g}")):
            return label
    # Older copies of ADNIMERGE write "MCI to Dementia".
    words = row.cells.get("diagnosis", "").split(" to ")[-1]
    return words if diagnosis_named(words) else ""


def _roster_id(subject: str) -> str:
    """002_S_0295 is RID 295."""
    return casefolded(subject).rpartition("_")[2].removesuffix(".0").lstrip("0")

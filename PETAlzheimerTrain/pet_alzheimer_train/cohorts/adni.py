"""An ADNI download: the table of a collection, a search or All_Images, the images, and DXSUM or ADNIMERGE."""

import dataclasses
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pet_alzheimer.domain.classes import diagnosis_named
from pet_alzheimer.io.tables import TABLE_SUFFIXES, NoSuchHeader, Row, read_table
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.text import alphanumeric, casefolded, subject_key

from .adni_images import LEVELS, SUBJECT, Download, describes_pet, find_downloads, level_of, tracer_of
from .cells import Dates, demographics_in, reading_notes
from .cohort import Cohort, Entry, Exclusion, Selection, read_rows
from .visits import with_nearest_diagnoses

_NOW = {"1": "CN", "2": "MCI", "3": "AD"}
_CHANGES = {code: label for label, codes in {"CN": "179", "MCI": "248", "AD": "356"}.items() for code in codes}
_CODES = {"diagnosis": _NOW, "dxcurren": _NOW, "dxchange": _CHANGES}
_SUBGROUPS = ("SMC", "EMCI", "LMCI")
_ENROLMENT = re.compile(r"(4_)?(bl|sc|v0[13]|[12]|.*baseline.*|.*screening.*)?")


@dataclass(frozen=True)
class _Image:
    number: int
    row: Row
    day: int | None


def collection_rows(table: Path) -> list[Row] | None:
    """Of a collection, a search or All_Images. None for a table of another kind."""
    described = ["group", "sex", "age", "visit", "modality", "imagetype", "imagingprotocol", "date", "scan"]
    try:
        rows = read_table(table, ["imagedataid", "subject", "description"], described)
    except NoSuchHeader:
        return None
    # Any table may have an image ID. One that also has a column of scans is the user's own.
    headings = rows[0].headings
    return None if "scan" in headings and alphanumeric(headings["imagedataid"]) != "imagedataid" else rows


def tables_in(folder: Path) -> list[Path]:
    """Without the lock files of an open spreadsheet."""
    tables = (path for path in folder.iterdir() if path.suffix.lower() in TABLE_SUFFIXES)
    return sorted(path for path in tables if not path.name.startswith((".", "~")))


def read_adni(tables: list[list[Row]], selection: Selection) -> Cohort:
    folder = tables[0][0].table.parent
    downloads = find_downloads(selection.scans or folder)
    if not downloads:
        raise Refusal(f"There is no ADNI image under {selection.scans or folder}. Unzip them there, or give --scans.")
    images, faults = _by_image(tables, downloads)
    cohort = _best_levels(images, downloads, selection)
    notes = [note for rows in tables for note in reading_notes(rows)]
    cohort = Cohort(cohort.entries, cohort.excluded + faults, notes + cohort.notes)
    row_of = {f"I{number}": image.row for number, image in images.items()}
    if not (table := selection.diagnoses or _diagnoses_in(folder)):
        return cohort.filtered(
            lambda entry: _enrolled(entry, row_of[entry.scan]),
            "Diagnoses: the collection's groups, since there is no DXSUM or ADNIMERGE beside it.",
        )
    rows = read_table(table, ["examdate"], ["ptid", "rid", "dxbl", *_CODES])
    if not rows[0].headings.keys() & {"ptid", "rid"} or not any(map(_known_label, rows)):
        raise Refusal(f"{table} holds no diagnoses: it needs PTID or RID, and DIAGNOSIS, DXCURREN, DXCHANGE or DX.")
    dated = with_nearest_diagnoses(cohort, rows, "examdate", ["ptid", "rid"], _roster_id, _label, selection.window_days)
    # The group that ADNIMERGE says each subject enrolled in.
    subgroups = {
        _roster_id(row.cells.get("ptid") or row.cells.get("rid", "")): row.cells["dxbl"].upper()
        for row in rows
        if "dxbl" in row.cells
    }

    def in_subgroup(entry: Entry) -> Entry:
        # Someone enrolled as EMCI is that for as long as they have MCI.
        for group in (row_of[entry.scan].cells.get("group", "").upper(), subgroups.get(_roster_id(entry.subject), "")):
            if group in _SUBGROUPS and diagnosis_named(group) == diagnosis_named(entry.diagnosis):
                return dataclasses.replace(entry, diagnosis=group)
        return entry

    return dated.filtered(in_subgroup)


def _by_image(tables: list[list[Row]], downloads: dict[int, Download]) -> tuple[dict[int, _Image], list[Exclusion]]:
    """Where several rows list one image, each fills in what the others lack."""
    images: dict[int, _Image] = {}
    faults = []
    for rows in tables:
        # Most folders give the date, and then the table's is not read.
        dates = Dates(rows if any(each.day is None for each in downloads.values()) else [])
        filled = (row for row in rows if row.cells.keys() & {"subject", "description"})
        listed, refused = read_rows(filled, partial(_image_in, downloads=downloads, dates=dates))
        faults += refused
        for image in listed:
            row, earlier = image.row, images.setdefault(image.number, image)
            for column, plural in [("subject", "subjects"), ("group", "diagnoses")]:
                one, other = (each.cells.get(column, "").upper() for each in (earlier.row, row))
                if one and other and one != other:
                    raise row.refusal(f"I{image.number} is listed under two {plural}, {one} and {other}.")
            merged = dataclasses.replace(earlier.row, cells=row.cells | earlier.row.cells)
            images[image.number] = _Image(image.number, merged, earlier.day or image.day)
    return images, faults


def _image_in(row: Row, downloads: dict[int, Download], dates: Dates) -> _Image:
    if not (number := re.fullmatch(r"[id]?(\d{1,12})(\.0)?", casefolded(row.text("imagedataid")))):
        raise row.refusal(f"{row.text('imagedataid')!r} is not an image ID.")
    if not SUBJECT.fullmatch(casefolded(row.text("subject"))):
        raise row.refusal(f"{row.text('subject')!r} is not an ADNI subject, such as 002_S_0295.")
    if "description" not in row.cells:
        raise row.refusal("the description is missing.")
    download = downloads.get(int(number[1]))
    return _Image(int(number[1]), row, (download.day or dates.day_in(row)) if download else None)


def _best_levels(images: dict[int, _Image], downloads: dict[int, Download], selection: Selection) -> Cohort:
    """One image of each scan: the most processed, and of those the newest."""
    levels = {number: level_of(image.row.text("description")) for number, image in images.items()}
    taken: dict[tuple, int] = {}
    entries, excluded = [], []
    for number in sorted(images, key=lambda each: (LEVELS.index(levels[each]), -each)):
        row, day, download = images[number].row, images[number].day, downloads.get(number)
        subject = casefolded(row.text("subject")).upper()
        tracer = tracer_of(row.text("description"), row.cells.get("imagingprotocol", ""))
        if unwanted := _why_not_pet(row) or selection.why_not(tracer):
            reason = unwanted
        elif tracer is None:
            reason = "Its tracer or window is not supported."
        elif download is None:
            reason = "It was not downloaded."
        elif download.subject and download.subject.upper() != subject:
            raise row.refusal(f"I{number} is under two subjects: {subject} here, and {download.subject} on the disk.")
        elif taken.setdefault((subject, tracer, day), number) != number:
            reason = "Another image of the same scan was taken."
        else:
            known: dict[str, Any] = demographics_in(row) | {"site": subject[:3], "day": day, "tracer": tracer}
            entries.append(Entry(subject, f"I{number}", "", download.path, levels[number].fwhm_mm, **known))
            continue
        excluded.append(Exclusion(subject, f"I{number}", reason))
    excluded += [
        Exclusion(download.subject or "", f"I{number}", "It is in no usable row of the collection's table.")
        for number, download in downloads.items()
        if number not in images
    ]
    used = Counter(levels[number].name for number in taken.values())
    note = f"Processing, the highest level of each scan: {', '.join(f'{name} ({n})' for name, n in used.items())}."
    entries.sort(key=lambda entry: (entry.subject, entry.day or 0))
    return Cohort(entries, excluded, [note])


def _why_not_pet(row: Row) -> str | None:
    """All_Images has no column of modalities, and lists the MRI too."""
    if modality := row.cells.get("modality"):
        return None if casefolded(modality) == "pet" else f"It is {modality}, not PET."
    is_pet = casefolded(row.cells.get("imagetype", "")) == "pet" or describes_pet(row.text("description"))
    return None if is_pet else "Nothing in its row says that it is PET."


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


def _label(row: Row) -> str:
    """Empty for a code that is none of the three diagnoses."""
    label = _known_label(row)
    for column in [] if label else row.cells.keys() & _CODES.keys():
        if row.number_if_any(column, (-9, 99)) is None:
            raise row.refusal(f"{row.text(column)!r} is not one of ADNI's diagnoses.")
    return label


def _known_label(row: Row) -> str:
    for column, meanings in _CODES.items():
        if (code := row.number_if_any(column, (1, 9))) and (label := meanings.get(f"{code:g}")):
            return label
    # Older copies of ADNIMERGE write "MCI to Dementia".
    words = row.cells.get("diagnosis", "").split(" to ")[-1]
    return words if diagnosis_named(words) else ""


def _roster_id(subject: str) -> str:
    """002_S_0295 is RID 295."""
    return subject_key(casefolded(subject).rpartition("_")[2])

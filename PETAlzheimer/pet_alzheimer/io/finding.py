"""The scans that a path stands for: itself, those under a folder, or those in a list."""

import contextlib
import dataclasses
import logging
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..runtime.errors import Refusal
from .folder_search import search_folder
from .formats import suffix_of
from .tables import FACT_COLUMNS, TABLE_SUFFIXES, Row, columns_used, read_lines, read_table

log = logging.getLogger(__name__)

# De-identified tables give every age from 90 up as one.
_NINETY_OR_OLDER = re.compile(
    r"90\s*(\+|(or|and) (older|over|above))|(>=?|\N{GREATER-THAN OR EQUAL TO})\s*(89|90)|89\+"
)

type OnNote = Callable[[str], object]


@dataclass(frozen=True)
class Request:
    scan: str
    stated: dict[str, Any] = field(default_factory=dict)  # options for this scan alone, from its row in a table
    problem: str | None = None  # why it is refused unread


def requests_in(given: Iterable[str], on_note: OnNote = log.info) -> list[Request]:
    """Each scan once. `on_note` is told how a table was read, and what was passed over."""
    requests = [request for each in given for request in _requests(each, on_note)]
    places = [_place(Path(request.scan)) for request in requests]
    listed, firsts = set(places), dict[object, Request]()
    for request, place in zip(requests, places, strict=True):
        # Two links to one file are two scans, as a DataLad dataset has them, unless the file itself is listed.
        key: object = target if (target := _real(place)) in listed else place
        # Several files of one DICOM series, as a shell's * gives them, are one scan.
        if len(requests) > 1 and (series := _series_of(Path(request.scan))):
            key = place.parent, series
        first = firsts.setdefault(key, request)
        if not first.problem and (request.problem or first.stated != request.stated):
            problem = request.problem or "The scan is listed twice, with different values."
            firsts[key] = Request(first.scan, problem=problem)
    return list(firsts.values())


def find_scans(given: str, on_note: OnNote = log.info) -> list[str]:
    """Each image file and each DICOM study under a folder. Anything else, and a folder of one study, is itself."""
    return search_folder(given, on_note) if os.path.isdir(given) else [given]  # noqa: PTH112 - it never raises


def _requests(given: str, on_note: OnNote) -> list[Request]:
    path = Path(given)
    if path.suffix.lower() == ".txt" and not path.is_dir():
        rows = read_lines(path, "scan")
    elif path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir():
        rows = read_table(path, ["scan"], FACT_COLUMNS)
        on_note(columns_used(rows))
    else:
        return [Request(scan) for scan in find_scans(given, on_note)]
    if not any("scan" in row.cells for row in rows):
        raise Refusal(f"{given} lists no scan.")
    for row in rows:
        if "scan" not in row.cells:
            on_note(f"Passed over {row.refusal(row.problem or 'it names no scan.')}")
    return [request for row in rows if "scan" in row.cells for request in _requests_of(row, on_note)]


def _requests_of(row: Row, on_note: OnNote) -> list[Request]:
    if _NINETY_OR_OLDER.fullmatch(row.cells.get("age", "").lower()):
        row = dataclasses.replace(row, cells=row.cells | {"age": "90"})
    try:
        stated, problem = row.stated(), None
    except Refusal as refusal:
        stated, problem = {}, f"The scan's row in the list cannot be used: {refusal}"
    path = dataclasses.replace(row, cells={"scan": row.cells["scan"].replace("\0", "")}, problem=None).path()
    return [Request(scan, stated, problem) for scan in find_scans(str(path), on_note)]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _place(path: Path) -> Path:
    """With every link followed but the last."""
    return _real(path) if path.name in ("", "..") else _real(path.parent) / path.name


def _series_of(path: Path) -> str | None:
    """Of a DICOM PET file. One that is damaged counts as a scan, so that it is refused by name."""
    with contextlib.suppress(OSError, ValueError, Refusal):
        if path.is_file() and not suffix_of(path):
            from .dicom.headers import read_headers, text_in

            headers = (each for each in read_headers([path]) if text_in(each, "Modality") == "PT")
            return next((text_in(each, "SeriesInstanceUID") for each in headers), None)
    return None

"""The scans that a path stands for: itself, those under a folder, or those in a list."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..domain.options import AGE_RANGE_YEARS, FWHM_RANGE_MM, MINUTES_RANGE
from ..runtime.errors import Refusal
from .formats import is_image_file, suffix_of, walk
from .tables import TABLE_SUFFIXES, Row, read_lines, read_table

_NUMBERS = {
    "age": ("age", AGE_RANGE_YEARS),
    "minutes": ("minutes", MINUTES_RANGE),
    "fwhm": ("input_fwhm", FWHM_RANGE_MM),
}
_SAMPLED_HEADERS = 8
_BIDS_FOLDERS = ("anat", "func", "dwi", "fmap", "perf", "pet")


@dataclass(frozen=True)
class Request:
    scan: str
    stated: dict[str, Any] = field(default_factory=dict)  # options for this scan alone, from its row in a table


def requests_in(given: Iterable[str]) -> list[Request]:
    """Several files of one DICOM series, as a shell's * gives them, are one scan."""
    requests = [request for each in given for request in _requests(each)]
    firsts: dict[object, Request] = {}
    for request in requests:
        path = Path(request.scan)
        could_be_dicom = len(requests) > 1 and path.is_file() and not suffix_of(path)
        series = _pet_identifiers([path], "SeriesInstanceUID") if could_be_dicom else None
        key = (os.path.realpath(path.parent), *series) if series else os.path.realpath(path)
        if firsts.setdefault(key, request).stated != request.stated:
            raise Refusal(f"{request.scan} is listed twice, with different values.")
    return list(firsts.values())


def find_scans(given: str) -> list[str]:
    """Each image file and each DICOM study under a folder. Anything else, and a folder of one study, is itself."""
    folder = Path(given)
    if not folder.is_dir():
        return [given]
    is_bids = (folder / "dataset_description.json").exists()
    images: list[Path] = []
    studies = defaultdict(list)
    for directory, names in walk(folder, skipped=("derivatives", "sourcedata") if is_bids else ()):
        files = [directory / name for name in names]
        images += [file for file in files if is_image_file(file) and _is_wanted(file, is_bids)]
        others = [
            file for file in files if not suffix_of(file) and file.suffix.lower() not in (".json", *TABLE_SUFFIXES)
        ]
        for study in _pet_identifiers(others[:: max(1, len(others) // _SAMPLED_HEADERS)], "StudyInstanceUID"):
            studies[study].append(directory)
    found = sorted({*images, *(Path(os.path.commonpath(each)) for each in studies.values())})
    return [str(path) for path in found] if images or len(found) > 1 else [given]


def _requests(given: str) -> list[Request]:
    path = Path(given)
    if path.is_file() and path.suffix.lower() == ".txt":
        rows = read_lines(path, "scan")
    elif path.is_file() and path.suffix.lower() in TABLE_SUFFIXES:
        rows = [row for row in read_table(path, ["scan"], ["tracer", *_NUMBERS]) if "scan" in row.cells]
    else:
        return [Request(scan) for scan in find_scans(given)]
    if not rows:
        raise Refusal(f"{given} lists no scan.")
    return [Request(scan, _stated_in(row)) for row in rows for scan in find_scans(str(row.path()))]


def _stated_in(row: Row) -> dict[str, Any]:
    numbers = {name: row.number(column, limits) for column, (name, limits) in _NUMBERS.items() if column in row.cells}
    return numbers | ({"tracer": row.text("tracer")} if "tracer" in row.cells else {})


def _is_wanted(image: Path, is_bids: bool) -> bool:
    """A BIDS name says what the image is, wherever it lies."""
    has_bids_name = image.name.startswith("sub-") and image.parent.name in _BIDS_FOLDERS
    return "_pet." in image.name or not (is_bids or has_bids_name)


def _pet_identifiers(files: list[Path], keyword: str) -> set[str]:
    if not files:
        return set()
    from .dicom import read_headers

    try:
        return {
            str(each.get(keyword))
            for each in read_headers([*filter(Path.is_file, files)])
            if each.get("Modality") == "PT"
        }
    except Exception:  # A damaged folder counts as a scan, so that it is refused by name and the rest go on.
        return {str(files[0])}

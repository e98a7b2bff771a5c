"""Taking out of a result's words whatever could name the patient."""

import contextlib
import itertools
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from ..domain.record import OLDEST_STATED_YEARS, RegionRecord, ResultRecord
from ..domain.roi_names import is_numbered_roi, numbered_roi
from ..domain.tracers import TRACERS, tracer_named
from ..io.formats import ZIP_SUFFIX, files_of, scan_stem, suffix_of

_LEFT_OUT = "[name]"
# Files are often called this, and so is much else in a message.
_COMMON_WORDS = {
    *("amyloid", "brain", "data", "dicom", "dynamic", "file", "folder", "frames", "image", "pet", "scan", "series"),
    *("study", "tau", "the", "zip", *(tracer.name for tracer in TRACERS)),
}
_QUOTATION = r"""(?<!\w)(?P<quote>['"]).*?(?P=quote)(?!\w)"""
_FILE_NAME = r"[^\s(]*\w\.[a-zA-Z]\w{0,10}\b"


def anonymous_record(record: ResultRecord, names: Iterable[str]) -> ResultRecord:
    """`names` are those that its cautions might quote, beside the scan's own."""
    names = {*names, *(_names_of(Path(record["scan"])) if record["scan"] else ())}
    record = record | {
        "scan": None,
        "cautions": [_without(names, caution) for caution in record["cautions"]],
        "regions": _with_numbered_rois(record),
    }
    if amyloid := record["amyloid"]:
        record["amyloid"] = amyloid | {"note": _without(names, amyloid["note"])}
    if (normals := record["normals"]) and (age := normals["adjusted_to_age"]):
        record["normals"] = normals | {"adjusted_to_age": min(int(age), OLDEST_STATED_YEARS)}
    return record


def anonymous_reason(reason: str, scan: Path) -> str:
    """The cause alone. The details after a colon or in brackets can quote anything: a header, a library, a table."""
    cause, *details = re.split(r": | \(", _without(names_in_files(scan), reason), maxsplit=1)
    return f"{cause}. The table of pseudonyms has the details." if details else cause


def names_in_files(scan: Path) -> set[str]:
    """Of the scan, and of the files and folders that it is made of."""
    paths = [scan, scan.absolute()]
    with contextlib.suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        paths += files_of(scan)
        if suffix_of(scan) == ZIP_SUFFIX:
            with zipfile.ZipFile(scan) as archive:
                paths += map(Path, archive.namelist())
    return {name for path in paths for name in _names_of(path)}


def _names_of(path: Path) -> set[str]:
    return {str(path), str(path.parent), path.name, scan_stem(path), path.parent.name}


def _without(names: Iterable[str], text: str) -> str:
    quoted = (name for name in names if len(name) > 2 and name in text and name.casefold() not in _COMMON_WORDS)
    # With the rest of the path or the name that each is part of, but not the punctuation after it.
    known = [rf"(?:[^\s(]*[_/\\])?(?<![^\W_]){re.escape(name)}(?![^\W_])(?:\S*\w)?" for name in sorted(quoted, key=len)]
    return re.sub("|".join([_QUOTATION, *reversed(known), _FILE_NAME]), _LEFT_OUT, text)


def _with_numbered_rois(record: ResultRecord) -> list[RegionRecord]:
    """The user's own are named after their files. The atlas's all have a side, except the composite."""
    composite, numbers = tracer_named(record["tracer"]).family.composite_title, itertools.count(1)
    return [
        each
        if each["side"] or each["region"] == composite or is_numbered_roi(each["region"])
        else each | {"region": numbered_roi(next(numbers))}
        for each in record["regions"]
    ]

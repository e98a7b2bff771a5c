"""Which earlier result is this scan's, although the project was moved, a link redirected or the file renamed."""

import contextlib
import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..domain.filing import Filing
from ..domain.record import Record
from ..io.formats import files_of
from ..runtime.digests import content_digest, digest_of

# How far two releases may differ on one scan. Two people differ by far more.
_SAME_SUVR_SHARE = 0.01
_SAME_POSE = np.array([0.02, 0.02, 0.02, 2.0])  # of a row of `template_to_scan`


@dataclass(frozen=True)
class KnownScan:
    scan: str | None  # the path as it was given
    ids: Sequence[str]  # from `ids_of`
    digest: str | None = None  # from `scan_digest`


def ids_of(scan: Path, out: Path) -> list[str]:
    """Digests of its path from the root, from `out`, and with links followed. They do not give away where it is."""
    absolute = from_out = os.path.abspath(scan)  # noqa: PTH100 - a link keeps its own name
    with contextlib.suppress(ValueError):  # It is on another drive.
        from_out = os.path.relpath(scan, out).replace(os.sep, "/")
    paths = [f"at {os.path.normcase(absolute)}", f"from {from_out}", os.path.realpath(scan)]
    return [hashlib.sha256(os.fsencode(path)).hexdigest()[:16] for path in paths]


def filing_of(scan: Path, out: Path) -> Filing:
    *places, real = ids_of(scan, out)
    return {"scan_id": real, "scan_places": places}


def scan_content(scan: Path) -> str | None:
    """None if it cannot be reached. A result holds only digests of this, so that no guess at a name can be checked."""
    try:
        # A DICOM file's neighbours may include a table of results.
        files = [each for each in files_of(scan) if each == scan or each.suffix not in (".csv", ".html", ".lock")]
        return content_digest(files) if files else None
    except (OSError, ValueError):
        return None


def scan_digest(content: str | None) -> str | None:
    return content and digest_of("scan", content)


def recognise(scans: Sequence[str], out: Path, known: Mapping[str, KnownScan], gone: Collection[str]) -> dict[str, str]:
    """The name in `known` of each scan that has one. `gone` are those whose path no longer leads to a scan."""
    by_id = {each: name for name, scan in known.items() for each in scan.ids}
    ids, unclaimed, found = {scan: ids_of(Path(scan), out) for scan in scans}, set(known), dict[str, str]()
    for kind in range(3):
        for scan in scans:
            if scan not in found and (name := by_id.get(ids[scan][kind])) in unclaimed:
                found[scan] = name
                unclaimed.remove(name)
    # By content only where the earlier path is gone, since a copy is a scan of its own.
    moved = defaultdict(list)
    for name in sorted(unclaimed.intersection(gone)):
        if known[name].digest:
            moved[known[name].digest].append(name)
    for scan in scans if moved else ():
        if scan not in found and (names := moved.get(scan_digest(scan_content(Path(scan))))):
            namesakes = (name for name in names if Path(known[name].scan or "").name == Path(scan).name)
            found[scan] = next(namesakes, names[0])
            names.remove(found[scan])
    return found


def is_rerun_of(record: Record, earlier: Record, out: Path) -> bool:
    """For an earlier result of a file of the same name that knows only its real path, as those of release 0.1 do."""
    path, earlier_path = Path(record["scan"] or ""), Path(earlier["scan"] or "")
    if record["status"] == "refused" or earlier["status"] == "refused":
        return path == earlier_path
    # From another working folder the same relative path is another scan, unless the results have come along.
    if path == earlier_path and (path.is_absolute() or out.resolve().is_relative_to(Path.cwd())):
        return True
    if os.path.exists(earlier_path) and os.path.realpath(earlier_path) != os.path.realpath(path):  # noqa: PTH110
        return False
    shift = np.abs(np.subtract(record["template_to_scan"], earlier["template_to_scan"]))
    return bool((shift < _SAME_POSE).all()) and abs(record["suvr"] / earlier["suvr"] - 1) < _SAME_SUVR_SHARE

"""Many scans into one folder of results. One bad scan never stops the rest."""

import itertools
import logging
import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from .errors import Refusal
from .pipeline import Pipeline
from .report.dossier import Record
from .report.folder import read_record, scan_id, write_refusal, write_result
from .report.tables import check_tables_are_ours, write_tables
from .scans.reading import scan_stem

log = logging.getLogger(__name__)

_LONGEST_NAME = 60


def run_batch(scans: Sequence[str], out: Path, pipeline: Pipeline) -> Generator[tuple[Path, Record], None, None]:
    """Yields each scan's folder and record as they are written. The tables are written at the end, however it comes."""
    out.mkdir(parents=True, exist_ok=True)
    check_tables_are_ours(out)
    folders = _Folders(out)
    done: dict[str, None] = {}
    try:
        for scan in scans:
            folder = folders.of(scan)
            if folder.name not in done:
                done[folder.name] = None
                yield folder, _run_one(scan, folder, pipeline)
    finally:
        write_tables(out, list(done))


def _run_one(scan: str, folder: Path, pipeline: Pipeline) -> Record:
    try:
        return write_result(pipeline.run(scan), folder)
    except Refusal as refusal:
        return write_refusal(scan, str(refusal), folder)
    except OSError:  # The disk is full or read-only, which no later scan would change.
        raise
    except Exception as error:
        log.exception("Failed unexpectedly.")
        return write_refusal(scan, f"Failed unexpectedly: {error!r}", folder)


class _Folders:
    """Gives a scan the folder of its earlier result, or a name that nothing in `out` has."""

    def __init__(self, out: Path) -> None:
        self._out = out
        present = list(out.iterdir())
        # Without case, as Windows and macOS compare names.
        self._taken = {"results.csv", "regions.csv", *(path.name.casefold() for path in present)}
        self._names = {record["scan_id"]: path.name for path in present if (record := read_record(path))}
        self._numbers: dict[str, Iterator[int]] = {}

    def of(self, scan: str) -> Path:
        key = scan_id(scan)
        if key not in self._names:
            stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", scan_stem(Path(scan)))[:_LONGEST_NAME].strip(". ") or "scan"
            numbers = self._numbers.setdefault(stem.casefold(), itertools.count(1))
            candidates = (stem if number == 1 else f"{stem}-{number}" for number in numbers)
            self._names[key] = next(name for name in candidates if name.casefold() not in self._taken)
            self._taken.add(self._names[key].casefold())
        return self._out / self._names[key]

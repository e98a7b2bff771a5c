"""The table that says which scan each pseudonym stands for. It lies beside the anonymous folder, never in it."""

import re
import secrets
from collections.abc import Container, Iterable
from pathlib import Path

from ..io.result_files import RECORD_FILE
from ..io.whole_table import read_whole_table
from ..report.overview import OVERVIEW_FILES
from ..report.stored import read_record
from ..runtime.errors import Refusal
from ..runtime.files import write_table
from .recognition import KnownScan, ids_of

_COLUMNS = ("pseudonym", "scan", "full_path", "reason", "known_by")
_PSEUDONYM = re.compile("scan-[0-9a-f]{8}")


def pseudonym_table(out: Path) -> Path:
    out = out.resolve()
    return out.parent / f"{out.name}-pseudonyms.csv"


def check_not_mixed(folder: Path, anonymous: bool) -> None:
    """Refuses to write anonymous results among named ones, or named ones among anonymous."""
    # An anonymous folder is handed over whole, so a batch inside it counts too.
    kinds = _kinds_in(folder, depths=range(3 if anonymous else 2))
    # The tables outlast results that were deleted.
    if not kinds and any((folder / name).exists() for name in OVERVIEW_FILES if name.endswith(".csv")):
        kinds = {pseudonym_table(folder).exists()}
    if kinds - {anonymous}:
        there, these = ("named", "anonymous") if anonymous else ("anonymous", "named")
        raise Refusal(f"{folder} holds {there} results, and these are {these}. Choose another folder.")


def check_outside_anonymous_folders(folder: Path) -> None:
    for above in folder.resolve().parents:
        if pseudonym_table(above).exists() and True in _kinds_in(above, depths=[1]):
            raise Refusal(f"{above} holds anonymous results, and must hold no names. Choose a folder outside it.")


class Pseudonyms:
    """Keeps whatever rows and columns a person has added to the table."""

    def __init__(self, out: Path) -> None:
        self._out, self.file = out, pseudonym_table(out)
        self._changes: dict[str, dict[str, str]] = {}
        self.known = {
            row["pseudonym"]: KnownScan(row.get("scan", "").removeprefix("'"), row.get("known_by", "").split())
            for row in self._read()[1]
            if _PSEUDONYM.fullmatch(row.get("pseudonym", ""))
        }

    def enter(self, scan: str, pseudonym: str | None, taken: Container[str]) -> str:
        """A new one is random, so that it tells nothing, not even the order of the scans' names."""
        while not pseudonym:
            drawn = f"scan-{secrets.token_hex(4)}"
            pseudonym = None if drawn in taken or drawn in self._changes else drawn
        path = Path(scan)
        ids = " ".join(ids_of(path, self._out))
        self._changes[pseudonym] = {"scan": scan, "full_path": str(path.absolute()), "known_by": ids}
        return pseudonym

    def note_reason(self, pseudonym: str, reason: str) -> None:
        self._changes[pseudonym]["reason"] = reason

    def write(self) -> None:
        columns, rows = self._read()
        listed = {row.get("pseudonym") for row in rows}
        rows += [{"pseudonym": name} for name in self._changes if name not in listed]
        changed = (row | self._changes.get(row.get("pseudonym", ""), {}) for row in rows)
        write_table(self.file, list(dict.fromkeys([*columns, *_COLUMNS])), changed)

    def _read(self) -> tuple[list[str], list[dict[str, str]]]:
        return read_whole_table(self.file, ["pseudonym", "known_by"]) if self.file.exists() else ([], [])


def _kinds_in(folder: Path, depths: Iterable[int]) -> set[bool]:
    """For each result there, whether it is anonymous."""
    files = (file for depth in depths for file in folder.glob("*/" * depth + RECORD_FILE))
    return {record.get("anonymous", False) for file in files if (record := read_record(file.parent))}

"""A folder of results while one run holds it: a folder for each scan, and no finished result ever lost."""

import contextlib
import dataclasses
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from ..domain.filing import Filing
from ..domain.record import Record
from ..io.formats import scan_stem
from ..io.result_files import RECORD_FILE
from ..report.anonymity import anonymous_reason
from ..report.overview import OVERVIEW_FILES, check_overview_is_ours, withdraw_overview, write_overview
from ..report.record import refusal_record
from ..report.stored import is_complete, note_later_refusal, put_in_place, read_record, write_record
from ..runtime.files import draft_folder
from .pseudonyms import Pseudonyms, check_not_mixed
from .recognition import KnownScan, filing_of, ids_of, is_rerun_of, recognise

# Of up to four bytes each; file systems take 255.
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Outcome:
    scan: str  # the path as given, even where the record has a pseudonym
    folder: str  # its name
    record: Record
    was_done: bool = False  # by an earlier run
    kept: Path | None = None  # where an earlier result is that this one differs from


@dataclass(frozen=True)
class Entry:
    """What a scan's result is filed under."""

    name: str  # the path as given, or a pseudonym
    filing: Filing
    done_digest: str | None  # the `input_digest` of its earlier result, if that is whole


class ResultsFolder:
    """Only for the holder of the folder's lock."""

    def __init__(self, out: Path, scans: Sequence[str], anonymous: bool) -> None:
        check_overview_is_ours(out)
        check_not_mixed(out, anonymous)
        self._out, self._pseudonyms = out, Pseudonyms(out) if anonymous else None
        self._done: list[str] = []
        self._is_withdrawn = False
        self._candidates: dict[str, Iterator[str]] = {}
        self._known = dict(self._pseudonyms.known) if self._pseudonyms else {}
        self._done_digests: dict[str, str | None] = {}
        self._placeless: dict[str, list[str]] = defaultdict(list)  # by the name of the scan's file
        present = sorted(path.name for path in out.iterdir() if not path.name.startswith("."))
        # Without case, as Windows and macOS compare names.
        self._taken = {*OVERVIEW_FILES, *map(str.casefold, present)}
        for name in present:
            if record := read_record(out / name):
                self._take_in(name, record)
        above = self._folders_above(scans)
        gone = {name for name, known in self._known.items() if not os.path.exists(known.scan or "")}  # noqa: PTH110
        self._folders = recognise(scans, out, self._known, gone | above)
        self._claimed = set(self._folders.values())
        for name in above - self._claimed:
            self._remove_if_refused(name)
        if self._pseudonyms:
            taken = self._taken | self._known.keys()
            self._folders = {scan: self._pseudonyms.enter(scan, self._folders.get(scan), taken) for scan in scans}
            self._pseudonyms.write()

    def entry(self, scan: str) -> Entry:
        folder = self._folders.get(scan, "")
        if self._pseudonyms:
            return Entry(folder, {"scan_id": folder, "anonymous": True}, self._done_digests.get(folder))
        return Entry(scan, filing_of(Path(scan), self._out), self._done_digests.get(folder))

    def confirm(self, scan: str) -> Outcome:
        """The earlier result stands, under the path that the scan has now."""
        folder, entry = self._out / self._folders[scan], self.entry(scan)
        record = earlier = read_record(folder)
        assert record
        record = cast(Record, {**record, "scan": entry.name, **entry.filing})
        if record != earlier:
            write_record(record, folder)
        note_later_refusal(folder, None)
        return self._noted(Outcome(scan, folder.name, record, was_done=True))

    def add(self, scan: str, draft: Path) -> Outcome:
        record = read_record(draft)
        assert record
        folder = self._folder_for(scan, record)
        if folder.exists():
            self._withdraw_overview()
            folder = self._named_after(scan, folder)
        return self._noted(Outcome(scan, folder.name, record, kept=put_in_place(draft, folder)))

    def refuse(self, scan: str, reason: str, digest: str | None) -> Outcome:
        """A finished result stays, unless it is known to be of other content than the scan has now."""
        entry, shown = self.entry(scan), anonymous_reason(reason, Path(scan)) if self._pseudonyms else reason
        record: Record = {**refusal_record(entry.name, shown), **entry.filing, "scan_digest": digest}
        folder = self._folder_for(scan, record)
        earlier = read_record(folder)
        has_changed = earlier and digest and earlier.get("scan_digest") not in (None, digest)
        if earlier and earlier["status"] == "ok" and not has_changed:
            note_later_refusal(folder, shown)
            outcome = self._noted(Outcome(scan, folder.name, record, kept=folder))
        else:
            with draft_folder(self._out) as drafts:
                (draft := drafts / "refusal").mkdir()
                write_record(record, draft)
                outcome = self.add(scan, draft)
        if self._pseudonyms:
            self._pseudonyms.note_reason(folder.name, reason)
        return outcome

    def finish(self) -> list[Path]:
        """Writes the tables and the index. Gives the earlier ones that were set aside."""
        # Pseudonyms in the order of the scans would tell the order of their names.
        set_aside = write_overview(self._out, [] if self._pseudonyms else self._done)
        if self._pseudonyms:
            self._pseudonyms.write()
        return set_aside

    def _take_in(self, name: str, record: Record) -> None:
        if self._pseudonyms:
            known = self._known.get(name, KnownScan(None, ()))
        else:
            known = KnownScan(record["scan"], [*record.get("scan_places", ()), record["scan_id"] or ""])
            if record["scan"] and "scan_places" not in record:
                self._placeless[Path(record["scan"]).name].append(name)
        self._known[name] = dataclasses.replace(known, digest=record.get("scan_digest"))
        self._done_digests[name] = record.get("input_digest") if is_complete(record, self._out / name) else None

    def _folders_above(self, scans: Sequence[str]) -> set[str]:
        """The results for folders that were once taken for one scan, and are now found to hold several."""
        parents = {parent for scan in scans for parent in Path(scan).absolute().parents}
        ids = {each for parent in parents for each in ids_of(parent, self._out)}
        return {name for name, known in self._known.items() if ids.intersection(known.ids)}

    def _remove_if_refused(self, name: str) -> None:
        if (record := read_record(self._out / name)) and record["status"] == "refused":
            (self._out / name / RECORD_FILE).unlink()
            with contextlib.suppress(OSError):  # It holds more.
                (self._out / name).rmdir()

    def _folder_for(self, scan: str, record: Record) -> Path:
        if scan not in self._folders:
            namesakes = (name for name in self._placeless.get(Path(scan).name, ()) if name not in self._claimed)
            # The same path first, which spares reading the rest.
            ranked = sorted(namesakes, key=lambda name: self._known[name].scan != scan)
            reruns = (
                name
                for name in ranked
                if (old := read_record(self._out / name)) and is_rerun_of(record, old, self._out)
            )
            self._folders[scan] = next(reruns, None) or self._free_name(scan)
            self._claimed.add(self._folders[scan])
        return self._out / self._folders[scan]

    def _named_after(self, scan: str, folder: Path) -> Path:
        """A file that was renamed must not leave its result under what may be another patient's name."""
        earlier = self._known[folder.name].scan if folder.name in self._known else None
        if self._pseudonyms or not earlier or _stem(earlier) == _stem(scan):
            return folder
        return folder.rename(self._out / self._free_name(scan))

    def _free_name(self, scan: str) -> str:
        stem = _stem(scan)
        numbered = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
        candidates = self._candidates.setdefault(stem, numbered)
        name = next(
            each for each in candidates if each.casefold() not in self._taken and not (self._out / each).exists()
        )
        self._taken.add(name.casefold())
        return name

    def _withdraw_overview(self) -> None:
        if not self._is_withdrawn:
            withdraw_overview(self._out)
            self._is_withdrawn = True

    def _noted(self, outcome: Outcome) -> Outcome:
        self._done.append(outcome.folder)
        if self._pseudonyms:
            self._pseudonyms.note_reason(outcome.folder, "")
        return outcome


def _stem(scan: str) -> str:
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", scan_stem(Path(scan)))[:_LONGEST_NAME].strip(". ") or "scan"

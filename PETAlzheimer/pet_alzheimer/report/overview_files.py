"""The tables and the index as files that a reader may have worked in. No edit of theirs is lost."""

import contextlib
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..io.whole_table import read_whole_table
from ..runtime.digests import content_digest
from ..runtime.errors import Refusal
from ..runtime.files import copy_aside, draft_folder, drafts_of, write_table

INDEX = "index.html"
TITLE = "PETAlzheimer results"
# The index's last line has the digests of the files as they were written, its own without that line.
_SEAL = re.compile(rb"<!-- written as ([0-9a-f ]+) -->\s*\Z")
_FEWEST_COLUMNS_OF_OURS = 4
_MOST_TITLE_ROWS = 20

type Cells = dict[str, object]


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    keys: Sequence[Sequence[str]]  # ways to tell a row, since a spreadsheet may rewrite a cell as a number or a date


def versions_of(file: Path) -> list[Path]:
    """The present one, and the one that an unfinished run has withdrawn."""
    return [file, file.with_name(f"outdated-{file.name}")]


def check_ours(out: Path, tables: Sequence[Table]) -> None:
    foreign = [file for table in tables for file in _present(out / table.name) if not _is_ours(file, table)]
    for file in _present(out / INDEX):
        with file.open("rb") as page:
            foreign += [file] * (f"<title>{TITLE}</title>".encode() not in page.read(1024))
    if foreign:
        raise Refusal(f"{foreign[0]} is another program's and would be overwritten. Choose another folder.")


def withdraw(file: Path) -> None:
    """Renames it, so that a run that is killed leaves no table that its results have overtaken."""
    _, outdated = versions_of(file)
    if file.exists():
        if outdated.exists():
            copy_aside([outdated], file.parent, file.parent)
        file.replace(outdated)


class Revision:
    """New tables and an index, which are written in `drafts` before any takes the place of an earlier one."""

    def __init__(self, out: Path, drafts: Path) -> None:
        self._out, self.drafts = out, drafts
        self._with_lost_cells: list[Path] = []
        self.set_aside: list[Path] = []

    def write_table(self, table: Table, rows: Iterable[Cells]) -> None:
        """With the columns that a reader has added to the earlier one."""
        earlier_rows: list[dict[str, str]] = []
        added, earlier = [], _present(self._out / table.name)[:1]
        for file in earlier:
            with contextlib.suppress(Refusal):  # It is set aside as it is.
                columns, earlier_rows = read_whole_table(file, ["scan"], _MOST_TITLE_ROWS)
                added = [column for column in columns if column not in table.columns]
        unplaced = {place for place, row in enumerate(earlier_rows) if any(row.get(column) for column in added)}
        lookups = [_places_by(key, earlier_rows) for key in table.keys]

        def with_added_cells(row: Cells) -> Cells:
            places = (lookup.get(_key_of(row, key)) for key, lookup in zip(table.keys, lookups, strict=True))
            if (place := next((each for each in places if each is not None), None)) not in unplaced:
                return row
            unplaced.remove(place)
            return row | {column: earlier_rows[place].get(column) for column in added}

        write_table(self.drafts / table.name, [*table.columns, *added], map(with_added_cells, rows))
        self._with_lost_cells += earlier if unplaced else []

    def publish(self) -> None:
        # The index comes last, since it vouches for the others.
        drafts = sorted(self.drafts.iterdir(), key=lambda draft: (draft.name == INDEX, draft.name))
        seal = f"<!-- written as {' '.join(map(_digest, drafts))} -->\n"
        with (self.drafts / INDEX).open("ab") as page:
            page.write(seal.encode())
        seals = (_SEAL.search(page.read_bytes()[-1024:]) for page in _present(self._out / INDEX))
        as_written = {digest for found in seals if found for digest in found[1].decode().split()}
        earlier = [file for draft in drafts for file in _present(self._out / draft.name)]
        edited = [file for file in earlier if file in self._with_lost_cells or _digest(file) not in as_written]
        if edited:
            folder = copy_aside(edited, self._out, self.drafts)
            self.set_aside = [folder / file.name for file in edited]
        for draft in drafts:
            file, outdated = versions_of(self._out / draft.name)
            draft.replace(file)
            for stale in (outdated, *drafts_of(file)):
                stale.unlink(missing_ok=True)


@contextlib.contextmanager
def revised(out: Path) -> Iterator[Revision]:
    with draft_folder(out) as drafts:
        yield (revision := Revision(out, drafts))
        revision.publish()


def _present(file: Path) -> list[Path]:
    return [each for each in versions_of(file) if each.exists()]


def _is_ours(file: Path, table: Table) -> bool:
    try:
        columns, _ = read_whole_table(file, ["scan"], _MOST_TITLE_ROWS)
    except Refusal:
        return False
    return len({*columns} & {*table.columns}) >= _FEWEST_COLUMNS_OF_OURS


def _digest(file: Path) -> str:
    if file.suffix != ".html":
        return content_digest([file])
    return hashlib.sha256(_SEAL.sub(b"", file.read_bytes())).hexdigest()[:32]


def _key_of(row: Mapping[str, object], key: Sequence[str]) -> tuple[str, ...]:
    """Without the apostrophe that keeps a cell from being run as a formula."""
    return tuple(str(row.get(column) or "").removeprefix("'") for column in key)


def _places_by(key: Sequence[str], rows: Sequence[Mapping[str, object]]) -> dict[tuple[str, ...], int]:
    """Of the rows that the key tells apart."""
    keys = [_key_of(row, key) for row in rows]
    counts = Counter(keys)
    return {each: place for place, each in enumerate(keys) if counts[each] == 1}

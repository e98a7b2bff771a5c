"""Users' tables of scans, as spreadsheets save them."""

import csv
import io
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..runtime.errors import Refusal
from ..runtime.text import alphanumeric, casefolded

_OTHER_NAMES = {
    "subject": ("subjectid", "participant", "participantid", "patient", "patientid", "ptid", "id"),
    "scan": ("path", "file", "filename", "filepath", "scanpath", "image"),
    "diagnosis": ("dx", "label", "class", "group", "researchgroup", "diagnosissc"),
    "date": ("scandate", "acqdate", "acquisitiondate", "acqtime", "studydate", "examdate", "visitdate"),
    "age": ("ageyears", "agebl"),
    "sex": ("gender",),
    "site": ("centre", "center", "siteid"),
    "split": ("set", "subset", "partition"),
    "centiloid": ("centiloids", "cl"),
    "fwhm": ("fwhmmm", "inputfwhm"),
}
_BLANK = ("", "na", "n/a", "nan", "null", "none", "-", "#n/a")
_MOST_TITLE_ROWS = 20
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

_Lines = Iterator[tuple[int, list[str]]]


class NoSuchHeader(Refusal):
    """The table can be read, and is not the one that was looked for."""


@dataclass(frozen=True)
class Row:
    table: Path
    line: int
    cells: dict[str, str]  # blank ones are left out

    def refusal(self, problem: str) -> Refusal:
        return Refusal(f"{self.table}, line {self.line}: {problem}")

    def text(self, column: str) -> str:
        if column not in self.cells:
            raise self.refusal(f"the {column} is missing.")
        return self.cells[column]

    def number(self, column: str, limits: tuple[float, float]) -> float:
        try:
            value = float(casefolded(self.text(column)).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not limits[0] <= value <= limits[1]:
            raise self.refusal(f"the {column} {self.text(column)!r} is not a number from {limits[0]} to {limits[1]}.")
        return value

    def number_if_any(self, column: str, limits: tuple[float, float]) -> float | None:
        """For a column that only describes, where "90+" must not stop the work."""
        try:
            return self.number(column, limits)
        except Refusal:
            return None

    def optional_number(self, column: str, limits: tuple[float, float]) -> float | None:
        return self.number(column, limits) if column in self.cells else None

    def path(self, folder: Path | None = None) -> Path:
        """Of the scan. A relative one starts from `folder`, or else from the table's."""
        return (folder or self.table.parent) / self.text("scan").replace("\\", "/")

    def scan(self, folder: Path | None = None) -> Path:
        if not (path := self.path(folder)).exists():
            raise self.refusal(f"there is no scan {path}.")
        return path


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the header that has the required columns, in delimited text or a workbook."""
    wanted = [*required, *optional]
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        found = {name: table for name, lines in _sheets(path) if (table := _headed(path, lines, required, wanted))}
        if len(found) > 1:
            raise Refusal(f"{path} has such a table on several sheets ({', '.join(found)}). Keep one.")
        table = next(iter(found.values()), None)
    else:
        text = _text(path)
        table = next(
            filter(None, (_headed(path, _lines(path, text, mark), required, wanted) for mark in ",;\t|")), None
        )
    if table is None:
        raise NoSuchHeader(f"The table {path} has no header row with the columns {', '.join(required)}.")
    return _rows(path, *table)


def read_lines(path: Path, column: str) -> list[Row]:
    """A list with one value on a line, and no header. Windows copies a path in quotes."""
    lines = enumerate((line.strip().strip('"') for line in _text(path).splitlines()), 1)
    return [Row(path, number, {column: line}) for number, line in lines if line and not line.startswith("#")]


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").replace("\0", "")
    except OSError as error:
        raise Refusal(f"The table {path} cannot be read: {error.strerror}.") from error


def _lines(path: Path, text: str, delimiter: str) -> _Lines:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise Refusal(f"The table {path} cannot be read: {error}.") from error


def _sheets(path: Path) -> Iterator[tuple[str, _Lines]]:
    from python_calamine import CalamineError, CalamineWorkbook  # The panel does not install it.

    tells_merges = path.suffix.lower() != ".ods"
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=tells_merges)
                rows = sheet.to_python(skip_empty_area=False)
                # A subject's cell is often merged over the rows of their visits.
                for (top, left), (bottom, _) in sheet.merged_cell_ranges if tells_merges else ():
                    for row in rows[top + 1 : bottom + 1]:
                        row[left : left + 1] = rows[top][left : left + 1]
                yield name, enumerate(([_as_typed(cell) for cell in row] for row in rows), 1)
    except (CalamineError, OSError) as error:
        raise Refusal(f"The workbook {path} cannot be read: {error}.") from error


def _as_typed(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _headed(
    path: Path, lines: _Lines, required: Sequence[str], wanted: Sequence[str]
) -> tuple[_Lines, list[str], dict[str, int]] | None:
    """The lines under the header, the header, and where the wanted columns are."""
    cleaned = ((line, [cell.replace("\N{ZERO WIDTH SPACE}", "").strip() for cell in cells]) for line, cells in lines)
    filled = ((line, cells) for line, cells in cleaned if any(cells))
    for _, header in itertools.islice(filled, _MOST_TITLE_ROWS):
        if (columns := _columns(header, wanted, path)).keys() >= set(required):
            return filled, header, columns
    return None


def _columns(header: list[str], wanted: Sequence[str], path: Path) -> dict[str, int]:
    names = [alphanumeric(cell) for cell in header]
    columns = {}
    for column in wanted:
        name = next((name for name in (column, *_OTHER_NAMES.get(column, ())) if name in names), None)
        if name and names.count(name) > 1:
            raise Refusal(f"The table {path} has more than one column {name!r}.")
        if name:
            columns[column] = names.index(name)
    return columns


def _rows(path: Path, lines: _Lines, header: list[str], columns: dict[str, int]) -> list[Row]:
    rows = []
    for line, cells in lines:
        named = {
            name: cells[at] for name, at in columns.items() if at < len(cells) and cells[at].casefold() not in _BLANK
        }
        row = Row(path, line, named)
        if any(cells[len(header) :]):
            raise row.refusal(
                f"there are more cells than the header's {len(header)}. Quote any that hold the separator."
            )
        # Joined exports repeat their header.
        if cells == header:
            continue
        if any("\N{REPLACEMENT CHARACTER}" in cell for cell in named.values()):
            raise row.refusal("the text is not UTF-8. Save the table as CSV UTF-8, or as a workbook.")
        rows.append(row)
    if not rows:
        raise Refusal(f"The table {path} has a header and no rows.")
    return rows

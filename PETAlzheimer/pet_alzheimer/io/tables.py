"""Users' tables of scans, as spreadsheets save them."""

import itertools
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..domain.options import AGE_RANGE_YEARS, FWHM_RANGE_MM, MINUTES_RANGE
from ..domain.tracers import find_tracer, supported_tracers
from ..runtime.errors import Refusal
from ..runtime.text import alphanumeric
from .quantities import values_of
from .table_columns import Candidates, candidates_in, chosen_places
from .table_files import WORKBOOK_SUFFIXES, Line, readings_of, text_lines, tidied

TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
# The columns that state a fact about a row's scan.
FACT_COLUMNS = ("tracer", "minutes", "age", "fwhm")

_STATED_NUMBERS = {
    "minutes": ("minutes", MINUTES_RANGE),
    "age": ("age", AGE_RANGE_YEARS),
    "fwhm": ("input_fwhm", FWHM_RANGE_MM),
}
_BLANK = ("", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "-", "\N{EN DASH}", "\N{EM DASH}", ".", "#n/a")
_SPOILT_BY_A_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d\d|#[A-Z/0]+[!?]|#{3,}")
_TOTAL = re.compile("(grand )?totals?:?", re.IGNORECASE)
_MOST_TITLE_ROWS = 20
_MOST_UNUSED_SHOWN = 12


class NoSuchHeader(Refusal):
    """The table can be read, and is not the one that was looked for."""


@dataclass(frozen=True, eq=False)
class Row:
    """Its methods raise a `Refusal` that names the line, so that a bad cell need cost only its row."""

    table: Path
    line: int
    cells: dict[str, str]  # by column; blank ones are left out
    headings: Mapping[str, str] = field(default_factory=dict)  # by column, as the table has them
    unused: Mapping[str, str] = field(default_factory=dict)  # the other cells, by heading
    problem: str | None = None  # why none of the cells can be trusted

    def refusal(self, problem: str) -> Refusal:
        return Refusal(f"{self.table}, line {self.line}: {problem}")

    def check(self) -> None:
        if self.problem:
            raise self.refusal(self.problem)

    def text(self, column: str) -> str:
        self.check()
        if column not in self.cells:
            raise self.refusal(f"the {column} is missing.")
        if _SPOILT_BY_A_SPREADSHEET.fullmatch(text := self.cells[column]) and column == "subject":
            raise self.refusal(f"a spreadsheet has turned the subject into {text!r}.")
        return text

    def number(self, column: str, limits: tuple[float, float]) -> float:
        """In minutes, years or millimetres, whatever unit the cell or its heading names."""
        text, (low, high) = self.text(column), limits
        values = [each for each in values_of(text, column, self.headings.get(column, "")) if low <= each <= high]
        if not values:
            raise self.refusal(f"the {column} {text!r} is not a number from {low} to {high}.")
        if len(values) > 1:
            raise self.refusal(f"the {column} {text!r} can be read in two ways. Write no separator of thousands.")
        return values[0]

    def number_if_any(self, column: str, limits: tuple[float, float]) -> float | None:
        """For a column that only describes, where "90+" must not stop the work."""
        try:
            return self.number(column, limits)
        except Refusal:
            return None

    def optional_number(self, column: str, limits: tuple[float, float]) -> float | None:
        return self.number(column, limits) if column in self.cells else None

    def stated(self, columns: Sequence[str] = FACT_COLUMNS) -> dict[str, Any]:
        """What those columns say, as keywords of `StatedFacts`."""
        self.check()
        present = self.cells.keys() & set(columns)
        numbers = {name: self.number(at, limits) for at, (name, limits) in _STATED_NUMBERS.items() if at in present}
        return numbers | ({"tracer": self.text("tracer")} if "tracer" in present else {})

    def tracer(self) -> str | None:
        """By its usual name. One that is known and not supported keeps the name it has."""
        if "tracer" not in self.cells:
            return None
        text = self.text("tracer")
        try:
            tracer = find_tracer(text)
        except Refusal:
            return text
        if tracer is None:
            raise self.refusal(f"the tracer {text!r} is not known. {supported_tracers()}")
        return tracer.name

    def path(self, folder: Path | None = None) -> Path:
        """Of the scan. A relative one starts from `folder`, or else from the table's."""
        typed = self.text("scan").strip('"').replace("\\", "/")
        # macOS writes an accent as a character of its own, and other systems do not take the two for one name.
        spellings = dict.fromkeys([typed, *(unicodedata.normalize(form, typed) for form in ("NFC", "NFD"))])
        paths = [(folder or self.table.parent) / each for each in spellings]
        return next(filter(os.path.exists, paths), paths[0])

    def scan(self, folder: Path | None = None) -> Path:
        path = self.path(folder)
        try:
            path.stat()
        except (FileNotFoundError, ValueError):
            raise self.refusal(f"there is no scan {path}.") from None
        except OSError as error:
            raise self.refusal(f"the scan {path} cannot be reached: {error.strerror}.") from error
        return path


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the header that has the required columns, in delimited text or a workbook."""
    headed = ((name, _headed(lines, required, optional)) for name, lines in readings_of(path).items())
    found = {name: table for name, table in headed if table}
    if not found:
        raise NoSuchHeader(f"The table {path} has no header row with the columns {', '.join(required)}.")
    if len(found) > 1 and path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise Refusal(f"{path} has such a table on several sheets ({', '.join(found)}). Keep one.")
    return _rows(path, max(found.values(), key=lambda table: (len(table.candidates), len(table.header))))


def read_lines(path: Path, column: str) -> list[Row]:
    """A list with one value on a line, and no header. Windows copies a path in quotes."""
    lines = enumerate((tidied(line).strip('"') for line in text_lines(path)), 1)
    return [
        Row(path, number, {column: line}, problem=_unreadable([line]))
        for number, line in lines
        if line and not line.startswith("#")
    ]


def columns_used(rows: Sequence[Row]) -> str:
    """A sentence that shows which heading was taken for what."""
    first = rows[0]
    used = [own if alphanumeric(own) == name else f"{name} from {own!r}" for name, own in first.headings.items()]
    unused = [repr(heading) for heading in first.unused if heading]
    if len(unused) > _MOST_UNUSED_SHOWN:
        unused[_MOST_UNUSED_SHOWN:] = [f"and {len(unused) - _MOST_UNUSED_SHOWN} more"]
    return f"Columns of {first.table.name}: {', '.join(used)}." + (f" Not used: {', '.join(unused)}." if unused else "")


class _Table(NamedTuple):
    header: list[str]
    candidates: Candidates
    body: Iterator[Line]


def _headed(lines: Iterator[Line], required: Sequence[str], optional: Sequence[str]) -> _Table | None:
    """A title can pass for a short header, so the header is the line that has the most of the columns."""
    top = list(itertools.islice(lines, _MOST_TITLE_ROWS))
    tables = [
        _Table(line.cells, candidates, itertools.chain(top[at + 1 :], lines))
        for at, line in enumerate(top)
        if (candidates := candidates_in(line.cells, [*required, *optional])).keys() >= set(required)
    ]
    return max(tables, key=lambda table: len(table.candidates), default=None)


def _rows(path: Path, table: _Table) -> list[Row]:
    header, width = table.header, len(table.header)
    # Joined exports repeat their header, and a spreadsheet may end in a total.
    lines = [line for line in table.body if line.cells != header and not _TOTAL.fullmatch(line.cells[0])]
    if not lines:
        raise Refusal(f"The table {path} has a header and no rows.")
    grid = [["" if cell.casefold() in _BLANK else cell for cell in line.cells[:width]] for line in lines]
    grid = [cells + [""] * (width - len(cells)) for cells in grid]
    problems = [_problem(line, width) for line in lines]
    sound = [cells for cells, problem in zip(grid, problems, strict=True) if not problem]
    places = chosen_places(path, header, table.candidates, [[cells[at] for cells in sound] for at in range(width)])
    headings = {column: header[at] for column, at in places.items()}
    others = [at for at in range(width) if at not in places.values()]
    rows = []
    for line, cells, problem in zip(lines, grid, problems, strict=True):
        named = {column: cells[at] for column, at in places.items() if cells[at]}
        unused = {header[at]: cells[at] for at in others}
        rows.append(Row(path, line.number, named, headings, unused, problem or _unreadable([*named.values()])))
    return rows


def _problem(line: Line, width: int) -> str | None:
    if not line.problem and any(line.cells[width:]):
        return f"there are more cells than the header's {width}. Quote any that hold the separator."
    return line.problem


def _unreadable(cells: Sequence[str]) -> str | None:
    if any("\0" in cell or "\N{REPLACEMENT CHARACTER}" in cell for cell in cells):
        return "the text is garbled. Save the table as CSV UTF-8, or as a workbook."
    return None

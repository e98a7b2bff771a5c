"""Users' tables of scans, as spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import Refusal

_OTHER_NAMES = {
    "subject": ("subjectid", "participant", "participantid", "patient", "patientid", "ptid", "id"),
    "scan": ("path", "file", "filename", "filepath", "scanpath", "image"),
    "diagnosis": ("dx", "label", "class", "group"),
    "centiloid": ("centiloids", "cl"),
    "fwhm": ("fwhmmm", "inputfwhm"),
}
_BLANK = ("", "na", "n/a", "nan", "null", "none", "-", "#n/a")
_MOST_TITLE_ROWS = 20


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
            value = float(folded(self.text(column)).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not limits[0] <= value <= limits[1]:
            raise self.refusal(f"the {column} {self.text(column)!r} is not a number from {limits[0]} to {limits[1]}.")
        return value

    def optional_number(self, column: str, limits: tuple[float, float]) -> float | None:
        return self.number(column, limits) if column in self.cells else None

    def scan(self, folder: Path | None = None) -> Path:
        """A relative path starts from `folder`, or else from the table's."""
        path = (folder or self.table.parent) / self.text("scan").replace("\\", "/")
        if not path.exists():
            raise self.refusal(f"there is no scan {path}.")
        return path


def folded(text: str) -> str:
    """Without the differences of case, width and composed accents that a reader would not notice."""
    return unicodedata.normalize("NFKC", text).casefold()


def squeezed(text: str) -> str:
    """Folded, and with only its letters and digits."""
    return re.sub(r"[\W_]", "", folded(text))


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Refusal(f"The table {path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise Refusal(f"The table {path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    try:
        for delimiter in ",;\t|":
            lines = _lines(text, delimiter)
            for _, (_, header) in zip(range(_MOST_TITLE_ROWS), lines, strict=False):
                columns = _columns(header, [*required, *optional], path)
                if columns.keys() >= set(required):
                    return _rows(path, lines, header, columns)
    except csv.Error as error:
        raise Refusal(f"The table {path} cannot be read: {error}.") from error
    raise Refusal(f"The table {path} has no header row with the columns {', '.join(required)}.")


def _lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        cells = [re.sub("[\0\N{ZERO WIDTH SPACE}]", "", cell).strip() for cell in cells]
        if any(cells):
            yield reader.line_num, cells


def _columns(header: list[str], wanted: Sequence[str], path: Path) -> dict[str, int]:
    names = [squeezed(cell) for cell in header]
    columns = {}
    for column in wanted:
        name = next((name for name in (column, *_OTHER_NAMES.get(column, ())) if name in names), None)
        if name and names.count(name) > 1:
            raise Refusal(f"The table {path} has more than one column {name!r}.")
        if name:
            columns[column] = names.index(name)
    return columns


def _rows(path: Path, lines: Iterator[tuple[int, list[str]]], header: list[str], columns: dict[str, int]) -> list[Row]:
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
        if cells != header:
            rows.append(row)
    if not rows:
        raise Refusal(f"The table {path} has a header and no rows.")
    return rows

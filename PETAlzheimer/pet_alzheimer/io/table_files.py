"""The cells of a workbook or of delimited text, line by line."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..runtime.errors import Refusal

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))


class Line(NamedTuple):
    number: int
    cells: list[str]
    problem: str | None = None


def text_lines(path: Path) -> list[str]:
    import charset_normalizer

    try:
        # With no sample to judge by, it takes a byte-order mark, else UTF-8 if valid, else Windows-1252. Judging
        # the text instead misreads short tables of names.
        text = charset_normalizer.from_path(
            path, 1, 1, threshold=10, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
        ).best()
    except OSError as error:
        raise Refusal(f"The table {path} cannot be read: {error.strerror}.") from error
    if text is None:
        raise Refusal(f"The table {path} is not UTF-8, UTF-16 or Windows-1252 text. Save it as CSV UTF-8.")
    return io.StringIO(str(text), newline=None).readlines()


def readings_of(path: Path) -> dict[str, Iterator[Line]]:
    """Each sheet of a workbook, or the text as split by each delimiter; without empty lines."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        readings = dict(_sheets(path))
    else:
        lines = text_lines(path)
        readings = {delimiter: _split(lines, delimiter) for delimiter in _DELIMITERS}
    return {name: _filled(each) for name, each in readings.items()}


def tidied(cell: str) -> str:
    """Without what pasting from Windows and fixed-width exports leave unseen."""
    return (cell if cell.isascii() else cell.translate(_INVISIBLE)).strip().rstrip("\0").rstrip()


def _filled(lines: Iterator[Line]) -> Iterator[Line]:
    for line in lines:
        if any(cells := [tidied(cell) for cell in line.cells]):
            yield line._replace(cells=cells)


def _split(lines: list[str], delimiter: str) -> Iterator[Line]:
    at = 0
    while at < len(lines):
        reader = csv.reader(map(lines.__getitem__, range(at, len(lines))), delimiter=delimiter, skipinitialspace=True)
        try:
            cells = next(reader)
            # A stray quote would swallow the rows after it, so a cell of several lines must be quoted properly.
            if reader.line_num > 1:
                next(csv.reader(lines[at : at + reader.line_num], reader.dialect, strict=True))
            line, length = Line(at + 1, cells), reader.line_num
        except csv.Error:
            line, length = Line(at + 1, lines[at].split(delimiter), "a quote is not closed, or a cell is too long."), 1
        yield line
        at += length


def _sheets(path: Path) -> Iterator[tuple[str, Iterator[Line]]]:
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
                yield name, (Line(number, [*map(_as_typed, row)]) for number, row in enumerate(rows, 1))
    except (CalamineError, OSError) as error:
        raise Refusal(f"The workbook {path} cannot be read: {error}.") from error


def _as_typed(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)

"""A table that this program wrote and a person may have worked in since, read so that it can be written back."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from ..runtime.errors import Refusal
from ..runtime.files import Verbatim
from .table_files import Line, readings_of


def read_whole_table(
    path: Path, required: Sequence[str], most_title_rows: int = 0
) -> tuple[list[str], list[dict[str, str]]]:
    """Every column and every row. A column whose heading is blank or taken is named by its number."""
    for lines in readings_of(path).values():
        top = itertools.islice(lines, most_title_rows + 1)
        if header := next((line.cells for line in top if {*required} <= {*line.cells}), None):
            return _table(header, list(lines))
    raise Refusal(f"{path} has no columns {', '.join(required)}, and would be overwritten. Choose another folder.")


def _table(header: list[str], body: list[Line]) -> tuple[list[str], list[dict[str, str]]]:
    places: dict[str, int] = {}
    for at, (heading, *cells) in enumerate(itertools.zip_longest(header, *(line.cells for line in body), fillvalue="")):
        if heading or any(cells):
            places[heading if heading and heading not in places else f"{heading} (column {at + 1})".lstrip()] = at
    rows: list[dict[str, str]] = [
        {name: Verbatim(line.cells[at]) for name, at in places.items() if at < len(line.cells)} for line in body
    ]
    return list(places), rows

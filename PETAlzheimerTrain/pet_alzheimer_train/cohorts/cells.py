"""The dates and demographics in a cohort's tables."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from dateutil import parser

from pet_alzheimer.domain.options import AGE_RANGE_YEARS
from pet_alzheimer.io.tables import Row, columns_used
from pet_alzheimer.runtime.text import casefolded

_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)\b")
_YEAR_FIRST = re.compile(r"(\d{4})[./-](\d\d?)[./-](\d\d?)(?!\d)")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
# What ADNI writes for a value that is not known.
UNKNOWN = ("-1", "-4")
_SEXES = dict.fromkeys(("f", "female", "w", "woman"), "female") | dict.fromkeys(("m", "male", "man"), "male")


class Dates:
    """One table's dates. Whether day or month comes first is settled by the whole column, or refused."""

    def __init__(self, rows: Sequence[Row], column: str = "date") -> None:
        self._column = column
        texts = ((row, casefolded(row.cells.get(column, ""))) for row in rows if not row.problem)
        numeric = [(row, match) for row, text in texts if (match := _DAY_AND_MONTH.match(text))]
        days_first = sum(int(match[3]) <= 12 < int(match[1]) <= 31 for _, match in numeric)
        months_first = sum(int(match[1]) <= 12 < int(match[3]) <= 31 for _, match in numeric)
        self._day_first = days_first >= months_first  # as it always is between dots
        fewer, more = sorted((days_first, months_first))
        # One date against several is a slip. More, and the column is in both forms.
        is_settled = (more and not fewer) or (fewer == 1 and more >= 3)
        for row, match in [] if is_settled else numeric:
            if (more or match[2] != ".") and int(match[1]) != int(match[3]) and max(int(match[1]), int(match[3])) <= 12:
                raise row.refusal(f"the date {match[0]!r} can be read in two ways. Write dates as YYYY-MM-DD.")

    def day_in(self, row: Row) -> int | None:
        """As `date.toordinal` counts."""
        text = casefolded(row.cells.get(self._column, ""))
        try:
            return _date(text, self._day_first).toordinal() if text and text not in UNKNOWN else None
        except (ValueError, OverflowError) as error:
            problem = f"{row.text(self._column)!r} is not a date in the form of the others. Use YYYY-MM-DD."
            raise row.refusal(problem) from error


def reading_notes(rows: Sequence[Row]) -> list[str]:
    """The columns that were used. An age or a sex only describes, so one that cannot be read costs no row."""
    notes = [columns_used(rows)]
    for column, field in [("age", "age_years"), ("sex", "sex")]:
        stated = (row for row in rows if row.cells.get(column, UNKNOWN[0]) not in UNKNOWN and not row.problem)
        if unread := [row for row in stated if demographics_in(row)[field] is None]:
            first = unread[0]
            notes.append(
                f"Counted as unknown: the {column} in {len(unread)} of the rows, "
                f"as {first.text(column)!r} on line {first.line}."
            )
    return notes


def demographics_in(row: Row) -> dict[str, Any]:
    """The fields of an `Entry` that every layout's table gives in the same way."""
    return {
        "age_years": row.number_if_any("age", AGE_RANGE_YEARS),
        "sex": _SEXES.get(casefolded(row.cells.get("sex", ""))),
        "site": " ".join(unicodedata.normalize("NFC", row.cells.get("site", "")).split()) or None,
        "split": row.cells.get("split") or row.cells.get("fold"),
    }


def _date(text: str, day_first: bool) -> date:
    if match := _DAY_AND_MONTH.match(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return datetime.strptime(f"{day} {month} {match[4]}", "%d %m %Y" if len(match[4]) == 4 else "%d %m %y").date()
    # dateutil would take 2020-13-01 for the 13th of January.
    if match := _YEAR_FIRST.match(text):
        return date(*map(int, match.groups()))
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(int(text[:5]))
    if re.fullmatch(r"\d{6}|\d\d?\W+\d\d?\W+\d+", text):  # It would guess their order.
        raise ValueError(text)
    # dateutil fills in what is missing, so a whole date is one that two defaults agree on.
    one, other = (parser.parse(text.upper(), default=datetime(2000 + n, n, n), ignoretz=True).date() for n in (1, 3))
    if one != other or not 1900 < one.year < 2100:
        raise ValueError(text)
    return one

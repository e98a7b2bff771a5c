"""The dates and demographics in a cohort's tables."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from dateutil import parser

from pet_alzheimer.domain.options import AGE_RANGE_YEARS
from pet_alzheimer.io.tables import Row
from pet_alzheimer.runtime.text import casefolded

_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)\b")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
# What ADNI writes for a value that is not known.
_UNKNOWN = ("-1", "-4")
_SEXES = dict.fromkeys(("f", "female", "w", "woman"), "female") | dict.fromkeys(("m", "male", "man"), "male")


def days_in(rows: Sequence[Row], column: str) -> list[int | None]:
    """As `date.toordinal` counts. Whether day or month comes first is settled by the whole column, or refused."""
    texts = [casefolded(row.cells.get(column, "")) for row in rows]
    numeric = [(row, match) for row, text in zip(rows, texts, strict=True) if (match := _DAY_AND_MONTH.match(text))]
    day_first = any(int(match[1]) > 12 for _, match in numeric)
    if not day_first and not any(int(match[3]) > 12 for _, match in numeric):
        day_first = True  # as it always is between dots
        for row, match in numeric:
            if match[2] != "." and int(match[1]) != int(match[3]):
                raise row.refusal(f"the date {match[0]!r} can be read in two ways. Write dates as YYYY-MM-DD.")
    days = []
    for row, text in zip(rows, texts, strict=True):
        try:
            days.append(_date(text, day_first).toordinal() if text and text not in _UNKNOWN else None)
        except (ValueError, OverflowError) as error:
            raise row.refusal(
                f"{row.text(column)!r} is not a date in the form of the others. Use YYYY-MM-DD."
            ) from error
    return days


def demographics_in(row: Row) -> dict[str, Any]:
    """The fields of an `Entry` that every layout's table gives in the same way."""
    return {
        "age_years": row.number_if_any("age", AGE_RANGE_YEARS),
        "sex": _SEXES.get(casefolded(row.cells.get("sex", ""))),
        "site": row.cells.get("site"),
        "split": row.cells.get("split") or row.cells.get("fold"),
    }


def _date(text: str, day_first: bool) -> date:
    if match := _DAY_AND_MONTH.match(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return datetime.strptime(f"{day} {month} {match[4]}", "%d %m %Y" if len(match[4]) == 4 else "%d %m %y").date()
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(int(text[:5]))
    # dateutil fills in what is missing, so a whole date is one that two defaults agree on.
    one, other = (parser.parse(text.upper(), default=datetime(2000 + n, n, n), ignoretz=True).date() for n in (1, 3))
    if one != other:
        raise ValueError(text)
    return one

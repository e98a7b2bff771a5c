"""Numbers as people type them in tables, with a unit in the cell or in its heading."""

import re

from ..runtime.text import casefolded

# For each column, the size of a unit in the column's own.
_UNITS: dict[str, dict[str, float]] = {
    "minutes": {"m|mins?|minutes?|'": 1, "s|secs?|seconds?": 1 / 60, "h|hrs?|hours?": 60},
    "age": {"y|yo|yrs?|years?": 1, "m|mo|months?": 1 / 12, "d|days?": 1 / 365.25},
    "fwhm": {"mm": 1, "cm": 10},
    "centiloid": {"cl": 1},
}
_NUMBER = re.compile(r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*([a-z']*)\.?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DURATION = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?")
_WINDOW = re.compile(r"(\d+)\s*(?:-|\N{EN DASH}|to)\s*(\d+)(?!\d)")


def values_of(cell: str, column: str, heading: str) -> list[float]:
    """In the column's own unit. Empty if it is no number; two if its separator may mark decimals or thousands."""
    text = casefolded(cell).replace("\N{MINUS SIGN}", "-").removeprefix("'")
    if column == "minutes":
        if (clock := _DURATION.fullmatch(text)) and (clock[3] or "hh" in casefolded(heading)):
            return [60 * int(clock[1]) + int(clock[2]) + int(clock[3] or 0) / 60]
        if (window := _WINDOW.match(text)) and float(window[1]) < float(window[2]):
            text = window[1] + text[window.end() :]
    if not (number := _NUMBER.fullmatch(text)):
        return []
    digits, unit = number.groups()
    words = [unit] if unit else re.findall("[a-z]+", casefolded(re.sub("(?<=[a-z])(?=[A-Z])|'s", " ", heading)))
    sizes = [size for word in words for names, size in _UNITS.get(column, {}).items() if re.fullmatch(names, word)]
    if unit and not sizes:
        return []
    readings = [digits.replace(",", "."), *([re.sub("[.,]", "", digits)] if _THOUSANDS.fullmatch(digits) else [])]
    return [round(float(each) * (sizes[-1] if sizes else 1), 9) for each in readings]

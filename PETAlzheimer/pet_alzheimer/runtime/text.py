"""Comparing text as a person would."""

import re
import unicodedata


def casefolded(text: str) -> str:
    """Without the differences of case, width and composed accents that a reader would not notice."""
    return unicodedata.normalize("NFKC", text).casefold()


def alphanumeric(text: str) -> str:
    """Casefolded, and with only its letters and digits."""
    return re.sub(r"[\W_]", "", casefolded(text))


def subject_key(name: str) -> str:
    """One person is "sub-007" and "Sub_007", and also "007", which a spreadsheet turns into "7" or "7.0"."""
    name = re.sub(r"^sub[-_ ]", "", " ".join(casefolded(name).split()))
    return number[1].lstrip("0") or "0" if (number := re.fullmatch(r"'?(\d+)(?:[.,]0)?", name)) else name

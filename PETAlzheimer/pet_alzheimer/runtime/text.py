"""Comparing text as a person would."""

import re
import unicodedata


def casefolded(text: str) -> str:
    """Without the differences of case, width and composed accents that a reader would not notice."""
    return unicodedata.normalize("NFKC", text).casefold()


def alphanumeric(text: str) -> str:
    """Casefolded, and with only its letters and digits."""
    return re.sub(r"[\W_]", "", casefolded(text))

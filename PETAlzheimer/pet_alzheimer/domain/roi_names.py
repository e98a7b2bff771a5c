"""Names for the user's own ROIs where their files' names must not show."""

import re


def numbered_roi(number: int, label: str = "") -> str:
    return f"ROI {number}, label {label}" if label else f"ROI {number}"


def is_numbered_roi(name: str) -> bool:
    return bool(re.fullmatch(r"ROI \d+(, label \d+)?", name))

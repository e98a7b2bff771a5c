"""What an image file's name and its JSON sidecars state, as BIDS and dcm2niix write them."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..runtime.errors import Refusal
from .facts import acquisition_from
from .formats import entities_of, scan_stem, sidecars_of
from .scan import Acquisition
from .statements import Statements, Timing, in_fields, in_name
from .table_files import text_lines
from .timing import minute_of_day, minutes_between

_UNSTATED: tuple[object, ...] = (None, "", "n/a", "N/A", [], [None], ["n/a"])


def bids_acquisition(path: Path) -> Acquisition:
    """Reads no image. Refuses one that is not corrected for attenuation, or whose stated tracers disagree."""
    return acquisition_from(statements_beside(path))


def statements_beside(path: Path) -> Statements:
    fields: dict[str, Any] = {}
    origins: dict[str, str] = {}
    own = f"{scan_stem(path)}.json".lower()
    for file in sidecars_of(path):
        which = "the sidecar" if file.name.lower() == own else "the inherited sidecar"
        stated = _read_sidecar(file, which)
        fields |= stated
        origins |= {key: f"{which}'s {key}" for key in stated}
    if (modality := fields.get("Modality")) in ("CT", "MR"):
        raise Refusal(f"The image is {modality}, not PET, by {origins['Modality']}.")
    timing = Statements(timings=tuple(filter(None, [_timing(fields, origins)])))
    return in_fields(fields, origins) + in_name(scan_stem(path), entities_of(path)) + timing


def _read_sidecar(file: Path, which: str) -> dict[str, Any]:
    try:
        content = json.loads("".join(text_lines(file)))
    except Refusal as refusal:
        raise Refusal(f"{which.capitalize()} cannot be read as text.") from refusal
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{which.capitalize()} is not valid JSON: {error}.") from error
    if not isinstance(content, dict):
        raise Refusal(f"{which.capitalize()} is not a JSON object.")
    return {key: value for key, value in content.items() if value not in _UNSTATED}


def _timing(fields: Mapping[str, Any], origins: Mapping[str, str]) -> Timing | None:
    """BIDS counts seconds from a time zero of the file's own choosing."""
    used = [key for key in ("InjectionStart", "FrameTimesStart", "FrameDuration") if key in fields]
    injection, starts, scan_start = (
        _minutes(fields, key) for key in ("InjectionStart", "FrameTimesStart", "ScanStart")
    )
    # No frame precedes its scan, so frames that seem to are counted from the scan's start.
    if scan_start and (not starts or min(starts) == 0 < scan_start[0]):
        starts, used = [scan_start[0] + start for start in starts or [0]], [*used, "ScanStart"]
    # dcm2niix copies DICOM's times of day, and other converters add an InjectionStart of 0.
    zero = next((key for key in ("TimeZero", "SeriesTime", "AcquisitionTime") if key in fields), None)
    is_time_of_day = ":" in str(fields.get("InjectionStart"))
    clock = "InjectionStart" if is_time_of_day else "RadiopharmaceuticalStartTime"
    if (is_time_of_day or not any(injection)) and zero and clock in fields:
        by_clock = -minutes_between(*(minute_of_day(str(fields[key])) for key in (clock, zero)))
        if math.isfinite(by_clock) or not injection:
            injection, starts = [by_clock], starts or [0]
            used = [clock, zero, *(key for key in used if key != "InjectionStart")]
    # InjectionStart is then from time zero, which is the start of the scan.
    if injection and injection[0] < 0 and not starts:
        starts = [0]
    if not used:
        return None
    origin = ", ".join([origins[used[0]], *used[1:]])
    return Timing(origin, injection[0] if injection else None, starts, _minutes(fields, "FrameDuration"))


def _minutes(fields: Mapping[str, Any], key: str) -> list[float]:
    seconds = fields.get(key, [])
    return [_number(each) / 60 for each in (seconds if isinstance(seconds, list) else [seconds])]


def _number(value: object) -> float:
    """Spreadsheets' converters put numbers in quotes, and MATLAB puts each of a column's in a list."""
    try:
        return float(str(value).strip("[]"))
    except ValueError:
        return math.nan

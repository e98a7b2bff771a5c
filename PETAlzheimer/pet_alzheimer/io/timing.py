"""Which of a source's times can be believed. What is impossible is named and dropped, and the rest is kept."""

import datetime
import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..domain.options import MINUTES_RANGE
from .statements import Timing

# Frames that span more than this cannot all be late ones.
LONGEST_LATE_SCAN_MIN = 35
# A dynamic scan is started a little before the injection.
_EARLIEST_START_MIN = -10
_LATEST_MIN = MINUTES_RANGE[1]
_ROUNDING_MIN = 0.05
# No usual frame lasts this long.
_LONGEST_FRAME_MIN = 150


@dataclass(frozen=True, eq=False)
class Times:
    origin: str | None = None
    after_injection_min: float | None = None  # to the start of the scan
    span_min: float | None = None  # from its start to its end
    starts_min: np.ndarray | None = None  # of each frame, from the start of the scan
    durations_min: np.ndarray | None = None
    doubts: tuple[str, ...] = ()

    @property
    def note(self) -> str | None:
        return (
            f"Times were not believed as stated, in {self.origin}: {'; '.join(self.doubts)}." if self.doubts else None
        )


def believed_times(timing: Timing, frame_count: int | None) -> Times:
    """`frame_count` is None where the image is not read. A static image may list the frames that it is the sum of."""
    doubts = list(timing.doubts)
    starts, durations = np.array(timing.starts_min, float), np.array(timing.durations_min, float)
    # Some converters close the lists with a frame of no length, which the image does not have.
    if len(starts) == len(durations) != frame_count and durations.any():
        starts, durations = starts[durations != 0], durations[durations != 0]
    first = float(starts.min()) if len(starts) else None
    is_dynamic = frame_count not in (None, 1) and not timing.is_gated
    count = frame_count if is_dynamic and frame_count else max(len(starts), len(durations))
    # A lone start is the scan's. A lone duration is each frame's, where their starts can bear that out.
    starts = starts - starts.min() if len(starts) > 1 or count == len(starts) == 1 else starts[:0]
    durations = np.resize(durations, count) if len(durations) == 1 and len(starts) else durations
    starts_unit, durations_unit = _unit_of(np.diff(np.unique(starts))), _unit_of(durations)
    if max(starts_unit, durations_unit) > 1:
        doubts.append("the frames are too long for their times to be seconds, so those were read as milliseconds")
        starts, durations = starts / starts_unit, durations / durations_unit
    if doubt := _doubt_of_starts(starts, count):
        doubts, starts = [*doubts, doubt], starts[:0]
    if doubt := _doubt_of_durations(durations, starts, count):
        doubts, durations = [*doubts, doubt], durations[:0]
    if len(durations) and not len(starts):
        starts = np.cumsum(durations) - durations
    elif len(starts) > 1 and not len(durations):
        durations = _until_the_next(starts)
    span = float((starts + durations).max()) if len(durations) else None
    wait = None if first is None or timing.injection_min is None else float(first - timing.injection_min)
    if wait is not None and (doubt := _doubt_of_wait(wait, span)):
        doubts, wait = [*doubts, doubt], None
    if is_dynamic and len(durations):
        return Times(timing.origin, wait, span, starts, durations, tuple(doubts))
    return Times(timing.origin, wait, span, doubts=tuple(doubts))


@cache
def minute_of_day(text: str, zone_min: float | None = None) -> float:
    """Of a time as DICOM or BIDS writes it, or NaN. One with an offset from UTC is moved into the zone, if known."""
    try:
        time = datetime.time.fromisoformat(text.strip())
    except ValueError:
        return math.nan
    offset = time.utcoffset()
    shift = 0 if offset is None or zone_min is None else zone_min - offset.total_seconds() / 60
    return 60 * time.hour + time.minute + time.second / 60 + shift


def minutes_between(earlier: float, later: float) -> float:
    """From times of day alone, since de-identification shifts some dates and not others."""
    return (later - earlier + 360) % (24 * 60) - 360


def _unit_of(lengths_min: np.ndarray) -> int:
    """1000 for lengths of frames that are plainly milliseconds."""
    lengths_min = lengths_min[lengths_min > 0]
    return 1000 if len(lengths_min) and np.median(lengths_min) > _LONGEST_FRAME_MIN else 1


def _doubt_of_starts(starts: np.ndarray, count: int) -> str | None:
    if not len(starts):
        return None
    if not np.isfinite(starts).all():
        return "a frame's start is not a number"
    if len(starts) != count:
        return f"there are {count} frames, and the list of starts has {len(starts)}"
    if starts.max() > _LATEST_MIN:
        return f"the frames start up to {starts.max():,.0f} minutes apart"
    return "several frames start at once" if len(set(starts)) < count else None


def _doubt_of_durations(durations: np.ndarray, starts: np.ndarray, count: int) -> str | None:
    if not len(durations):
        return None
    if not (durations > 0).all():
        return "a frame's duration is not a positive number"
    if len(durations) != count:
        return f"there are {count} frames, and the list of durations has {len(durations)}"
    if len(starts):
        order = np.argsort(starts)
        if (0.95 * durations[order][:-1] > np.diff(starts[order]) + _ROUNDING_MIN).any():
            return "the frames overlap, by their durations"
    return f"the frames last {durations.sum():,.0f} minutes" if durations.sum() > _LATEST_MIN else None


def _doubt_of_wait(wait_min: float, span_min: float | None) -> str | None:
    if not math.isfinite(wait_min):
        return "the time of the injection or of the scan is not a number"
    if wait_min > _LATEST_MIN:
        cause = ", as if milliseconds were written for seconds" if wait_min > 24 * 60 else ""
        return f"the scan starts {wait_min:,.0f} minutes after injection{cause}"
    is_long = (span_min or 0) > LONGEST_LATE_SCAN_MIN
    if wait_min < (_EARLIEST_START_MIN if is_long else -_ROUNDING_MIN):
        return f"the scan starts {-wait_min:,.1f} minutes before the injection"
    if wait_min < _ROUNDING_MIN and not is_long:
        return "the scan starts at the very time of injection, which is what is written when that is not known"
    return None


def _until_the_next(starts: np.ndarray) -> np.ndarray:
    """Each frame's duration. A step that is longer than both its neighbours holds a pause."""
    order = np.argsort(starts)
    steps = np.diff(starts[order])
    if len(steps) > 1:
        padded = np.pad(steps, 1)
        steps = np.minimum(steps, np.maximum(padded[:-2], padded[2:]))
    return np.append(steps, steps[-1])[np.argsort(order)]

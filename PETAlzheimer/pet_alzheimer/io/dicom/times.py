"""When each slice of a series was taken, and when its tracer was injected."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pydicom

from ..statements import Timing
from ..timing import minute_of_day, minutes_between
from .acquisition import drug_of
from .headers import first_item
from .planes import Plane

_OFFSET = re.compile(r"([+-])(\d\d)(\d\d)\s*$")
_DATE_LENGTH = len("YYYYMMDD")
_LONGEST_WAIT_FROM_MIDNIGHT_MIN = 180


class Clock:
    """Minutes from the start of a series' earliest slice."""

    def __init__(self, planes: list[Plane], header: pydicom.Dataset) -> None:
        self._header, self._zone_min = header, _zone_min(header)
        self._injection = self._injection_time()
        self._origin, self._zero = "AcquisitionTime", math.nan  # as a minute of the day
        clock = np.array([self._minute(plane.time, plane.date_time) for plane in planes])
        series = self._minute(header.get("SeriesTime"))
        offsets = _from_reference_times(planes, header)
        if np.isfinite(clock).all():
            starts = np.asarray(minutes_between(clock[0], clock))
            self._zero = clock[0] + starts.min()
            # Some scanners give every slice the series' time, and tell them apart by reference time.
            if not starts.any() and offsets is not None:
                starts = offsets
                if clock[0] == series == self._injection:
                    self._origin, self._zero = "SeriesTime, FrameReferenceTime", series + offsets.min()
        elif offsets is not None:
            starts, self._origin, self._zero = offsets, "SeriesTime, FrameReferenceTime", series + offsets.min()
        else:
            starts, self._origin, self._zero = np.zeros(len(planes)), "SeriesTime", series
        self.starts_min: dict[Plane, float] = dict(zip(planes, (starts - starts.min()).tolist(), strict=True))

    def timing(self, frames: Sequence[Sequence[Plane]], is_gated: bool) -> Timing:
        frames = [[plane for frame in frames for plane in frame]] if is_gated else frames
        starts = [min(self.starts_min[plane] for plane in frame) for frame in frames]
        ends = [max(self.starts_min[plane] + (plane.duration_min or 0) for plane in frame) for frame in frames]
        has_durations = all(plane.duration_min for frame in frames for plane in frame)
        injection, doubts = None, []
        if self._injection is not None and math.isfinite(self._zero):
            injection = -minutes_between(self._injection, self._zero)
            if self._injection == 0 and not 0 < -injection < _LONGEST_WAIT_FROM_MIDNIGHT_MIN:
                injection, doubts = None, ["the injection is at midnight, which is what is written for no time"]
        return Timing(
            f"DICOM's RadiopharmaceuticalStartTime, {self._origin}, ActualFrameDuration",
            injection,
            starts if any(starts) else starts[:1],
            [end - start for start, end in zip(starts, ends, strict=True)] if has_durations else (),
            is_gated,
            tuple(doubts),
        )

    def _injection_time(self) -> float | None:
        drug = drug_of(self._header)
        time, date_time = (str(drug.get(f"RadiopharmaceuticalStart{end}") or "") for end in ("Time", "DateTime"))
        if not time and not date_time[_DATE_LENGTH:]:
            return None
        is_explicit = self._zone_min is not None and _OFFSET.search(date_time[_DATE_LENGTH + 1 :])
        return self._minute("" if is_explicit else time, date_time)

    def _minute(self, time: object, date_time: str = "") -> float:
        return minute_of_day(str(time or date_time[_DATE_LENGTH:]), self._zone_min)


def _zone_min(header: pydicom.Dataset) -> float | None:
    """The offset from UTC of the times that carry none."""
    content = first_item(first_item(header, "PerFrameFunctionalGroupsSequence"), "FrameContentSequence")
    texts = (header.get("TimezoneOffsetFromUTC"), header.get("AcquisitionDateTime"))
    for text in (*texts, content.get("FrameAcquisitionDateTime")):
        if offset := _OFFSET.search(str(text or "")):
            return int(f"{offset[1]}1") * (60 * int(offset[2]) + int(offset[3]))
    return None


def _from_reference_times(planes: list[Plane], header: pydicom.Dataset) -> np.ndarray | None:
    """Each slice's start, from the series' time. A reference time is the start for some makers, else the middle."""
    if any(plane.reference_min is None for plane in planes):
        return None
    references = np.array([plane.reference_min for plane in planes], float)
    durations = np.array([plane.duration_min or 0 for plane in planes])
    from_middles = references - durations / 2
    # The time of mean activity lies a little before the middle.
    if (from_middles < -0.1 * durations).any():
        return references
    _, frames = np.unique(references, return_index=True)

    def misfit(starts: np.ndarray) -> float:
        return np.abs(np.diff(starts[frames]) - durations[frames][:-1]).sum()

    # Frames of unequal lengths follow on from each other in only one of the two readings.
    if abs(lead := misfit(from_middles) - misfit(references)) > 0.05:
        return references if lead > 0 else from_middles.clip(0)
    return references if str(header.get("Manufacturer")).startswith("GE") else from_middles.clip(0)

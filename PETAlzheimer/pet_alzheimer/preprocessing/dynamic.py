"""A dynamic scan as one image: the frames of the tracer's late window, moved onto each other and averaged."""

import dataclasses

import numpy as np

from ..domain.tracers import Tracer
from ..io.facts import GIVEN
from ..io.scan import Acquisition, Frames, Scan
from ..io.timing import LONGEST_LATE_SCAN_MIN
from ..runtime.errors import Refusal
from .motion import mean_without_motion, shows_no_change

_LEAST_WINDOW_MIN = 5
_STEADY_ACTIVITY = 1.3


def late_mean(frames: Frames, tracer: Tracer) -> Scan:
    acquisition = frames.acquisition
    durations = np.ones(frames.count) if frames.durations_min is None else frames.durations_min
    if is_timed := (frames.starts_min is not None and acquisition.minutes_after_injection is not None):
        starts = frames.starts_min + acquisition.minutes_after_injection
        chosen = _in_window(starts, durations, tracer, acquisition)
        _check_start_at_injection(frames, int(starts.argmin()), int(chosen[-1]))
        first, last = float(starts[chosen].min()), float((starts + durations)[chosen].max())
        acquisition = dataclasses.replace(acquisition, minutes_after_injection=first, duration_min=last - first)
        when = f", from {first:.0f} to {last:.0f} minutes after injection"
    elif frames.durations_min is not None and (span := acquisition.duration_min or 0) > LONGEST_LATE_SCAN_MIN:
        raise Refusal(f"The frames span {span:.0f} minutes, and the late ones cannot be told. {_advice(frames)}")
    elif acquisition.time_note and frames.starts_min is None and _is_by_file(acquisition):
        raise Refusal(f"{acquisition.time_note} Correct that, or give the minutes to the scan's start (--minutes).")
    else:
        chosen, when = np.arange(frames.count), ""
    scans = (Scan(frames.read(number), frames.voxel_to_ras) for number in chosen.tolist())
    mean = mean_without_motion(scans, durations[chosen])
    if not is_timed and mean.activities.max() > _STEADY_ACTIVITY * mean.activities.min():
        raise Refusal(f"The activity changes between frames, so they are not all late ones. {_advice(frames)}")
    note = (
        f"The image is the mean of {len(chosen)} of {frames.count} frames{when}. "
        f"Movement of up to {mean.largest_movement_mm:.1f} mm was corrected."
    )
    return Scan(mean.voxels, frames.voxel_to_ras, acquisition.noting(note))


def _is_by_file(acquisition: Acquisition) -> bool:
    return acquisition.minutes_after_injection is not None and acquisition.time_origin != GIVEN


def _advice(frames: Frames) -> str:
    """Asks only for what is missing."""
    sentences = [frames.acquisition.time_note]
    if frames.acquisition.minutes_after_injection is None:
        sentences.append("Give the minutes from injection to the scan's start (--minutes).")
    if frames.starts_min is None:
        sentences.append("The frames' own times are not known. An image file takes them from a BIDS sidecar.")
    return " ".join(filter(None, sentences))


def _check_start_at_injection(frames: Frames, first: int, late: int) -> None:
    """A zero may be a converter's default, which would put the window on the wrong frames."""
    acquisition = frames.acquisition
    if acquisition.minutes_after_injection != 0 or not _is_by_file(acquisition) or first == late:
        return
    if shows_no_change(*(Scan(frames.read(number), frames.voxel_to_ras) for number in (first, late))):
        raise Refusal(
            f"The scan starts at the very time of injection, by {acquisition.time_origin}, but its first frame already "
            "looks like a late one. Give the minutes from injection to the scan's start (--minutes)."
        )


def _in_window(starts: np.ndarray, durations: np.ndarray, tracer: Tracer, acquisition: Acquisition) -> np.ndarray:
    """The frames whose middle lies in it. For a scan that begins after it opens, the window begins with the scan."""
    opens, closes = tracer.late_window_min
    middles, ends = starts + durations / 2, starts + durations
    begins = max(opens, starts[middles >= opens].min(initial=np.inf))
    chosen = np.flatnonzero((middles >= opens) & (middles <= begins + closes - opens))
    if len(chosen) < len(starts) and durations[chosen].sum() < _LEAST_WINDOW_MIN:
        raise Refusal(
            f"The frames run from {starts.min():.0f} to {ends.max():.0f} minutes after injection, by "
            f"{acquisition.time_origin}, and {tracer.name} is read from {opens} to {closes}. "
            "If that is wrong, give the minutes (--minutes)."
        )
    # A burden scale holds only in the window itself, which is worth the loss of the later frames.
    inside = chosen[middles[chosen] <= closes]
    if tracer.family.burden_scale and durations[inside].sum() >= _LEAST_WINDOW_MIN:
        return chosen if tracer.window_holds(starts[chosen].min(), ends[chosen].max()) else inside
    return chosen

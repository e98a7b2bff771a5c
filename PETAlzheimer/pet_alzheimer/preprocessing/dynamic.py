"""A dynamic scan as one image: the frames of the tracer's late window, moved onto each other and averaged."""

import dataclasses

import numpy as np

from ..domain.tracers import Tracer
from ..io.scan import Frames, Scan
from ..runtime.errors import Refusal
from .motion import mean_without_motion

# Frames that span more than this cannot all be late ones.
_LONGEST_LATE_SCAN_MIN = 35
_LEAST_WINDOW_MIN = 5
_STEADY_ACTIVITY = 1.3
_ADVICE = "Give the minutes from injection to the scan's start, and for NIfTI a BIDS sidecar with the frames' times."


def late_mean(frames: Frames, tracer: Tracer) -> Scan:
    acquisition, starts = frames.acquisition, frames.starts_min
    durations = _durations_min(frames)
    if is_timed := (starts is not None and acquisition.minutes_after_injection is not None):
        starts = starts + acquisition.minutes_after_injection
        chosen = _in_window(starts, durations, tracer)
        first, last = starts[chosen].min(), (starts + durations)[chosen].max()
        acquisition = dataclasses.replace(acquisition, minutes_after_injection=float(first))
        when = f"from {first:.0f} to {last:.0f} minutes after injection"
    elif (starts is not None or frames.durations_min is not None) and durations.sum() > _LONGEST_LATE_SCAN_MIN:
        raise Refusal(f"The frames span {durations.sum():.0f} minutes, and the late ones cannot be told. {_ADVICE}")
    else:
        chosen, when = np.arange(frames.count), "whose times after injection are not stated"
    scans = (Scan(frames.read(number), frames.voxel_to_ras) for number in chosen.tolist())
    mean = mean_without_motion(scans, durations[chosen])
    if not is_timed and mean.activities.max() > _STEADY_ACTIVITY * mean.activities.min():
        raise Refusal(f"The activity changes between frames, so they are not all late ones. {_ADVICE}")
    note = (
        f"The image is the mean of {len(chosen)} of {frames.count} frames, {when}. "
        f"Movement of up to {mean.largest_movement_mm:.1f} mm was corrected."
    )
    return Scan(mean.voxels, frames.voxel_to_ras, dataclasses.replace(acquisition, notes=(*acquisition.notes, note)))


def _durations_min(frames: Frames) -> np.ndarray:
    if frames.durations_min is not None and (frames.durations_min > 0).all():
        return frames.durations_min
    if frames.starts_min is not None and ((steps := np.diff(frames.starts_min)) > 0).all():
        return np.append(steps, steps[-1])
    return np.ones(frames.count)


def _in_window(starts: np.ndarray, durations: np.ndarray, tracer: Tracer) -> np.ndarray:
    """The frames whose middle lies in it. For a scan that begins after it opens, the window begins with the scan."""
    opens, closes = tracer.late_window_min
    middles = starts + durations / 2
    begins = max(opens, starts[middles >= opens].min(initial=np.inf))
    chosen = np.flatnonzero((middles >= opens) & (middles <= begins + closes - opens))
    if len(chosen) < len(starts) and durations[chosen].sum() < _LEAST_WINDOW_MIN:
        raise Refusal(
            f"The frames run from {starts.min():.0f} to {(starts + durations).max():.0f} minutes after injection, and "
            f"{tracer.name} is read from {opens} to {closes}. If that is wrong, give the minutes."
        )
    return chosen

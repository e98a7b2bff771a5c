"""Rigid correction of the head's movement between frames, by Gauss-Newton on blurred copies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from ..io.scan import Scan
from ..runtime.errors import Refusal
from ..runtime.tensors import CPU, to_array, to_tensor
from ..space.grid import Grid, affine, rotation, transform
from ..space.sampling import downsampled, ras_to_unit, resample, sample
from .working_copy import WorkingCopy, finite, working_copy

_BLURS_MM = (20, 8)
_MOST_POINTS = 40_000
_STEPS = 20
# Less than this is not worth the blur of resampling.
_LEAST_MOVEMENT_MM = 0.3
_LEAST_LIKENESS = 0.8
_LEAST_CHANGE = 0.1


@dataclass(frozen=True, eq=False)
class Mean:
    voxels: np.ndarray  # on the first frame's grid
    largest_movement_mm: float  # the mean over the head
    activities: np.ndarray  # of each frame, over the first's


def mean_without_motion(frames: Iterator[Scan], weights: np.ndarray) -> Mean:
    """One frame is in memory at a time. What a frame had out of view counts for nothing."""
    first = next(frames)
    copy = _working_copy(first)
    levels, grid = [_Level(copy, blur_mm) for blur_mm in _BLURS_MM], first.grid
    total = finite(first.voxels) * float(weights[0])
    seen = torch.full_like(total, float(weights[0]))
    pose, movements, activities = np.eye(4), [0.0], [1.0]
    for frame, weight in zip(frames, weights[1:].tolist(), strict=True):
        copy = _working_copy(frame)
        for level in levels:
            pose, activity, likeness = level.fit(copy, pose)
        if not likeness > _LEAST_LIKENESS:
            raise Refusal("The frames do not show one head in one state, so they cannot be averaged.")
        activities.append(activity)
        movements.append(float(np.linalg.norm(transform(pose - np.eye(4), levels[-1].points_mm), axis=1).mean()))
        volume, in_view = finite(frame.voxels), torch.ones_like(total)
        if movements[-1] > _LEAST_MOVEMENT_MM:
            volume, in_view = (resample(each, grid, grid.moved(pose)) for each in (volume, in_view))
        total.add_(volume, alpha=weight)
        seen.add_(in_view, alpha=weight)
    return Mean(to_array(total / seen), max(movements), np.array(activities))


def shows_no_change(first: Scan, last: Scan) -> bool:
    """Whether two frames agree in both pattern and activity. The first may be empty."""
    one, other = (to_array(downsampled(finite(each.voxels), each.grid, _BLURS_MM[-1])[0]) for each in (first, last))
    head = other > other.mean()
    return bool(np.abs(one - other)[head].sum() < _LEAST_CHANGE * other[head].sum())


class _Level:
    """The first frame at one blur. Its gradient serves every step of every other frame."""

    def __init__(self, first: WorkingCopy, blur_mm: float) -> None:
        self._blur_mm = blur_mm
        volume, grid = self._blurred(first)
        values = to_array(volume)
        places = np.flatnonzero(values > 0.5 * values[values > values.mean()].mean())
        places = places[:: 1 + len(places) // _MOST_POINTS]
        self.points_mm, self._values = grid.position_mm(places), values.take(places).astype(float)
        self._centre_mm = self.points_mm.mean(0)
        slopes = np.stack([each.take(places) for each in np.gradient(values)], 1) @ np.linalg.inv(
            grid.voxel_to_ras[:3, :3]
        )
        self._columns = np.column_stack([np.cross(self.points_mm - self._centre_mm, slopes), slopes, self._values])

    def fit(self, frame: WorkingCopy, pose: np.ndarray) -> tuple[np.ndarray, float, float]:
        """From the first frame's mm to this one's; this one's activity over the first's; and their correlation."""
        volume, grid = self._blurred(frame)
        # The blur is lopsided at the edge of the view, which does not move with the head.
        inner = 1 - self._blur_mm / (grid.spacing_mm * grid.shape)[::-1]
        stays = (np.abs(transform(ras_to_unit(grid), self.points_mm)) < inner).all(1)
        for _ in range(_STEPS):
            points = transform(ras_to_unit(grid) @ pose, self.points_mm)
            used = stays & (np.abs(points) < inner).all(1)
            columns, values = self._columns[used], to_array(sample(volume[None], to_tensor(points[used])))[0]
            *change, activity = np.linalg.lstsq(columns.T @ columns, columns.T @ values, rcond=None)[0]
            if not activity > 0:
                return pose, 0, 0
            angles, shift_mm = np.split(-np.array(change) / activity, 2)
            turn = rotation(*np.degrees(angles))
            pose = pose @ affine(turn, self._centre_mm + shift_mm - turn @ self._centre_mm)
            if np.linalg.norm([*60 * angles, *shift_mm]) < 0.02:
                break
        return pose, activity, np.corrcoef(values, self._values[used])[0, 1]

    def _blurred(self, frame: WorkingCopy) -> tuple[torch.Tensor, Grid]:
        volume, grid = downsampled(frame.volume, frame.grid, self._blur_mm)
        return volume * frame.unit, grid


def _working_copy(frame: Scan) -> WorkingCopy:
    try:
        return working_copy(frame, CPU)
    except Refusal as refusal:
        raise Refusal(f"A frame cannot be used. {refusal}") from refusal

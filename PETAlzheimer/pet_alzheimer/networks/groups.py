"""Cutting a volume into groups of slices, in three views."""

from dataclasses import dataclass

import torch

from ..space.views import VIEW_AXES


@dataclass(frozen=True)
class SliceGroup:
    view: str
    number: int
    slices: range
    training_slices: tuple[int, ...]
    inference_slices: tuple[int, ...]


def overlapping_groups(
    view: str, slice_count: int, group_count: int, size: int, step: int, offsets: tuple[int, ...]
) -> tuple[SliceGroup, ...]:
    """A last group that would stick out is moved back to end at the edge."""
    starts = [min(number * step, slice_count - size) for number in range(group_count)]
    return tuple(
        SliceGroup(
            view,
            number,
            slices,
            training_slices=tuple(slices),
            inference_slices=tuple(slices[offset] for offset in offsets),
        )
        for number, slices in enumerate(range(start, start + size) for start in starts)
    )


def stacked_in(view: str, volumes: torch.Tensor) -> torch.Tensor:
    """(..., x, y, z) seen as (..., slices, rows, columns)."""
    return volumes.movedim(VIEW_AXES[view] - 3, -3)

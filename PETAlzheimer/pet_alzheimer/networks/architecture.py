"""What an architecture has to say about itself, so that one network class and one training loop serve all."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import nn

from ..space.atlas import BRAIN_CENTRE_MM
from ..space.grid import Grid
from ..space.views import VIEW_AXES
from .groups import SliceGroup, stacked_in
from .slice_encoder import SliceEncoder

# After smoothing to 8 mm, voxels of 4 mm lose next to nothing.
COMPACT_GRID = Grid.centred((41, 49, 41), 4.0, BRAIN_CENTRE_MM)


@dataclass(frozen=True)
class Schedule:
    """How one stage is trained."""

    optimiser: Literal["momentum", "nesterov", "adam", "one-cycle"]
    learning_rate: float
    weight_decay: float
    batch: int
    epochs: int
    minimum_steps: int = 0  # a small cohort is gone through more often
    zero_initialised: bool = False  # whether the first weights are changed to suit a short schedule


@dataclass(frozen=True, kw_only=True)
class Architecture(ABC):
    name: str
    preset: str
    grid: Grid
    crop: int | None = None  # the side of the central square that each slice is cut to
    centred: bool  # whether the network sees a scan's difference from the control mean
    mirrored: bool  # whether training also sees each scan with left and right swapped
    encoder_schedule: Schedule
    combiner_schedule: Schedule | None = None
    view_model: str = "CNN"  # what the papers' tables call the model of one view
    fits_share_a_machine: bool = True  # whether a fit is small enough to run beside others, on one core

    def window(self, view: str) -> tuple[slice, slice]:
        """The rows and columns of a slice that the network sees."""
        rows, columns = (
            slice((side - (self.crop or side)) // 2, (side + (self.crop or side)) // 2)
            for axis, side in enumerate(self.grid.shape)
            if axis != VIEW_AXES[view]
        )
        return rows, columns

    def planes(self, view: str, volumes: torch.Tensor) -> torch.Tensor:
        """(..., x, y, z) as (..., slices, rows, columns), cut to the window."""
        return stacked_in(view, volumes)[..., *self.window(view)]

    def plane(self, view: str) -> tuple[int, int]:
        rows, columns = self.window(view)
        return rows.stop - rows.start, columns.stop - columns.start

    @abstractmethod
    def groups(self, view: str) -> tuple[SliceGroup, ...]: ...

    @abstractmethod
    def encoders(self, groups: Sequence[SliceGroup], class_count: int) -> list[SliceEncoder]: ...

    @abstractmethod
    def combiner(self, slice_count: int, class_count: int) -> nn.Module:
        """From the features of a view's slices, (batch, slices, features), to its logits."""

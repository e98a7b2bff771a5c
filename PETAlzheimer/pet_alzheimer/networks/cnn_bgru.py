"""The CNN-BGRU of Liu, Cheng and Yan 2018: a CNN for each group of slices, and two stacked BGRUs along each view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import nn

from ..space.atlas import BRAIN_CENTRE_MM
from ..space.grid import Grid
from ..space.views import VIEW_AXES
from .architecture import COMPACT_GRID, Architecture, Schedule
from .groups import SliceGroup, overlapping_groups
from .slice_encoder import GroupedLinear, SliceEncoder, flat_size


class StackedBgru(nn.Module):
    def __init__(self, steps: int, features: int, hidden: int, class_count: int, dropout: float) -> None:
        super().__init__()
        self.recurrent = nn.GRU(features, hidden, num_layers=2, bidirectional=True, batch_first=True)
        self.dense = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(dropout),
            nn.Linear(steps * 2 * hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, class_count),
        )
        for parameter in self.parameters():
            (nn.init.xavier_uniform_ if parameter.ndim > 1 else nn.init.zeros_)(parameter)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.dense(self.recurrent(features)[0])


@dataclass(frozen=True, kw_only=True)
class CnnBgru(Architecture):
    name: str = "cnn-bgru"
    view_model: str = "BGRU"
    group_counts: tuple[int, int, int]  # sagittal, coronal, axial
    group_size: int
    group_step: int
    offsets: tuple[int, ...]  # the slices of a group that feed the BGRUs
    convolutions: Callable[[], nn.Sequential]
    shares_convolutions: bool
    dense_widths: tuple[int, int]
    hidden: int
    dropout: float

    def groups(self, view: str) -> tuple[SliceGroup, ...]:
        axis = VIEW_AXES[view]
        return overlapping_groups(
            view, self.grid.shape[axis], self.group_counts[axis], self.group_size, self.group_step, self.offsets
        )

    def encoders(self, groups: Sequence[SliceGroup], class_count: int) -> list[SliceEncoder]:
        parts = [groups] if self.shares_convolutions else [[group] for group in groups]
        return [self._encoder(part, class_count) for part in parts]

    def combiner(self, slice_count: int, class_count: int) -> nn.Module:
        return StackedBgru(slice_count, self.dense_widths[1], self.hidden, class_count, self.dropout)

    def _encoder(self, groups: Sequence[SliceGroup], class_count: int) -> SliceEncoder:
        convolutions, count, (first, second) = self.convolutions(), len(groups), self.dense_widths
        inputs = flat_size(convolutions, self.plane(groups[0].view))
        return SliceEncoder(
            groups,
            branches={"cnn": convolutions},
            dense=[nn.Sequential(GroupedLinear(count, inputs, first), nn.ReLU(), nn.Dropout(self.dropout))],
            merge=nn.Sequential(GroupedLinear(count, first, second), nn.ReLU()),
            vote=GroupedLinear(count, second, class_count),
        )


def _convolution(inputs: int, outputs: int, stride: int = 1, padding: int = 0) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, stride, padding), nn.ReLU(inplace=True)]


def _table_2() -> nn.Sequential:
    return nn.Sequential(
        *_convolution(1, 16, stride=2),
        *_convolution(16, 16),
        nn.MaxPool2d(2),
        *_convolution(16, 32),
        *_convolution(32, 32),
        nn.MaxPool2d(2),
        *_convolution(32, 64),
    )


def _small() -> nn.Sequential:
    return nn.Sequential(
        *_convolution(1, 8, stride=2, padding=1),
        *_pooled_convolution(8, 16),
        *_pooled_convolution(16, 16),
    )


def _pooled_convolution(inputs: int, outputs: int) -> list[nn.Module]:
    """Pooling first gives the same numbers, and leaves the ReLU a quarter of the work."""
    return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), nn.ReLU(inplace=True)]


PAPER = CnnBgru(
    preset="paper",
    fits_share_a_machine=False,
    grid=Grid.centred((153, 193, 163), 1.0, BRAIN_CENTRE_MM),
    crop=150,
    centred=False,
    mirrored=False,
    group_counts=(17, 20, 18),
    group_size=15,
    group_step=9,
    offsets=(4, 6, 8, 10),
    convolutions=_table_2,
    shares_convolutions=False,
    dense_widths=(512, 256),
    hidden=256,
    dropout=0.5,
    encoder_schedule=Schedule("momentum", learning_rate=1e-4, weight_decay=1e-6, batch=40, epochs=100),
    combiner_schedule=Schedule("adam", learning_rate=1e-3, weight_decay=1e-6, batch=40, epochs=100),
)

COMPACT = CnnBgru(
    preset="compact",
    grid=COMPACT_GRID,
    centred=True,
    mirrored=True,
    group_counts=(10, 12, 10),
    group_size=5,
    group_step=4,
    offsets=(1, 3),
    convolutions=_small,
    shares_convolutions=True,
    dense_widths=(32, 16),
    hidden=24,
    dropout=0.2,
    encoder_schedule=Schedule("one-cycle", learning_rate=3e-3, weight_decay=0.1, batch=20, epochs=3, minimum_steps=180),
    combiner_schedule=Schedule("one-cycle", learning_rate=2e-3, weight_decay=0.1, batch=40, epochs=4, minimum_steps=50),
)

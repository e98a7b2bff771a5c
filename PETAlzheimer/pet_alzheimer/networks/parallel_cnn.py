"""The parallel CNN of Baydargil et al. 2020: a plain and a dilated branch encode each slice, and the slices vote."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from ..space.atlas import BRAIN_CENTRE_MM
from ..space.grid import Grid
from ..space.views import VIEW_AXES
from .architecture import COMPACT_GRID, Architecture, Schedule
from .batch_norm import BatchNorm
from .groups import SliceGroup
from .slice_encoder import GroupedLinear, SliceEncoder, flat_size

# The paper keeps the middle 80 sagittal, 80 coronal and 50 axial slices of 110.
_MIDDLE_SHARES = (80 / 110, 80 / 110, 50 / 110)
_BRAIN_SIZE_MM = (146, 180, 156)


class MeanVote(nn.Module):
    """The mean of the slices' probabilities."""

    def forward(self, slice_logits: torch.Tensor) -> torch.Tensor:
        return slice_logits.log_softmax(-1).logsumexp(1) - math.log(slice_logits.shape[1])


@dataclass(frozen=True, kw_only=True)
class ParallelCnn(Architecture):
    name: str = "parallel-cnn"
    slice_counts: tuple[int, int, int]  # sagittal, coronal, axial
    blocks: int
    first_stride: int
    plain_width: int  # of the first block; each later one doubles it. With 0 there is no such branch
    dilated_width: int
    dense_width: int
    dropout: float
    norm_momentum: float  # a short schedule moves the weights faster than the usual 0.1 can follow

    def groups(self, view: str) -> tuple[SliceGroup, ...]:
        axis = VIEW_AXES[view]
        count = self.grid.shape[axis]
        first = round((count - _MIDDLE_SHARES[axis] * _BRAIN_SIZE_MM[axis] / self.grid.spacing_mm[axis]) / 2)
        used = np.linspace(first, count - 1 - first, self.slice_counts[axis]).round().astype(int).tolist()
        return (
            SliceGroup(view, 0, range(first, count - first), training_slices=tuple(used), inference_slices=tuple(used)),
        )

    def encoders(self, groups: Sequence[SliceGroup], class_count: int) -> list[SliceEncoder]:
        kinds = {"plain": (self.plain_width, 1), "dilated": (self.dilated_width, 2)}
        branches = {name: self._branch(width, dilation) for name, (width, dilation) in kinds.items() if width}
        plane = self.plane(groups[0].view)
        dense = [
            nn.Sequential(GroupedLinear(1, flat_size(branch, plane), self.dense_width), nn.ReLU())
            for branch in branches.values()
        ]
        merge = GroupedLinear(1, len(branches) * self.dense_width, class_count)
        return [SliceEncoder(groups, branches, dense, merge, nn.Identity())]

    def combiner(self, slice_count: int, class_count: int) -> nn.Module:
        return MeanVote()

    def _branch(self, width: int, dilation: int) -> nn.Sequential:
        layers: list[nn.Module] = []
        inputs = 1
        for outputs in (width * 2**block for block in range(self.blocks)):
            for _ in range(2):
                stride = 1 if layers else self.first_stride
                convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=dilation, dilation=dilation, bias=False)
                layers += [convolution, BatchNorm(outputs, momentum=self.norm_momentum), nn.ReLU()]
                inputs = outputs
            layers.append(nn.MaxPool2d(2))
        return nn.Sequential(*layers, nn.Dropout(self.dropout))


PAPER = ParallelCnn(
    preset="paper",
    fits_share_a_machine=False,
    grid=Grid.centred((160, 160, 160), 1.25, BRAIN_CENTRE_MM),
    centred=False,
    mirrored=True,
    slice_counts=(80, 80, 50),
    blocks=4,
    first_stride=1,
    plain_width=64,
    dilated_width=32,
    dense_width=1024,
    dropout=0.5,
    norm_momentum=0.1,
    encoder_schedule=Schedule("nesterov", learning_rate=1e-3, weight_decay=0.06, batch=30, epochs=120),
)

COMPACT = ParallelCnn(
    preset="compact",
    grid=COMPACT_GRID,
    centred=True,
    mirrored=True,
    slice_counts=(14, 17, 9),
    blocks=2,
    first_stride=2,
    plain_width=8,
    dilated_width=8,
    dense_width=32,
    dropout=0.1,
    norm_momentum=0.4,
    encoder_schedule=Schedule(
        "one-cycle", learning_rate=3e-3, weight_decay=0.1, batch=100, epochs=2, minimum_steps=75, zero_initialised=True
    ),
)

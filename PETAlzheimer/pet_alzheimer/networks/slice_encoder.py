"""The 2D CNN that encodes the slices of one or more groups."""

import math
from collections.abc import Sequence

import torch
from torch import nn

from .groups import SliceGroup


class GroupedLinear(nn.Module):
    """A dense layer of its own for each group: (batch, groups, slices, inputs) to (batch, groups, slices, outputs)."""

    def __init__(self, groups: int, inputs: int, outputs: int) -> None:
        super().__init__()
        xavier = math.sqrt(6 / (inputs + outputs))
        self.weight = nn.Parameter(torch.empty(groups, inputs, outputs).uniform_(-xavier, xavier))
        self.bias = nn.Parameter(torch.zeros(groups, 1, outputs))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        outputs = torch.baddbmm(self.bias, values.transpose(0, 1).flatten(1, 2), self.weight)
        return outputs.unflatten(1, (len(values), -1)).transpose(0, 1)

    def keep(self, places: list[int]) -> None:
        self.weight, self.bias = nn.Parameter(self.weight.detach()[places]), nn.Parameter(self.bias.detach()[places])


class SliceEncoder(nn.Module):
    """Convolutional branches that its groups share, then dense layers for each group.

    Occlusion runs the branches its own way, so they hold only convolutions, poolings and pointwise layers.
    """

    def __init__(
        self,
        groups: Sequence[SliceGroup],
        branches: dict[str, nn.Sequential],
        dense: Sequence[nn.Module],
        merge: nn.Module,
        vote: nn.Module,
    ) -> None:
        super().__init__()
        self.groups = tuple(groups)
        self.branches = nn.ModuleDict(branches)
        self.dense = nn.ModuleList(dense)  # one for each branch
        self.merge = merge  # to a slice's features
        self.vote = vote  # from those to its logits
        for layer in self.branches.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.xavier_uniform_(layer.weight)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    @property
    def inference_slices(self) -> torch.Tensor:
        """(groups, slices): their indices."""
        return torch.tensor([group.inference_slices for group in self.groups])

    def forward(self, slices: torch.Tensor) -> torch.Tensor:
        """(batch, groups, slices, rows, columns) to (batch, groups, slices, features)."""
        images = as_images(slices)
        maps = (branch(images).permute(0, 2, 3, 1) for branch in self.branches.values())
        return self.features_of([each.reshape(*slices.shape[:3], -1) for each in maps])

    def features_of(self, maps: Sequence[torch.Tensor]) -> torch.Tensor:
        """From each branch's output, (batch, groups, slices, rows x columns x channels)."""
        return self.merge(torch.cat([dense(each) for dense, each in zip(self.dense, maps, strict=True)], -1))

    def keep(self, groups: Sequence[SliceGroup]) -> None:
        places = [self.groups.index(group) for group in groups]
        for layer in self.modules():
            if isinstance(layer, GroupedLinear):
                layer.keep(places)
        self.groups = tuple(groups)


def as_images(slices: torch.Tensor) -> torch.Tensor:
    """(..., rows, columns) as one batch of one-channel images, with the channels-last strides that convolve fastest."""
    return slices.reshape(-1, *slices.shape[-2:], 1).permute(0, 3, 1, 2)


def flat_size(branch: nn.Sequential, plane: tuple[int, int]) -> int:
    """How many numbers the branch makes of one slice."""
    channels, (rows, columns) = 1, plane
    for layer in branch:
        if isinstance(layer, nn.Conv2d | nn.MaxPool2d):
            reach, stride, padding = footprint(layer)
            rows, columns = ((side + 2 * padding - reach) // stride + 1 for side in (rows, columns))
            channels = getattr(layer, "out_channels", channels)
    return channels * rows * columns


def footprint(layer: nn.Conv2d | nn.MaxPool2d) -> tuple[int, int, int]:
    """The reach, stride and padding of a square layer."""
    kernel, stride, padding, dilation = (
        int(value if isinstance(value, int) else value[0])
        for value in (layer.kernel_size, layer.stride, layer.padding, layer.dilation)
    )
    return dilation * (kernel - 1) + 1, stride, padding

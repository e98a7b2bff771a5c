"""Labelled volumes, and batches of them in memory that does not grow with the cohort."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from pet_alzheimer.networks.network import Network
from pet_alzheimer.networks.slice_encoder import SliceEncoder
from pet_alzheimer.runtime.tensors import to_tensor

from .calibration import scan_weights

BLOCK_BYTES = 64_000_000
_LEAST_SCANS_IN_BLOCK = 16
_PIXELS_AT_ONCE = 1_000_000

# The inputs, their labels and their weights.
Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


@dataclass(frozen=True)
class Examples:
    files: tuple[Path, ...]  # each a volume (x, y, z) in half precision
    classes: tuple[int, ...]
    # Each scan's true class probabilities, which only a simulator knows. They are far less noisy than its class.
    soft_labels: tuple[tuple[float, ...], ...] = ()

    def __len__(self) -> int:
        return len(self.files)

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(self.files + other.files, self.classes + other.classes, self.soft_labels + other.soft_labels)

    def labels(self, device: torch.device) -> torch.Tensor:
        """(scans,), or if they are soft (scans, classes)."""
        return torch.tensor(self.soft_labels or self.classes).to(device)

    def volume(self, place: int) -> torch.Tensor:
        """Only the parts that are used get read."""
        return to_tensor(np.load(self.files[place], mmap_mode="c"))


def shuffled_batches(count: int, size: int) -> tuple[torch.Tensor, ...]:
    """The numbers below `count`, in batches of nearly equal size. An even size is what `BatchNorm` is quick on."""
    batches = math.ceil(count / size)
    return torch.randperm(count).tensor_split([2 * (count * cut // batches // 2) for cut in range(1, batches)])


class Draw(NamedTuple):
    """A batch's examples, in the block that holds them."""

    block: torch.Tensor
    rows: torch.Tensor
    numbers: torch.Tensor  # within each one's scan
    labels: torch.Tensor
    weights: torch.Tensor


class Blocks:
    """One part of every scan, on the device, as many scans at a time as `BLOCK_BYTES` holds."""

    def __init__(self, examples: Examples, part: Callable[[torch.Tensor], torch.Tensor], device: torch.device) -> None:
        self._examples, self._part, self._device = examples, part, device
        self._shape = part(examples.volume(0)).shape
        self._count = math.ceil(len(examples) / max(_LEAST_SCANS_IN_BLOCK, BLOCK_BYTES // (2 * self._shape.numel())))
        self._all = self._loaded(torch.arange(len(examples))) if self._count == 1 else None

    def in_order(self) -> Iterator[torch.Tensor]:
        return (block for _, block in self._blocks(torch.arange(len(self._examples))))

    def shuffled(self, per_scan: int, size: int) -> Iterator[Draw]:
        """An epoch in which each scan is `per_scan` examples."""
        labels = self._examples.labels(self._device)
        weights = scan_weights(labels)
        for scans, block in self._blocks(torch.randperm(len(labels))):
            for batch in shuffled_batches(len(scans) * per_scan, size):
                rows = batch // per_scan
                yield Draw(block, rows, batch % per_scan, labels[scans[rows]], weights[scans[rows]])

    def _blocks(self, order: torch.Tensor) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        if self._all is not None:
            yield torch.arange(len(order)), self._all
        else:
            yield from ((scans, self._loaded(scans)) for scans in order.tensor_split(self._count))

    def _loaded(self, scans: torch.Tensor) -> torch.Tensor:
        block = torch.empty(len(scans), *self._shape, dtype=torch.half)
        for row, place in zip(block, scans.tolist(), strict=True):
            row.copy_(self._part(self._examples.volume(place)))
        return block.to(self._device)


class EncoderSlices:
    """What one encoder takes of some scans. Mirrored, a scan has left and right swapped."""

    def __init__(self, network: Network, encoder: SliceEncoder, examples: Examples) -> None:
        self._network, self._encoder, self._view = network, encoder, encoder.groups[0].view
        self._training_slices = torch.tensor(
            [group.training_slices for group in encoder.groups]
        ).T  # (examples of a scan, groups)
        self._last = network.architecture.grid.shape[0] - 1
        self.example_count = len(examples) * len(self._training_slices)
        first, stop = int(self._training_slices.min()), int(self._training_slices.max()) + 1
        if network.architecture.mirrored and self._view == "sagittal":
            first, stop = min(first, self._last + 1 - stop), max(stop, self._last + 1 - first)
        self._first = first
        self._blocks = Blocks(
            examples, lambda each: network.architecture.planes(self._view, each)[first:stop], network.device
        )

    def batches(self, size: int) -> Iterator[Batch]:
        """An example is one slice from each of the encoder's groups."""
        for block, rows, depths, labels, weights in self._blocks.shuffled(len(self._training_slices), size):
            mirror = torch.rand(len(rows)) < (0.5 if self._network.architecture.mirrored else 0)
            yield self._inputs(block, rows, self._training_slices[depths, :, None], mirror), labels, weights

    def for_inference(self, mirror: bool = False) -> Iterator[torch.Tensor]:
        """The inference slices, for a few scans at a time."""
        indices = self._encoder.inference_slices
        for block in self._blocks.in_order():
            at_once = max(1, _PIXELS_AT_ONCE // (indices.numel() * block[0, 0].numel()))
            for rows in torch.arange(len(block)).split(at_once):
                yield self._inputs(block, rows, indices, torch.full([len(rows)], mirror))

    @torch.no_grad()
    def features(self, mirror: bool = False) -> torch.Tensor:
        """(scans, groups, slices, features)."""
        return torch.cat([self._encoder(slices) for slices in self.for_inference(mirror)])

    def _inputs(
        self, block: torch.Tensor, rows: torch.Tensor, indices: torch.Tensor, mirror: torch.Tensor
    ) -> torch.Tensor:
        sagittal = self._view == "sagittal"
        taken = torch.where(mirror[:, None, None] & sagittal, self._last - indices, indices)
        planes = block[rows[:, None, None], taken - self._first]
        if not sagittal and mirror.any():
            planes[mirror] = planes[mirror].flip(-2)
        return self._network.as_input(planes, self._view, indices)

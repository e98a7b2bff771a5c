"""Occlusion: replace a cube with the control mean, and see how far the log-odds of each class fall.

The result equals running the whole network once for each cube. Cubes in a row share their occluded slices, so each
of those is computed once, and only as far as the replaced square reaches.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from ..networks.network import Network, View, as_sequence
from ..runtime.tensors import to_tensor
from ..space.grid import Grid, Shape
from ..space.views import VIEW_AXES
from .occluded_slices import occluded_features

CUBE_MM = 24
STRIDE_MM = 12
_NUMBERS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Cubes:
    """Cubes of `side` voxels, `stride` apart, that cover a volume. The last along an axis may stick out."""

    shape: Shape
    side: int
    stride: int

    @classmethod
    def on(cls, grid: Grid, side_mm: float = CUBE_MM, stride_mm: float = STRIDE_MM) -> Self:
        spacing_mm = float(grid.spacing_mm[0])
        return cls(grid.shape, round(side_mm / spacing_mm), max(1, int(stride_mm / spacing_mm)))

    def starts(self, axis: int) -> np.ndarray:
        return self.stride * np.arange(math.ceil((self.shape[axis] - self.side) / self.stride) + 1)

    def covers(self, axis: int) -> np.ndarray:
        """(cubes, voxels) along one axis."""
        offsets = np.arange(self.shape[axis]) - self.starts(axis)[:, None]
        return (offsets >= 0) & (offsets < self.side)

    def touching(self, mask: np.ndarray, axes: tuple[int, ...] = (0, 1, 2)) -> np.ndarray:
        """The mask with the given axes counted in cubes: whether each holds any of it."""
        for axis in axes:
            along = np.moveaxis(mask, axis, 0)
            mask = np.stack([along[start : start + self.side].any(0) for start in self.starts(axis)], axis)
        return mask

    def squares(self, view: str, differs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cubes' corners in a slice of the view, and (squares, slices): whether each holds a voxel that differs."""
        axis = VIEW_AXES[view]
        across = tuple(other for other in range(3) if other != axis)
        corners = np.stack(np.meshgrid(*map(self.starts, across), indexing="ij"), -1).reshape(-1, 2)
        return corners, np.moveaxis(self.touching(differs, across), axis, -1).reshape(len(corners), -1)

    def spread(self, scores: torch.Tensor, axes: tuple[int, ...] = (0, 1, 2)) -> torch.Tensor:
        """From (*cubes, classes) to (classes, *voxels): the mean score of the cubes that cover each voxel."""
        for axis in axes:
            covers = self.covers(axis)
            scores = torch.tensordot(scores, to_tensor(covers / covers.sum(0), scores.device), ([0], [0]))
        return scores


@torch.no_grad()
def occlusion_maps(
    network: Network, volume: torch.Tensor, brain: np.ndarray, check_cancelled: Callable[[], None] = lambda: None
) -> torch.Tensor:
    """(classes, x, y, z) on the network's grid: positive where the scan supports the class.

    Outside `brain`, the volume must equal the control mean. `check_cancelled` is called often, and may raise to stop.
    """
    cubes = Cubes.on(network.architecture.grid)
    touching = cubes.touching(brain)
    places = np.argwhere(touching)
    view_logits = [_view_logits(network, view, volume, brain, cubes, places, check_cancelled) for view in network.views]
    odds = log_odds(network.fuse(torch.stack(view_logits, 1)))
    scores = volume.new_zeros(*touching.shape, len(network.classes))
    scores[tuple(to_tensor(places.T, volume.device))] = odds[0] - odds[1:]
    return cubes.spread(scores)


def log_odds(logits: torch.Tensor) -> torch.Tensor:
    """Of each class against the rest. Probabilities would saturate on a clear scan."""
    own = torch.eye(logits.shape[-1], dtype=torch.bool, device=logits.device)
    return logits - logits[..., None, :].masked_fill(own, -math.inf).logsumexp(-1)


def _view_logits(
    network: Network,
    view: View,
    volume: torch.Tensor,
    brain: np.ndarray,
    cubes: Cubes,
    places: np.ndarray,
    check_cancelled: Callable[[], None],
) -> torch.Tensor:
    """(1 + cubes, classes): for the scan as it is, then with the cube at each place replaced."""
    axis = VIEW_AXES[view.name]
    corners, changes = cubes.squares(view.name, brain)
    volumes = torch.stack([volume, network.control_mean])
    clean = network.sequence(volume[None], view)
    occluded = as_sequence(
        [
            occluded_features(network, encoder, volumes, corners, cubes.side, changes, check_cancelled)
            for encoder in view.encoders
        ]
    )

    rows, columns = np.delete(places, axis, 1).T
    squares = rows * len(cubes.starts(1 if axis == 2 else 2)) + columns
    indices = [index for group in view.groups for index in group.inference_slices]
    replaced = cubes.covers(axis)[places[:, axis]][:, indices] & changes[squares][:, indices]
    # A cube that misses every slice of this view leaves its logits as they are.
    felt = np.flatnonzero(replaced.any(1))
    logits = view.combiner(clean).repeat(1 + len(places), 1)
    for part in np.array_split(felt, 1 + len(felt) * clean.numel() // _NUMBERS_AT_ONCE):
        check_cancelled()
        steps, square, row = (to_tensor(each, volume.device) for each in (replaced[part], squares[part], 1 + part))
        logits[row] = view.combiner(torch.where(steps[..., None], occluded[square], clean))
    return logits

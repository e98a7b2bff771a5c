"""An encoder's features for its slices with a square replaced, at every place of the square."""

from collections.abc import Callable

import numpy as np
import torch

from ..networks.network import Network
from ..networks.slice_encoder import SliceEncoder
from ..runtime.tensors import to_tensor
from .patching import PatchedBranch, Patches

# Bounds memory: how many numbers the patched slices in hand would take at their widest layer.
_NUMBERS_AT_ONCE = 12_000_000


def occluded_features(
    network: Network,
    encoder: SliceEncoder,
    volumes: torch.Tensor,
    corners: np.ndarray,
    side: int,
    changes: np.ndarray,
    check_cancelled: Callable[[], None],
) -> torch.Tensor:
    """(squares, groups, slices, features).

    `volumes` is the scan and its replacement, `corners` (squares, 2) places the squares in an uncropped slice, and
    `changes` (squares, all the view's slices) says where a square would change anything.
    """
    view = encoder.groups[0].view
    indices = np.array([group.inference_slices for group in encoder.groups])
    scan, replacement = network.slices(volumes, view, encoder.inference_slices).flatten(1, 2)
    corners = corners - [part.start for part in network.architecture.window(view)]
    branches = [PatchedBranch(branch, scan) for branch in encoder.branches.children()]  # type: ignore[arg-type]
    at_once = max(1, _NUMBERS_AT_ONCE // (len(scan) * max(branch.largest_map for branch in branches)))

    features = []
    for first in range(0, len(corners), at_once):
        check_cancelled()
        part = slice(first, first + at_once)
        squares, slices = np.nonzero(changes[part][:, indices.ravel()])
        maps = [branch.output.flatten(1).repeat(len(corners[part]), 1) for branch in branches]
        if len(slices):
            patches = _squares(scan, replacement, slices, corners[part][squares], side)
            for whole, branch in zip(maps, branches, strict=True):
                whole[to_tensor(squares * len(scan) + slices, scan.device)] = branch(patches).flatten(1)
        features.append(encoder.features_of([whole.view(-1, *indices.shape, whole.shape[1]) for whole in maps]))
    return torch.cat(features)


def _squares(
    scan: torch.Tensor, replacement: torch.Tensor, slices: np.ndarray, corners: np.ndarray, side: int
) -> Patches:
    """A square that sticks out is moved inside, and keeps the scan's own pixels where it was not meant to lie."""
    inside = np.clip(corners, 0, np.array(scan.shape[1:]) - side)
    lines = inside[..., None] + np.arange(side)
    meant = to_tensor((lines >= corners[..., None]) & (lines < corners[..., None] + side), scan.device)
    at = (to_tensor(slices, scan.device), *to_tensor(inside.T, scan.device))
    own, replaced = (each.unfold(1, side, 1).unfold(2, side, 1)[at] for each in (scan, replacement))
    return Patches(torch.where(meant[:, 0, :, None] & meant[:, 1, None], replaced, own)[..., None], slices, inside)

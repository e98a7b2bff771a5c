"""Activation maps: where each branch of a network responds."""

from collections import defaultdict

import torch
from torch.nn import functional

from ..networks.groups import stacked_in
from ..networks.network import Network
from ..networks.slice_encoder import as_images

_SLICES_AT_ONCE = 16


@torch.no_grad()
def activation_maps(network: Network, volume: torch.Tensor) -> dict[str, torch.Tensor]:
    """For each branch, the mean of its last layer's channels, averaged over the views and scaled to a peak of 1."""
    totals: dict[str, torch.Tensor] = defaultdict(lambda: torch.zeros_like(volume))
    count = torch.zeros_like(volume)
    for view in network.views:
        rows, columns = network.architecture.window(view.name)
        for encoder in view.encoders:
            covered = torch.tensor(sorted({index for group in encoder.groups for index in group.slices}))
            for indices in covered.split(_SLICES_AT_ONCE):
                images = as_images(network.slices(volume[None], view.name, indices[None]))
                stacked_in(view.name, count)[indices, rows, columns] += 1
                for name, branch in encoder.branches.items():
                    maps = functional.interpolate(
                        branch(images).mean(1, keepdim=True), images.shape[2:], mode="bilinear"
                    )
                    stacked_in(view.name, totals[name])[indices, rows, columns] += maps[:, 0]
    means = {name: total / count.clamp(min=1) for name, total in totals.items()}
    return {name: mean / mean.max().clamp(min=1e-12) for name, mean in means.items()}

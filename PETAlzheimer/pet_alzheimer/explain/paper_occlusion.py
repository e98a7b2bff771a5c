"""The occlusion of the CNN-BGRU's paper: a black square slides over the best group of each view.

On FDG a black square looks like disease, so this shows where a group's CNN is sensitive, not what this scan has.
"""

from collections.abc import Callable, Mapping

import numpy as np
import torch

from ..networks.groups import stacked_in
from ..networks.network import Network
from ..space.views import VIEW_AXES
from .occluded_slices import occluded_features
from .occlusion import Cubes, log_odds

SQUARE_MM = 25
STRIDE_MM = 5


@torch.no_grad()
def paper_occlusion_maps(
    network: Network,
    volume: torch.Tensor,
    best: Mapping[str, int],
    brain: np.ndarray,
    check_cancelled: Callable[[], None],
) -> torch.Tensor:
    """(classes, x, y, z): the fall in the log-odds that each view's best group gives, over that group's slices."""
    cubes = Cubes.on(network.architecture.grid, SQUARE_MM, STRIDE_MM)
    volumes = torch.stack([volume, torch.zeros_like(volume)])
    total, count = volume.new_zeros(len(network.classes), *volume.shape), torch.zeros_like(volume)
    for view in network.views:
        group = network.architecture.groups(view.name)[best[view.name]]
        encoder = next(encoder for encoder in view.encoders if group in encoder.groups)
        corners, changes = cubes.squares(view.name, brain)
        changes &= np.isin(np.arange(changes.shape[1]), group.inference_slices)
        clean = encoder(network.slices(volume[None], view.name, encoder.inference_slices))
        occluded = occluded_features(network, encoder, volumes, corners, cubes.side, changes, check_cancelled)
        slice_logits = encoder.vote(torch.cat([clean, occluded]))[:, encoder.groups.index(group)]
        odds = log_odds(slice_logits.log_softmax(-1).logsumexp(1))
        across = tuple(axis for axis in range(3) if axis != VIEW_AXES[view.name])
        slab = slice(group.slices.start, group.slices.stop)
        scores = (odds[0] - odds[1:]).unflatten(0, (len(cubes.starts(across[0])), -1))
        stacked_in(view.name, total)[:, slab] += cubes.spread(scores, across)[:, None]
        stacked_in(view.name, count)[slab] += 1
    return total / count.clamp(min=1)

"""The parts of the brain that a network did not look at."""

from collections.abc import Sequence

import numpy as np

from ..domain.preprocessing import USUAL_FWHM_MM
from ..networks.votes import ViewVote
from ..space.atlas import MNI_GRID, load_atlas
from ..space.views import VIEW_AXES


def unseen_map(views: Sequence[ViewVote]) -> np.ndarray:
    """On `MNI_GRID`: the share of the fusion's weight whose views read no slice within half the resolution."""
    unseen = np.zeros(MNI_GRID.shape, np.float32)
    for view in views:
        read_mm = [position for group in view.groups for position in group.read_mm]
        distance_mm = np.abs(MNI_GRID.positions_mm(VIEW_AXES[view.view])[:, None] - read_mm).min(1)
        np.moveaxis(unseen, VIEW_AXES[view.view], 0)[distance_mm > USUAL_FWHM_MM / 2] += view.weight
    return unseen * (load_atlas().brain > 0.5)

"""How much tracer each tissue holds."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False, kw_only=True)
class Uptake:
    """On any one scale. Grey and white matter are (parcels, 2), left then right."""

    grey: np.ndarray
    white: np.ndarray
    loss: np.ndarray | None = None  # the share that disease takes from grey and white, roughly by parcel
    fluid: float
    soft_tissue: float
    bone: float
    marrow: float  # in patches, on top of the bone's
    noise: float  # the SD of a voxel in the brain, over its value

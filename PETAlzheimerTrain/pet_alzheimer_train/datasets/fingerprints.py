"""Noticing a scan that a model has learned from, in whatever format it comes back.

A fingerprint is 256 bits. Each says on which side, left or right, the fine detail at one place is brighter. That is
mostly noise, so two scans share half their bits; and it holds no name, uptake or diagnosis.
"""

from functools import cache

import numpy as np

from pet_alzheimer.preprocessing.registered_scan import RegisteredScan
from pet_alzheimer.runtime.tensors import to_array, to_tensor
from pet_alzheimer.space.atlas import MNI_GRID
from pet_alzheimer.space.grid import Grid
from pet_alzheimer.space.sampling import band_passed

BITS = 256
_MOST_DIFFERENT_BITS = 0.2 * BITS
# Stored fingerprints depend on these places.
_LATTICE = Grid.centred((12, 14, 11), 12.0, (0, -18, 18))
_SEMI_AXES_MM = (61, 79, 53)


def fingerprint_of(scan: RegisteredScan) -> np.ndarray:
    detail = to_array(band_passed(to_tensor(scan.uptake), MNI_GRID, 6, 14, _LATTICE))
    return np.packbits((detail > detail[::-1]).take(_places()))


def are_among(fingerprints: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each row of the first."""
    signs = _signs(known).T
    return np.array([(BITS - (_signs(each) @ signs).max()) / 2 <= _MOST_DIFFERENT_BITS for each in fingerprints])


def _signs(fingerprints: np.ndarray) -> np.ndarray:
    return 2 * np.unpackbits(fingerprints, -1).astype(np.float32) - 1


@cache
def _places() -> np.ndarray:
    """The most central of the left half."""
    left = np.arange(np.prod(_LATTICE.shape) // 2)
    radii = np.square((_LATTICE.position_mm(left) - (0, -18, 18)) / _SEMI_AXES_MM).sum(1)
    return np.argsort(radii.round(6), kind="stable")[:BITS]

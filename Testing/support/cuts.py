"""Scans whose field of view cut the brain, and what reslicing then makes of them."""

import numpy as np
from scipy import ndimage

from pet_alzheimer.space.grid import transform

from .scans import with_voxels


def smoothed(scan, fwhm_mm):
    sigmas = fwhm_mm / 2.355 / scan.grid.spacing_mm
    return with_voxels(scan, ndimage.gaussian_filter(scan.voxels.astype(np.float32), sigmas))


def beyond_plane(scan, template_to_scan, point_mm, outward):
    """Which voxels lie beyond a plane of MNI space."""
    to_template = np.linalg.inv(template_to_scan) @ scan.voxel_to_ras
    return (transform(to_template, np.moveaxis(np.indices(scan.voxels.shape), 0, -1)) - point_mm) @ outward > 0


def padded(scan, unseen, padding):
    """With no signal in the unseen voxels."""
    voxels = np.where(unseen, 0, scan.voxels).astype(np.float32)
    bright = np.nanpercentile(scan.voxels, 95)
    noise = np.random.default_rng(0).standard_normal(voxels.shape, np.float32)
    changes = {
        "zero": lambda: voxels,
        "NaN": lambda: np.where(unseen, np.nan, voxels),
        "noise": lambda: voxels + 0.15 * bright * np.abs(noise) * unseen,
        "offset": lambda: voxels + 0.2 * bright,
        "spline": lambda: ndimage.shift(voxels, 0.3),
        "smoothed": lambda: smoothed(with_voxels(scan, voxels), 6).voxels,
    }
    return with_voxels(scan, changes[padding]())

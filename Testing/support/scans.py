"""Simulated scans, and the things that happen to scans on their way to us."""

import dataclasses
from functools import cache

import nibabel
import numpy as np
from scipy import ndimage

from pet_alzheimer.domain.tracers import tracer_named
from pet_alzheimer.io.scan import Acquisition, Scan
from pet_alzheimer.simulate.subjects import simulate_subject
from pet_alzheimer.space.atlas import MNI_GRID
from pet_alzheimer.space.grid import affine, rotation, transform

SEED = 11


@cache
def subject(tracer="fdg", number=0):
    return simulate_subject(tracer_named(tracer), SEED, number)


def stating(scan, **acquisition):
    """With a header that says only this, and so no longer that it is simulated."""
    return dataclasses.replace(scan, acquisition=Acquisition(**acquisition))


def with_voxels(scan, voxels):
    return dataclasses.replace(scan, voxels=voxels)


def stored_as(scan, axis_codes):
    """The same picture in another storage order, by nibabel's arithmetic and not ours."""
    image = nibabel.Nifti1Image(scan.voxels, scan.voxel_to_ras)
    change = nibabel.orientations.ornt_transform(
        nibabel.io_orientation(image.affine), nibabel.orientations.axcodes2ornt(axis_codes)
    )
    image = image.as_reoriented(change)
    return Scan(np.asarray(image.dataobj), image.affine, scan.acquisition)


def header_moved(scan, angles_deg=(25, 0, 0), shift_mm=(120, -140, 80)):
    return dataclasses.replace(scan, voxel_to_ras=affine(rotation(*angles_deg), shift_mm) @ scan.voxel_to_ras)


def head_turned(scan, angles_deg):
    """The head turned inside the same voxels; also gives the turn."""
    middle = transform(scan.voxel_to_ras, np.array(scan.voxels.shape) / 2)
    turn = affine(rotation(*angles_deg), middle - rotation(*angles_deg) @ middle)
    back = np.linalg.inv(turn @ scan.voxel_to_ras) @ scan.voxel_to_ras
    return with_voxels(scan, ndimage.affine_transform(scan.voxels, back, output=np.float32, order=1)), turn


def on_scan(mni_map, scan, template_to_scan, order=1):
    to_atlas = np.linalg.inv(template_to_scan @ MNI_GRID.voxel_to_ras) @ scan.voxel_to_ras
    return ndimage.affine_transform(mni_map.astype(np.float32), to_atlas, output_shape=scan.voxels.shape, order=order)


def lowered(scan, template_to_scan, mni_mask, by):
    soft_edged = ndimage.gaussian_filter(mni_mask.astype(np.float32), 1.7)
    return with_voxels(scan, scan.voxels * (1 - by * on_scan(soft_edged, scan, template_to_scan)))


def save(scan, path):
    nibabel.Nifti1Image(scan.voxels, scan.voxel_to_ras).to_filename(path)
    return str(path)


def assert_same(read, written, tolerance=0.0):
    read, written = (stored_as(scan, "RAS") for scan in (read, written))
    np.testing.assert_allclose(read.voxels, written.voxels, atol=tolerance)
    np.testing.assert_allclose(read.voxel_to_ras, written.voxel_to_ras, atol=1e-3)

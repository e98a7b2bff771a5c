"""Writing a volume as NIfTI."""

from pathlib import Path

import nibabel
import numpy as np

from ..space.grid import Grid


def write_nifti(path: Path, voxels: np.ndarray, grid: Grid, description: str) -> None:
    """`description` has room for 79 ASCII characters."""
    image = nibabel.Nifti1Image(voxels, grid.voxel_to_ras)
    image.header["descrip"] = description
    image.header.set_xyzt_units("mm")
    # ITK, and so Slicer, trusts only the scanner code.
    image.set_sform(grid.voxel_to_ras, "scanner")
    image.set_qform(grid.voxel_to_ras, "scanner")
    image.to_filename(path)

"""Writing a volume as NIfTI."""

import gzip
import io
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
    if path.suffix != ".gz":
        image.to_filename(path)
        return
    # In memory, since a gzip file that meets a full disk prints tracebacks when it is collected.
    compressed = io.BytesIO()
    with gzip.GzipFile(fileobj=compressed, mode="wb", compresslevel=1, mtime=0) as stream:
        image.to_stream(stream)
    path.write_bytes(compressed.getbuffer())

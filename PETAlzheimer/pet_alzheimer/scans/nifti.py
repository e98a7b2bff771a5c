"""NIfTI, through nibabel, which keeps a sheared sform and tells when a file has no orientation."""

import json
from pathlib import Path

import nibabel
import numpy as np

from ..errors import Refusal
from ..space.grid import Grid
from .scan import SIMULATED_MARK, Acquisition, Scan, check_shape

SUFFIXES = (".nii", ".nii.gz")

_MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


def read_nifti(path: Path) -> Scan:
    return from_nibabel(nibabel.load(path, mmap=False), read_sidecar(path))


def nifti_acquisition(path: Path) -> Acquisition:
    return _acquisition(nibabel.load(path).header, read_sidecar(path))


def from_nibabel(image: nibabel.Nifti1Image, sidecar: dict | None = None) -> Scan:
    header = image.header
    check_shape(image.shape)
    acquisition = _acquisition(header, sidecar or {})
    if header.get_data_dtype().kind not in "fiu":
        raise Refusal("The file holds colours or complex numbers, not PET activity.")
    to_mm = np.diag([*[_MM_PER_UNIT.get(header.get_xyzt_units()[0], 1.0)] * 3, 1.0])
    voxels = image.get_fdata(caching="unchanged", dtype=np.float32).reshape(image.shape[:3])
    return Scan(voxels, to_mm @ image.affine, acquisition)


def write_nifti(path: Path, voxels: np.ndarray, grid: Grid, description: str) -> None:
    """`description` has room for 79 ASCII characters."""
    image = nibabel.Nifti1Image(voxels, grid.voxel_to_ras)
    image.header["descrip"] = description
    image.header.set_xyzt_units("mm")
    # ITK, and so Slicer, trusts only the scanner code.
    image.set_sform(grid.voxel_to_ras, "scanner")
    image.set_qform(grid.voxel_to_ras, "scanner")
    image.to_filename(path)


def sidecar_path(path: Path) -> Path:
    return path.with_suffix("").with_suffix(".json") if path.suffix.lower() == ".gz" else path.with_suffix(".json")


def _acquisition(header: nibabel.Nifti1Header, sidecar: dict) -> Acquisition:
    if header["sform_code"] == 0 and header["qform_code"] == 0:
        raise Refusal("The file states no orientation (neither sform nor qform), so left and right cannot be known.")
    # BIDS counts seconds from a time zero of the file's own choosing.
    starts = np.ravel(sidecar.get("FrameTimesStart", sidecar.get("ScanStart", [])))
    injection = sidecar.get("InjectionStart")
    timed = len(starts) and starts.dtype.kind in "if" and isinstance(injection, int | float)
    tracer = sidecar.get("TracerName") or sidecar.get("Radiopharmaceutical")
    return Acquisition(
        tracer=str(tracer) if tracer and tracer != "n/a" else None,
        minutes_after_injection=float(starts.min() - injection) / 60 if timed else None,
        simulated=header["descrip"].item() == SIMULATED_MARK.encode(),
    )


def read_sidecar(path: Path) -> dict:
    file = sidecar_path(path)
    if not file.is_file():
        return {}
    try:
        return dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise Refusal(f"The sidecar {file.name} is not a JSON object: {error}.") from error

"""NIfTI and Analyze, through nibabel, which keeps a sheared sform and tells when a file has no orientation."""

import dataclasses
import gzip
import math
import weakref
from pathlib import Path

import nibabel
import numpy as np

from ..runtime.errors import Refusal
from .formats import PAIR_SUFFIXES, suffix_of
from .scan import SIMULATED_MARK, Acquisition, Frames, check_shape

_MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


def open_nifti(path: Path) -> Frames:
    image = nibabel.load(path, mmap=False)
    if not (holder := image.file_map["image"]).filename.lower().endswith(".gz"):
        return from_nibabel(image)
    # One stream for all frames, which is then read to its end, where gzip checks its sum.
    holder.fileobj = stream = gzip.GzipFile(holder.filename)
    frames = from_nibabel(type(image).from_file_map(image.file_map, mmap=False))
    weakref.finalize(frames.read, stream.close)
    size = math.prod(image.shape) * image.get_data_dtype().itemsize
    return dataclasses.replace(frames, verify=lambda: stream.seek(image.dataobj.offset + 2 * size))


def is_analyze(path: Path) -> bool:
    return suffix_of(path) in PAIR_SUFFIXES and not isinstance(nibabel.load(path), nibabel.Nifti1Pair)


def from_nibabel(image: nibabel.AnalyzeImage) -> Frames:
    header, shape = image.header, image.shape
    check_shape(shape)
    if header.get_data_dtype().kind not in "fiu":
        raise Refusal("The file holds colours or complex numbers, not PET activity.")
    is_nifti, count = isinstance(image, nibabel.Nifti1Pair), math.prod(shape[3:])
    to_mm = np.diag([*[_MM_PER_UNIT.get(header.get_xyzt_units()[0], 1.0) if is_nifti else 1.0] * 3, 1.0])

    def read(frame: int) -> np.ndarray:
        if count == 1:
            return image.get_fdata(caching="unchanged", dtype=np.float32).reshape(shape[:3])
        return np.asarray(image.dataobj[..., *np.unravel_index(frame, shape[3:])], np.float32)

    return Frames(
        count,
        read,
        to_mm @ (header.get_best_affine() if image.affine is None else image.affine),
        Acquisition(simulated=header["descrip"].item() == SIMULATED_MARK.encode()),
        _ambiguity_in_nifti(header) if is_nifti else _ambiguity_in_analyze(image),
    )


def _ambiguity_in_nifti(header: nibabel.Nifti1Header) -> str | None:
    if header["sform_code"] == 0 and header["qform_code"] == 0:
        return "The file has neither an sform nor a qform"
    both = header["sform_code"] and header["qform_code"]
    if both and np.linalg.det(header.get_sform()) * np.linalg.det(header.get_qform()) < 0:
        return "The file's sform and qform are mirror images"
    return None


def _ambiguity_in_analyze(image: nibabel.AnalyzeImage) -> str | None:
    """SPM's older matrix, `M`, leaves the flip to a setting on the computer that wrote it."""
    from scipy.io import whosmat

    file = "mat" in image.file_map and image.file_map["mat"].filename
    if file and Path(file).is_file() and Path(file).stat().st_size and "mat" in [name for name, *_ in whosmat(file)]:
        return None
    return "The file is Analyze, and no .mat beside it says how it lies"

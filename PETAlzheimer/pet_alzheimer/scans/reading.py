"""One way in for every kind of scan. pydicom and SimpleITK are slow to import, so each waits for its format."""

import dataclasses
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import nibabel
import numpy as np

from ..errors import Refusal
from ..options import Options
from ..space.grid import affine
from ..tracers import FDG, find_tracer
from . import formats, nifti
from .archive import unpacked
from .scan import Acquisition, Frames, Scan

if TYPE_CHECKING:
    import SimpleITK

type ScanSource = str | os.PathLike | Scan | nibabel.AnalyzeImage | SimpleITK.Image

_UNSTATED = Options()
_OPEN_IT_HERE = "Use this panel's Open button, which reads it as it needs."


def read_scan(source: ScanSource, options: Options = _UNSTATED) -> Scan:
    """One static image, with what the options state laid over what the file does."""
    if isinstance(source, Scan):
        return dataclasses.replace(source, acquisition=_stated(source.acquisition, options))
    if not isinstance(source, str | os.PathLike):
        return _static(_in_memory(source), options)
    with _damage_refused():
        if formats.suffix_of(path := Path(source)) == formats.ZIP_SUFFIX and path.is_file():
            with unpacked(path) as folder:
                return _static(open_frames(folder), options)
        return _static(open_frames(path), options)


def open_frames(path: Path) -> Frames:
    """Reads headers, and no voxels yet."""
    if not (path.is_file() or path.is_dir()):
        raise Refusal("There is no such file or folder.")
    if path.is_dir():
        return _open_folder(path)
    if not path.stat().st_size:
        raise Refusal("The file is empty.")
    suffix = formats.suffix_of(path)
    if suffix in (*formats.NIFTI_SUFFIXES, *formats.PAIR_SUFFIXES):
        return nifti.open_nifti(path)
    if suffix in formats.ITK_SUFFIXES:
        from .itk import open_with_itk

        return open_with_itk(path)
    if suffix in formats.ECAT_SUFFIXES:
        from .ecat import open_ecat

        return open_ecat(path)
    from .dicom import open_dicom

    return open_dicom(path)


def read_acquisition(files: list[Path]) -> Acquisition:
    """What the files say of a scan that Slicer has read from them. Refuses one that Slicer cannot have read right."""
    files = [file for file in files if file.is_file()]
    with _damage_refused():
        if files and formats.suffix_of(files[0]):
            frames = open_frames(files[0])
        else:
            from .dicom import open_series, read_headers

            if not (series := list(read_headers(files))):
                return Acquisition()
            frames = open_series(series)
    if frames.unoriented:
        raise Refusal(
            f"{frames.unoriented}, so left and right cannot be known. State its axes under Settings. {_OPEN_IT_HERE}"
        )
    for has_problem, problem in [
        (frames.count > 1, "has several frames"),
        (frames.acquisition.notes, "is not corrected for decay"),
        (nifti.is_analyze(files[0]), "is Analyze, whose .mat Slicer does not read"),
    ]:
        if has_problem:
            raise Refusal(f"The scan {problem}. {_OPEN_IT_HERE}")
    return frames.acquisition


def source_name(source: ScanSource) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def _open_folder(folder: Path) -> Frames:
    from .dicom.series import NoPet, open_dicom

    try:
        return open_dicom(folder)
    except NoPet:
        images = [file for file in formats.visible_files(folder) if formats.is_image_file(file)]
        if len(images) > 1:
            names = ", ".join(image.name for image in images[:10])
            raise Refusal(f"There are {len(images)} images ({names}). Give one, or their folder as a batch.") from None
        if not images or formats.suffix_of(images[0]) == formats.ZIP_SUFFIX:
            raise
    return open_frames(images[0])


def _in_memory(image: object) -> Frames:
    if isinstance(image, nibabel.AnalyzeImage):
        return nifti.from_nibabel(image, {})
    from . import itk

    if isinstance(image, itk.SimpleITK.Image):
        return itk.from_simpleitk(image)
    raise TypeError(f"Expected a path, a Scan, or a nibabel or SimpleITK image; got {type(image).__name__}.")


def _static(frames: Frames, options: Options) -> Scan:
    frames = _oriented(dataclasses.replace(frames, acquisition=_stated(frames.acquisition, options)), options.axes)
    if frames.count == 1:
        scan = Scan(frames.read(0), frames.voxel_to_ras, frames.acquisition)
    else:
        from .dynamic import late_mean

        # With no tracer stated, anything but FDG is refused later.
        scan = late_mean(frames, find_tracer(options.tracer or frames.acquisition.tracer or "") or FDG)
    frames.verify()
    return scan


def _oriented(frames: Frames, axes: str | None) -> Frames:
    if not frames.unoriented:
        return frames
    if not axes:
        raise Refusal(
            f"{frames.unoriented}, so left and right cannot be known. State where its three axes point: "
            "--axes LAS if the first runs to the patient's left, the second forward and the third up."
        )
    directions = np.array(
        [[(letter == far) - (letter == near) for letter in axes.upper()] for near, far in ("LR", "PA", "IS")]
    )
    spacing_mm = np.linalg.norm(frames.voxel_to_ras[:3, :3], axis=0)
    note = f"Left and right are as stated ({axes.upper()}), since the file does not tell them."
    acquisition = dataclasses.replace(frames.acquisition, notes=(*frames.acquisition.notes, note))
    return dataclasses.replace(frames, voxel_to_ras=affine(directions * spacing_mm), acquisition=acquisition)


def _stated(acquisition: Acquisition, options: Options) -> Acquisition:
    given = {"fwhm_mm": options.input_fwhm, "minutes_after_injection": options.minutes, "age_years": options.age}
    return dataclasses.replace(acquisition, **{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]


@contextmanager
def _damage_refused() -> Iterator[None]:
    """Readers raise all sorts for a damaged file. Their warnings can quote a header, and so a patient."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning), np.errstate(all="ignore"):
            yield
    except (Refusal, ImportError):
        raise
    except MemoryError as error:
        raise Refusal("There is not enough memory for the image that the file describes.") from error
    except Exception as error:
        raise Refusal(f"The scan is damaged or cannot be read: {' '.join(str(error).split())}") from error

"""One way in for every kind of scan. pydicom and SimpleITK are slow to import, so each waits for its format."""

import dataclasses
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import nibabel
import numpy as np

from ..domain.options import StatedFacts
from ..runtime.errors import Refusal
from ..space.grid import affine
from . import formats, nifti
from .archive import unpacked
from .scan import Acquisition, Frames, Scan

if TYPE_CHECKING:
    import SimpleITK

type ScanSource = str | os.PathLike | Scan | nibabel.AnalyzeImage | SimpleITK.Image

_OPEN_IT_HERE = "Use this panel's Open button, which reads it as it needs."


@contextmanager
def opened(source: ScanSource, stated: StatedFacts) -> Iterator[Frames]:
    """The scan's frames, with what the user states laid over what the file does. Read them inside the block."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            stack.enter_context(_damage_refused())
            is_zip = formats.suffix_of(path := Path(source)) == formats.ZIP_SUFFIX and path.is_file()
            frames = open_frames(stack.enter_context(unpacked(path)) if is_zip else path)
        else:
            frames = _in_memory(source)
        yield _oriented(dataclasses.replace(frames, acquisition=_stated(frames.acquisition, stated)), stated.axes)
        frames.verify()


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
    if isinstance(image, Scan):
        return Frames(1, lambda _: image.voxels, image.voxel_to_ras, image.acquisition)
    if isinstance(image, nibabel.AnalyzeImage):
        return nifti.from_nibabel(image, {})
    from . import itk

    if isinstance(image, itk.SimpleITK.Image):
        return itk.from_simpleitk(image)
    raise TypeError(f"Expected a path, a Scan, or a nibabel or SimpleITK image; got {type(image).__name__}.")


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


def _stated(acquisition: Acquisition, stated: StatedFacts) -> Acquisition:
    given = {"fwhm_mm": stated.input_fwhm, "minutes_after_injection": stated.minutes, "age_years": stated.age}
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

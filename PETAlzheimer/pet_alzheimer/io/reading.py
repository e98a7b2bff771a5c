"""One way in for every kind of scan. pydicom and SimpleITK are slow to import, so each waits for its format."""

import dataclasses
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import nibabel
import numpy as np

from ..domain.options import StatedFacts
from ..runtime.errors import Refusal
from ..runtime.private_folders import remove_abandoned_folders
from ..space.grid import affine
from . import formats, nifti
from .archive import unpacked
from .bids import statements_beside
from .facts import weighed, with_given
from .scan import DECAY_NOTE, Acquisition, Frames, Scan
from .statements import Statements

if TYPE_CHECKING:
    import SimpleITK

type ScanSource = str | os.PathLike | Scan | nibabel.AnalyzeImage | SimpleITK.Image

_OPEN_IT_HERE = "Use this panel's Open button, which reads it as it needs."
_PATH = re.compile(r"""(["']).*?\1|(?<=from ).+(?=\n)|\S*[/\\].*""")
_ITK_PREFACE = re.compile(r"^Exception thrown in SimpleITK.*\n.*?ERROR: (\w+\(0x\w+\): )?")
# What may be a further scan, in a form that is not read.
_UNREAD_SUFFIXES = (".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".mnc", ".mgz", ".mgh")


@contextmanager
def opened(source: ScanSource, stated: StatedFacts) -> Iterator[Frames]:
    """The scan's frames, with what the user states laid over what the file does. Read them inside the block."""
    remove_abandoned_folders()
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            stack.enter_context(_damage_refused())
            is_zip = formats.suffix_of(path := Path(source)) == formats.ZIP_SUFFIX and path.is_file()
            frames = _open_folder(stack.enter_context(unpacked(path)), is_zip=True) if is_zip else open_frames(path)
        else:
            frames = _in_memory(source)
        yield _oriented(dataclasses.replace(frames, acquisition=with_given(frames.acquisition, stated)), stated.axes)
        frames.verify()


def open_frames(path: Path) -> Frames:
    """Reads headers, and no voxels yet."""
    if not (path.is_file() or path.is_dir()):
        raise Refusal("There is no such file or folder.")
    if path.is_dir():
        return _open_folder(path)
    if not path.stat().st_size:
        raise Refusal("The file is empty.")
    if formats.text_header(path).lstrip().upper().startswith(b"!INTERFILE"):
        raise Refusal("The file is Interfile, which is not read. Convert it to NIfTI.")
    suffix = formats.suffix_of(path)
    if suffix in (*formats.NIFTI_SUFFIXES, *formats.PAIR_SUFFIXES):
        frames = nifti.open_nifti(path)
    elif suffix in formats.ITK_SUFFIXES:
        from .itk import open_with_itk

        frames = open_with_itk(path)
    elif suffix in formats.ECAT_SUFFIXES:
        from .ecat import open_ecat

        frames = open_ecat(path)
    else:
        from .dicom import open_dicom

        return weighed(open_dicom(path), Statements())
    return weighed(frames, statements_beside(path))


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
            frames = weighed(open_series(series), Statements())
    if frames.unoriented:
        raise Refusal(
            f"{frames.unoriented}, so left and right cannot be known. State its axes under Settings. {_OPEN_IT_HERE}"
        )
    for has_problem, problem in [
        (frames.count > 1, "has several frames"),
        (DECAY_NOTE in frames.acquisition.notes, "is not corrected for decay"),
        (nifti.is_analyze(files[0]), "is Analyze, whose .mat Slicer does not read"),
    ]:
        if has_problem:
            raise Refusal(f"The scan {problem}. {_OPEN_IT_HERE}")
    return frames.acquisition


def source_name(source: ScanSource) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def _open_folder(folder: Path, is_zip: bool = False) -> Frames:
    """Its one scan. Files are counted and not named, since their names can tell the patients."""
    from .dicom.series import NoPet, open_dicom

    files = formats.visible_files(folder)
    images = [file for file in files if formats.is_image_file(file)]
    unread = [file for file in files if not formats.suffix_of(file) and file.name.lower().endswith(_UNREAD_SUFFIXES)]
    others = len(images) + sum(not file.name.lower().endswith(".tsv.gz") for file in unread)
    advice = "Unpack it, and give the folder as a batch." if is_zip else "Give one, or their folder as a batch."
    try:
        frames = weighed(open_dicom(folder), Statements())
    except NoPet:
        if len(images) > 1:
            raise Refusal(f"There are {len(images)} images. {advice}") from None
        if not images or formats.suffix_of(images[0]) == formats.ZIP_SUFFIX:
            raise
        frames, others = open_frames(images[0]), others - 1
    # A batch takes each image in a folder as a scan of its own, but a zip as one scan.
    if others and is_zip:
        raise Refusal(f"The zip holds a scan and other images or archives ({others}). {advice}")
    notes = [f"Other images or archives in the folder ({others}) are not part of this result."] if others else []
    return dataclasses.replace(frames, acquisition=frames.acquisition.noting(*notes))


def _in_memory(image: object) -> Frames:
    if isinstance(image, Scan):
        return Frames(1, lambda _: image.voxels, image.voxel_to_ras, image.acquisition)
    if isinstance(image, nibabel.AnalyzeImage):
        file = image.get_filename()
        return weighed(nifti.from_nibabel(image), statements_beside(Path(file)) if file else Statements())
    from . import itk

    if isinstance(image, itk.SimpleITK.Image):
        return weighed(itk.from_simpleitk(image), Statements())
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
    acquisition = frames.acquisition.noting(note)
    return dataclasses.replace(frames, voxel_to_ras=affine(directions * spacing_mm), acquisition=acquisition)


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
        raise Refusal(f"The scan is damaged or cannot be read: {_without_paths(error)}") from error


def _without_paths(error: Exception) -> str:
    """Libraries name the file, and a name can tell the patient."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    text = _ITK_PREFACE.sub("", str(error))
    return " ".join(_PATH.sub("the file", text).split())

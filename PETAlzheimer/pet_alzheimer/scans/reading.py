"""One way in for every kind of scan."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import nibabel

from ..errors import Refusal
from . import nifti
from .scan import Acquisition, Scan

if TYPE_CHECKING:
    import SimpleITK

ScanSource: TypeAlias = Union[str, os.PathLike, Scan, nibabel.Nifti1Image, "SimpleITK.Image"]

ITK_SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd")


def read_scan(source: ScanSource) -> Scan:
    """Reads a NIfTI, NRRD or MetaImage file or a DICOM folder, or takes a nibabel or SimpleITK image."""
    if isinstance(source, Scan):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source))
    if isinstance(source, nibabel.Nifti1Pair):
        return nifti.from_nibabel(source)
    from . import itk

    if isinstance(source, itk.SimpleITK.Image):
        return itk.from_simpleitk(source)
    raise TypeError(f"Expected a path, a Scan, or a NIfTI or SimpleITK image; got {type(source).__name__}.")


def read_acquisition(files: list[Path]) -> Acquisition:
    """What the files say of a scan that another program has read from them."""
    files = [file for file in files if file.is_file()]
    if not files or files[0].name.lower().endswith(ITK_SUFFIXES):
        return Acquisition()
    if files[0].name.lower().endswith(nifti.SUFFIXES):
        return nifti.nifti_acquisition(files[0])
    from .dicom import dicom_acquisition, read_headers

    series = list(read_headers(files))
    return dicom_acquisition(series) if series else Acquisition()


def is_image_file(path: Path) -> bool:
    return path.name.lower().endswith((*nifti.SUFFIXES, *ITK_SUFFIXES))


def source_name(source: ScanSource) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def scan_stem(path: Path) -> str:
    """The file's or folder's name without its format's suffix."""
    name = Path(os.path.abspath(path)).name  # noqa: PTH100 - a link keeps its own name
    suffix = next((each for each in (*nifti.SUFFIXES, *ITK_SUFFIXES) if name.lower().endswith(each)), "")
    return name[: len(name) - len(suffix)]


def _read_path(path: Path) -> Scan:
    # pydicom and SimpleITK are slow to import, so each waits until its format comes.
    name = path.name.lower()
    try:
        if not path.exists():
            raise Refusal("There is no such file or folder.")
        if path.is_dir():
            from .dicom import read_dicom

            return read_dicom(path)
        if name.endswith(nifti.SUFFIXES):
            return nifti.read_nifti(path)
        if name.endswith(ITK_SUFFIXES):
            from .itk import read_with_itk

            return read_with_itk(path)
    except (Refusal, ImportError):
        raise
    except Exception as error:  # Readers raise all sorts for a damaged file.
        raise Refusal(f"The scan is damaged or cannot be read: {' '.join(str(error).split())}") from error
    raise Refusal("Expected a NIfTI, NRRD or MetaImage file, or the folder of a DICOM series.")


def files_of(path: Path) -> list[Path]:
    """All that reading the scan depends on: a folder's files, or an image with its companions of the same stem."""
    if path.is_dir():
        return [file for file in path.rglob("*") if file.is_file()]
    companions = (path.with_name(scan_stem(path) + suffix) for suffix in (".json", ".raw", ".zraw", ".raw.gz"))
    return [path, *filter(Path.is_file, companions)]

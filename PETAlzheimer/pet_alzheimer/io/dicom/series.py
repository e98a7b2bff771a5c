"""Finding the one corrected PET series among a study's files."""

import re
from collections import defaultdict
from pathlib import Path

import pydicom

from ...runtime.errors import Refusal
from ..formats import files_of
from ..scan import Frames
from .acquisition import dicom_acquisition
from .headers import damage_named, read_headers, text_in, whole_header
from .planes import Series, planes_of
from .stacking import stacked

MAX_FILES = 100_000
_UNCORRECTED = re.compile(r"(?<![a-z])(nac|non?.?ac|uncorr|non.?atten)(?!q)", re.IGNORECASE)


class NoPet(Refusal):
    """There may be a scan of another format."""


def open_dicom(path: Path) -> Frames:
    """A folder's corrected PET, or the series that a file belongs to."""
    if path.is_dir():
        return open_series(_only_pet_series(files_of(path)))
    given = next(read_headers([path]), None)
    if given is None:
        raise Refusal("Expected DICOM, NIfTI, Analyze with its .hdr, NRRD, MetaImage, ECAT, or a zip of one of those.")
    if text_in(given, "Modality") != "PT":
        return open_series([given])
    return open_series(_by_series(files_of(path))[0][text_in(given, "SeriesInstanceUID")])


def open_series(series: Series) -> Frames:
    first = whole_header(series[0])
    if first.get("Modality") != "PT":
        raise Refusal(f"The series is {first.get('Modality') or 'of no modality'}, not PET.")
    if not _is_volume(first):
        raise Refusal("The series is a picture or a projection, not a PET volume.")
    if not _is_corrected(first):
        raise Refusal("The series is not corrected for attenuation. Choose the corrected one.")
    planes = planes_of(series)
    return stacked(planes, dicom_acquisition(first, planes), first)


def _by_series(files: list[Path]) -> tuple[dict[str, Series], set[str]]:
    """The PET, and the other modalities that are there."""
    if len(files) > MAX_FILES:
        raise Refusal(f"The folder holds {len(files):,} files; the limit is {MAX_FILES:,}. Give one study.")
    found: dict[str, dict[str, pydicom.FileDataset]] = defaultdict(dict)
    others = set()
    for image in read_headers(files):
        with damage_named(image.filename):
            if (modality := text_in(image, "Modality")) == "PT":
                # A copied file counts once.
                instance = text_in(image, "SOPInstanceUID") or str(image.filename)
                found[text_in(image, "SeriesInstanceUID")][instance] = image
            elif modality:
                others.add(modality)
    return {uid: list(images.values()) for uid, images in found.items()}, others


def _only_pet_series(files: list[Path]) -> Series:
    found, others = _by_series(files)
    if not found:
        raise NoPet(f"The folder holds no DICOM PET series{', only ' * bool(others)}{', '.join(sorted(others))}.")
    candidates = list(found.values())
    for is_wanted in (_is_volume, _is_corrected) if len(candidates) > 1 else ():
        candidates = [series for series in candidates if is_wanted(whole_header(series[0]))] or candidates[:1]
    if len(candidates) > 1:
        names = "; ".join(map(_named, candidates))
        raise Refusal(f"There are {len(candidates)} PET series: {names}. Give the folder, or one file, of just one.")
    return candidates[0]


def _named(series: Series) -> str:
    file = Path(str(series[0].filename))
    description = whole_header(series[0]).get("SeriesDescription", "?")
    return f"{description} ({len(series)} files, such as {file.parent.name}/{file.name})"


def _is_volume(image: pydicom.Dataset) -> bool:
    is_placed = "ImagePositionPatient" in image or "PerFrameFunctionalGroupsSequence" in image
    kinds = {*(image.get("SeriesType") or ()), *(image.get("ImageType") or ())}
    return is_placed and image.get("SamplesPerPixel", 1) == 1 and not kinds & {"REPROJECTION", "MIP"}


def _is_corrected(image: pydicom.Dataset) -> bool:
    """For attenuation. A series that lists no corrections is judged by its name."""
    if stated := image.get("AttenuationCorrected"):
        return stated == "YES"
    if corrections := image.get("CorrectedImage"):
        return "ATTN" in corrections
    return not _UNCORRECTED.search(image.get("SeriesDescription") or "")

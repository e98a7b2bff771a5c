"""Finding the one corrected PET series among a study's files."""

import dataclasses
from collections import defaultdict
from pathlib import Path

import pydicom

from ...runtime.errors import Refusal
from ..facts import uncorrected_by
from ..formats import files_of
from ..scan import Frames
from .acquisition import dicom_statements, kinds_of
from .headers import damage_named, patient_of, read_headers, text_in, whole_header
from .planes import Series, planes_of
from .stacking import stacked

MAX_FILES = 100_000


class NoPet(Refusal):
    """There may be a scan of another format."""


def open_dicom(path: Path) -> Frames:
    """A folder's corrected PET, or the series that a file belongs to."""
    if path.is_dir():
        return _open_study(files_of(path))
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
    if (patients := len({*map(patient_of, series)})) > 1:
        raise Refusal(f"The files of one series name {patients} patients. Give a folder that holds just one.")
    return stacked(planes_of(series), first)


def _by_series(files: list[Path]) -> tuple[dict[str, Series], set[tuple[str, str]]]:
    """The PET, and the modality and the patient of all else that is there."""
    if len(files) > MAX_FILES:
        raise Refusal(f"The folder holds {len(files):,} files; the limit is {MAX_FILES:,}. Give one study.")
    found: dict[str, dict[tuple[str, str], pydicom.FileDataset]] = defaultdict(dict)
    others = set()
    for image in read_headers(files):
        with damage_named(image.filename):
            if (modality := text_in(image, "Modality")) == "PT":
                # A copied file counts once.
                instance = text_in(image, "SOPInstanceUID") or str(image.filename)
                found[text_in(image, "SeriesInstanceUID")][instance, patient_of(image)] = image
            elif modality:
                others.add((modality, patient_of(image)))
    return {uid: list(images.values()) for uid, images in found.items()}, others


def _open_study(files: list[Path]) -> Frames:
    found, others = _by_series(files)
    if not found:
        modalities = ", ".join(sorted({modality for modality, _ in others}))
        raise NoPet(f"The folder holds no DICOM PET series{', only ' * bool(others)}{modalities}.")
    if len(patients := {patient_of(series[0]) for series in found.values()}) > 1:
        raise Refusal(f"There is PET of {len(patients)} patients. Give the folder, or one file, of just one.")
    frames = open_series(_only_pet_series(list(found.values())))
    if not (strangers := {patient for _, patient in others} - patients):
        return frames
    note = f"Beside this scan lies DICOM of other patients ({len(strangers)}), with no PET. It was not read."
    return dataclasses.replace(frames, acquisition=frames.acquisition.noting(note))


def _only_pet_series(candidates: list[Series]) -> Series:
    for is_wanted in (_is_volume, _is_corrected) if len(candidates) > 1 else ():
        candidates = [series for series in candidates if is_wanted(whole_header(series[0]))] or candidates[:1]
    if len(candidates) > 1:
        names = "; ".join(map(_named, candidates[:10]))
        raise Refusal(f"There are {len(candidates)} PET series: {names}. Give the folder, or one file, of just one.")
    return candidates[0]


def _named(series: Series) -> str:
    """Not by its description or its folder, which can tell the site or the patient."""
    number = whole_header(series[0]).get("SeriesNumber")
    return f"{'one' if number in (None, '') else f'number {number}'} of {len(series)} files"


def _is_volume(image: pydicom.Dataset) -> bool:
    is_placed = "ImagePositionPatient" in image or "PerFrameFunctionalGroupsSequence" in image
    return is_placed and image.get("SamplesPerPixel", 1) == 1 and not kinds_of(image) & {"REPROJECTION", "MIP"}


def _is_corrected(image: pydicom.Dataset) -> bool:
    return not uncorrected_by(dicom_statements(image))

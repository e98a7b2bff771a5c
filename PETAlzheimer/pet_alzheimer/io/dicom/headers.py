"""Reading many headers quickly: only the elements that differ between slices, and those straight from their bytes."""

import contextlib
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.tag import Tag
from pydicom.uid import ImplicitVRLittleEndian

from ...runtime.errors import Refusal

# Philips stores counts, and in these its factors to Bq/ml and to SUV.
PHILIPS_FACTORS = ("70531009", "70531000")
_OF_EACH_FILE = {
    name: Tag(name)
    for name in (
        *("Modality", "StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "InstanceNumber"),
        *("PatientID", "PatientName", "RealWorldValueMappingSequence"),
        *("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing"),
        *("RescaleSlope", "RescaleIntercept", "Units", *PHILIPS_FACTORS),
        *("AcquisitionTime", "AcquisitionDateTime", "ActualFrameDuration", "FrameReferenceTime"),
        *("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PhotometricInterpretation"),
        *("BitsAllocated", "BitsStored", "PixelRepresentation", "PixelData", "FloatPixelData"),
        *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
    )
}
# In a larger folder, pixels wait on the disk until the limits have been checked.
_BYTES_READ_AT_ONCE = 256_000_000


def read_headers(files: Sequence[Path]) -> Iterator[pydicom.FileDataset]:
    """Of those that are DICOM."""
    tags = list(_OF_EACH_FILE.values())
    for path in files:
        with path.open("rb") as file:
            start = file.read(132)
            # Old archives leave out the preamble, and begin with the first element of group 2 or 8.
            if start[128:] != b"DICM" and not (start[:2] in (b"\2\0", b"\10\0") and start[3:4] == b"\0"):
                continue
            is_small = file.seek(0, io.SEEK_END) * len(files) < _BYTES_READ_AT_ONCE
            file.seek(0)
            with damage_named(path):
                source, deferred = (io.BytesIO(file.read()), None) if is_small else (file, 4096)
                image = pydicom.dcmread(source, deferred, force=True, specific_tags=tags)
        image.filename = str(path)
        if "TransferSyntaxUID" not in image.file_meta:
            image.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
        yield image


def whole_header(image: pydicom.FileDataset) -> pydicom.FileDataset:
    """With the elements that a conversion from classic files has moved into functional groups put back."""
    with damage_named(image.filename):
        header = pydicom.dcmread(str(image.filename), stop_before_pixels=True, force=True)
        for kind in ("Shared", "PerFrame"):
            groups = first_item(header, f"{kind}FunctionalGroupsSequence")
            for element in first_item(groups, f"Unassigned{kind}ConvertedAttributesSequence"):
                if element.keyword and not header.get(element.keyword):
                    header.add(element)
        return header


def first_item(dataset: pydicom.Dataset, sequence: str) -> pydicom.Dataset:
    """Empty if there is none."""
    return (dataset.get(sequence) or [pydicom.Dataset()])[0]


def patient_of(image: pydicom.Dataset) -> str:
    """Only to tell one from another."""
    values = (getattr(image.get_item(_OF_EACH_FILE[name]), "value", None) for name in ("PatientID", "PatientName"))
    return "|".join(
        (value.decode("latin-1") if isinstance(value, bytes) else str(value or "")).strip("\0 ^") for value in values
    )


def text_in(dataset: pydicom.Dataset, name: str) -> str:
    """Of an element that is ASCII text. Empty if it is missing."""
    element = dataset.get_item(_OF_EACH_FILE[name])
    value = None if element is None else element.value
    if isinstance(value, bytes):
        return value.strip(b"\0 ").decode("ascii")
    return "" if value is None else "\\".join(map(str, np.ravel(value)))


def numbers_in(dataset: pydicom.Dataset, name: str) -> list[float]:
    return [float(part) for part in text_in(dataset, name).split("\\") if part]


def number_in(dataset: pydicom.Dataset, name: str) -> float | None:
    return next(iter(numbers_in(dataset, name)), None)


@contextlib.contextmanager
def damage_named(file: Any) -> Iterator[None]:
    """Without the file's name, or pydicom's own words, which can quote the header: either can tell the patient."""
    try:
        yield
    except (Refusal, MemoryError, PermissionError, ImportError):
        raise
    except Exception as error:
        place = sum(each.name <= Path(file).name for each in Path(file).parent.iterdir())
        raise Refusal(
            f"A DICOM file, number {place} in its folder by name, is damaged or cut short ({type(error).__name__})."
        ) from None

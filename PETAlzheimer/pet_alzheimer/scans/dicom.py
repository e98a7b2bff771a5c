"""A folder with one PET series, a slice to a file."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom.errors import InvalidDicomError
from pydicom.valuerep import TM

from ..errors import Refusal
from ..space.grid import affine
from ..tracers import find_tracer
from .identity import KEYWORDS
from .scan import LPS_TO_RAS, SIMULATED_MARK, Acquisition, Scan, check_shape

Series = list[pydicom.FileDataset]


def read_dicom(folder: Path) -> Scan:
    series = _only_pet_series(folder)
    first = series[0]
    if int(first.get("NumberOfFrames") or 1) > 1:
        raise Refusal("The series is multi-frame DICOM, which is not read. Load it in Slicer or convert it to NIfTI.")
    acquisition = dicom_acquisition(series)
    check_shape((first.Columns, first.Rows, len(series)))
    series, voxel_to_lps = _stacked(series)
    voxels = np.empty((len(series), first.Rows, first.Columns), np.float32)
    for plane, image in zip(voxels, series, strict=True):
        plane[:] = _activity(image)
    return Scan(voxels.T, LPS_TO_RAS @ voxel_to_lps, acquisition)


def read_headers(files: Iterable[Path]) -> Iterator[pydicom.FileDataset]:
    """Of those that are DICOM. Pixels are read when they are asked for."""
    for file in files:
        with contextlib.suppress(InvalidDicomError):
            yield pydicom.dcmread(file, defer_size=4096)


def _only_pet_series(folder: Path) -> Series:
    found: dict[str, dict[str, pydicom.FileDataset]] = defaultdict(dict)
    other_modalities = set()
    for image in read_headers(sorted(path for path in folder.rglob("*") if path.is_file())):
        if image.get("Modality") == "PT":
            found[image.SeriesInstanceUID][image.SOPInstanceUID] = image  # A copied file counts once.
        elif image.get("Modality"):
            other_modalities.add(image.Modality)
    if not found:
        others = f", only {', '.join(sorted(other_modalities))}" if other_modalities else ""
        raise Refusal(f"The folder holds no DICOM PET series{others}.")
    candidates = [list(series.values()) for series in found.values()]
    candidates = [series for series in candidates if _is_corrected(series[0])] or candidates
    if len(candidates) > 1:
        names = "; ".join(f"{series[0].get('SeriesDescription', '?')} ({len(series)} images)" for series in candidates)
        raise Refusal(f"The folder holds {len(candidates)} PET series: {names}. Give a folder with just one.")
    return candidates[0]


def _is_corrected(image: pydicom.FileDataset) -> bool:
    """For attenuation. A series that lists no corrections at all gets the benefit of the doubt."""
    return "ATTN" in (image.get("CorrectedImage") or "ATTN")


def _stacked(series: Series) -> tuple[Series, np.ndarray]:
    """The slices in order along their normal, and the matrix from (column, row, slice) to LPS mm."""
    orientations = np.array([image.ImageOrientationPatient for image in series], float)
    if np.ptp(orientations, axis=0).max() > 1e-3:
        raise Refusal("The slices of the series are not parallel.")
    along_row, along_column = orientations[0].reshape(2, 3)
    positions = np.array([image.ImagePositionPatient for image in series], float)
    heights = positions @ np.cross(along_row, along_column)
    order = np.argsort(heights)
    gaps = np.diff(heights[order])
    if gaps.min() < 0.01:
        raise Refusal("Slice positions repeat, as in a dynamic scan. Average it over the tracer's late window first.")
    if gaps.max() > 1.2 * gaps.min():
        raise Refusal(f"Slices are missing: the gaps between them run from {gaps.min():.1f} to {gaps.max():.1f} mm.")
    row_spacing, column_spacing = map(float, series[0].PixelSpacing)
    step = (positions[order[-1]] - positions[order[0]]) / len(gaps)
    linear = np.column_stack([along_row * column_spacing, along_column * row_spacing, step])
    return [series[index] for index in order], affine(linear, positions[order[0]])


def _activity(image: pydicom.FileDataset) -> np.ndarray:
    """Each slice has a slope of its own."""
    syntax = image.file_meta.TransferSyntaxUID
    if syntax.is_compressed and syntax != pydicom.uid.RLELossless:
        import SimpleITK  # It brings the JPEG decoders that pydicom lacks, and applies the slope itself.

        return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(image.filename, SimpleITK.sitkFloat32, "GDCMImageIO"))[0]
    return image.pixel_array * float(image.get("RescaleSlope") or 1) + float(image.get("RescaleIntercept") or 0)


def dicom_acquisition(series: Series) -> Acquisition:
    first = series[0]
    if first.get("Modality") != "PT":
        raise Refusal(f"The series is {first.get('Modality')}, not PET.")
    if not _is_corrected(first):
        raise Refusal("The series is not corrected for attenuation. Choose the corrected one.")
    drug = (first.get("RadiopharmaceuticalInformationSequence") or [pydicom.Dataset()])[0]
    code = (drug.get("RadiopharmaceuticalCodeSequence") or [pydicom.Dataset()])[0]
    names = [name for name in (drug.get("Radiopharmaceutical"), code.get("CodeMeaning")) if name]
    age = re.fullmatch(r"(\d+)Y", first.get("PatientAge") or "")
    return Acquisition(
        tracer=next((name for name in names if find_tracer(name)), names[0] if names else None),
        minutes_after_injection=_minutes_after_injection(series, drug),
        age_years=int(age[1]) or None if age else None,
        simulated=first.get("ImageComments") == SIMULATED_MARK,
        identity={keyword: str(first.get(keyword)) for keyword in KEYWORDS if first.get(keyword)},
    )


def _minutes_after_injection(series: Series, drug: pydicom.Dataset) -> float | None:
    """From times of day alone, since de-identification shifts some dates and not others."""
    injection = drug.get("RadiopharmaceuticalStartTime") or (drug.get("RadiopharmaceuticalStartDateTime") or "")[8:14]
    starts = {image.get("AcquisitionTime") or image.get("SeriesTime") for image in series}
    if not injection or not all(starts):
        return None
    return min((_minute_of_day(start) - _minute_of_day(injection) + 60) % (24 * 60) - 60 for start in starts)


def _minute_of_day(text: str) -> float:
    time = TM(text.replace(":", ""))
    return 60 * time.hour + time.minute + time.second / 60

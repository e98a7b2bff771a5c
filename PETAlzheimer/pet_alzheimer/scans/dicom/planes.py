"""The slices of a series, alike whether each has a file of its own or all share one."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom.valuerep import TM

from ...errors import Refusal
from .pixels import pixels_of

Series = list[pydicom.FileDataset]

# Philips stores counts, and in these its factors to Bq/ml and to SUV.
_PHILIPS_FACTORS = (0x70531009, 0x70531000)


@dataclass(frozen=True, eq=False)
class Plane:
    position_mm: list[float]
    orientation: list[float]
    spacing_mm: list[float]  # between rows, then between columns
    slope: float
    intercept: float
    start_min: float | None  # the time of day
    duration_min: float | None
    reference_min: float | None  # from a moment that the series shares
    number: float  # rises with time at one position
    stored: Callable[[], np.ndarray]


def planes_of(series: Series) -> list[Plane]:
    planes = []
    for image in series:
        with damage_named(image.filename):
            planes += _enhanced(image) if "PerFrameFunctionalGroupsSequence" in image else [_classic(image)]
    return planes


def minute_of_day(time: str | None, date_time: str | None = None) -> float | None:
    text = str(time or "").replace(":", "") or str(date_time or "")[8:].partition("+")[0].partition("-")[0]
    return _minutes(text.strip()) if text.strip() else None


def minutes_between(earlier: float, later: float) -> float:
    """From times of day alone, since de-identification shifts some dates and not others."""
    return (later - earlier + 360) % (24 * 60) - 360


@contextlib.contextmanager
def damage_named(file: Any) -> Iterator[None]:
    """Without pydicom's own words, which can quote the header and so the patient."""
    try:
        yield
    except (Refusal, MemoryError, PermissionError, ImportError):
        raise
    except Exception as error:
        raise Refusal(f"The DICOM file {Path(file).name} is damaged or cut short ({type(error).__name__}).") from None


def _classic(image: pydicom.FileDataset) -> Plane:
    if int(image.get("NumberOfFrames") or 1) > 1:
        raise Refusal("The file has several frames, and does not say where each lies.")
    factors = (_numbers(image, tag) for tag in _PHILIPS_FACTORS if tag in image and image.get("Units") == "CNTS")
    factor = next((each[0] for each in factors if each and each[0] > 0), 1)
    return Plane(
        _numbers(image, "ImagePositionPatient"),
        _numbers(image, "ImageOrientationPatient"),
        _numbers(image, "PixelSpacing"),
        factor * (_number(image, "RescaleSlope") or 1),
        factor * (_number(image, "RescaleIntercept") or 0),
        minute_of_day(image.get("AcquisitionTime") or image.get("SeriesTime")),
        _in_minutes(_number(image, "ActualFrameDuration")),
        _in_minutes(_number(image, "FrameReferenceTime")),
        _number(image, "InstanceNumber") or 0,
        partial(_read, image.filename, pixels_of(image), 0),
    )


def _enhanced(image: pydicom.FileDataset) -> list[Plane]:
    frames, shared = image.PerFrameFunctionalGroupsSequence, (image.get("SharedFunctionalGroupsSequence") or [{}])[0]
    if len(frames) != int(image.NumberOfFrames):
        raise ValueError("frames are missing")
    planes, pixels = [], pixels_of(image)
    for index, frame in enumerate(frames):

        def group(name: str, frame: pydicom.Dataset = frame) -> pydicom.Dataset:
            return (frame.get(name) or shared.get(name) or [pydicom.Dataset()])[0]

        scaling, content = group("PixelValueTransformationSequence"), group("FrameContentSequence")
        # A series that was converted from classic files keeps their times there.
        converted = group("UnassignedPerFrameConvertedAttributesSequence")
        planes.append(
            Plane(
                _numbers(group("PlanePositionSequence"), "ImagePositionPatient"),
                _numbers(group("PlaneOrientationSequence"), "ImageOrientationPatient"),
                _numbers(group("PixelMeasuresSequence"), "PixelSpacing"),
                _number(scaling, "RescaleSlope") or 1,
                _number(scaling, "RescaleIntercept") or 0,
                minute_of_day(
                    converted.get("AcquisitionTime"),
                    content.get("FrameAcquisitionDateTime") or image.get("AcquisitionDateTime"),
                ),
                _in_minutes(content.get("FrameAcquisitionDuration")),
                None,
                content.get("TemporalPositionIndex") or index,
                partial(_read, image.filename, pixels, index),
            )
        )
    return planes


def _read(file: Any, pixels: Callable[[int], np.ndarray], index: int) -> np.ndarray:
    with damage_named(file):
        return pixels(index)


def _numbers(dataset: pydicom.Dataset, key: str | int) -> list[float]:
    """Of an element that is decimal text. Straight from its bytes, which is ten times as quick as pydicom's way."""
    element = dataset.get_item(key)
    value = None if element is None else element.value
    if isinstance(value, bytes):
        return [float(part) for part in value.strip(b"\0 ").split(b"\\") if part]
    return [] if value in (None, "") else np.ravel(value).astype(float).tolist()


def _number(dataset: pydicom.Dataset, key: str) -> float | None:
    return next(iter(_numbers(dataset, key)), None)


def _in_minutes(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 60_000


@cache
def _minutes(text: str) -> float:
    time = TM(text)
    return 60 * time.hour + time.minute + time.second / 60

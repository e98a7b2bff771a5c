"""The slices of a series, alike whether each has a file of its own or all share one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pydicom
from pydicom.valuerep import TM

from ...runtime.errors import Refusal
from .headers import PHILIPS_FACTORS, damage_named, number_in, numbers_in, text_in
from .pixels import pixels_of

Series = list[pydicom.FileDataset]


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


def _classic(image: pydicom.FileDataset) -> Plane:
    if (number_in(image, "NumberOfFrames") or 1) > 1:
        raise Refusal("The file has several frames, and does not say where each lies.")
    factors = [number_in(image, tag) for tag in PHILIPS_FACTORS] if text_in(image, "Units") == "CNTS" else []
    factor = next(filter(None, factors), 1)
    return Plane(
        numbers_in(image, "ImagePositionPatient"),
        numbers_in(image, "ImageOrientationPatient"),
        numbers_in(image, "PixelSpacing"),
        factor * (number_in(image, "RescaleSlope") or 1),
        factor * (number_in(image, "RescaleIntercept") or 0),
        minute_of_day(text_in(image, "AcquisitionTime") or text_in(image, "SeriesTime")),
        _in_minutes(number_in(image, "ActualFrameDuration")),
        _in_minutes(number_in(image, "FrameReferenceTime")),
        number_in(image, "InstanceNumber") or 0,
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
                numbers_in(group("PlanePositionSequence"), "ImagePositionPatient"),
                numbers_in(group("PlaneOrientationSequence"), "ImageOrientationPatient"),
                numbers_in(group("PixelMeasuresSequence"), "PixelSpacing"),
                number_in(scaling, "RescaleSlope") or 1,
                number_in(scaling, "RescaleIntercept") or 0,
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


def _in_minutes(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 60_000


@cache
def _minutes(text: str) -> float:
    time = TM(text)
    return 60 * time.hour + time.minute + time.second / 60

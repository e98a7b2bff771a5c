"""The slices of a series, alike whether each has a file of its own or all share one."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pydicom

from ...runtime.errors import Refusal
from .headers import PHILIPS_FACTORS, damage_named, first_item, number_in, numbers_in, text_in
from .pixels import pixels_of

Series = list[pydicom.FileDataset]
type Scale = tuple[float, float]  # slope and intercept

_GROUPS = (
    *("PlanePositionSequence", "PlaneOrientationSequence", "PixelMeasuresSequence", "PixelValueTransformationSequence"),
    # A series that was converted from classic files keeps its times and units in these.
    *("UnassignedPerFrameConvertedAttributesSequence", "UnassignedSharedConvertedAttributesSequence"),
)
_MAPPING = "RealWorldValueMappingSequence"


@dataclass(frozen=True, eq=False)
class Plane:
    position_mm: list[float]
    orientation: list[float]
    spacing_mm: list[float]  # between rows, then between columns
    scale: Scale
    real_world_scale: Scale | None
    time: str  # of its start, as DICOM writes it
    date_time: str
    duration_min: float | None
    reference_min: float | None  # from the series' time
    number: float  # rises with time at one position
    stored: Callable[[], np.ndarray]


def planes_of(series: Series) -> list[Plane]:
    planes = []
    for image in series:
        with damage_named(image.filename):
            planes += _enhanced(image) if "PerFrameFunctionalGroupsSequence" in image else [_classic(image)]
    # Either scale starts from the stored values. One mapping for all slices cannot stand in for their own slopes.
    mappings = {plane.real_world_scale for plane in planes}
    if mappings == {None} or (len(mappings) == 1 and len({plane.scale for plane in planes}) > 1):
        return planes
    if None in mappings and len({plane.scale for plane in planes}) == 1:
        raise Refusal("Only some slices of the series have a real world value mapping, so they have no common scale.")
    return planes if None in mappings else [dataclasses.replace(each, scale=each.real_world_scale) for each in planes]  # type: ignore[arg-type]


def _classic(image: pydicom.FileDataset) -> Plane:
    if (number_in(image, "NumberOfFrames") or 1) > 1:
        raise Refusal("The file has several frames, and does not say where each lies.")
    stored = partial(_read, image.filename, pixels_of(image), 0)
    return _plane([image], image.get(_MAPPING), number_in(image, "InstanceNumber") or 0, stored)


def _enhanced(image: pydicom.FileDataset) -> list[Plane]:
    frames, shared = image.PerFrameFunctionalGroupsSequence, first_item(image, "SharedFunctionalGroupsSequence")
    if len(frames) != int(image.NumberOfFrames):
        raise ValueError("frames are missing")
    planes, pixels = [], pixels_of(image)
    for index, frame in enumerate(frames):
        groups = [owner.get(name)[0] for name in _GROUPS for owner in (frame, shared) if owner.get(name)]
        content = first_item(frame, "FrameContentSequence")
        plane = _plane(
            [*groups, image],
            frame.get(_MAPPING) or shared.get(_MAPPING),
            content.get("TemporalPositionIndex") or index,
            partial(_read, image.filename, pixels, index),
        )
        if start := content.get("FrameAcquisitionDateTime"):
            # The whole file's AcquisitionTime would hide it, but a converted slice's own is the original.
            is_converted = any("AcquisitionTime" in group for group in groups)
            plane = dataclasses.replace(plane, time=plane.time if is_converted else "", date_time=str(start))
        duration_min = plane.duration_min or _in_minutes(content.get("FrameAcquisitionDuration"))
        planes.append(dataclasses.replace(plane, duration_min=duration_min))
    return planes


def _plane(
    holders: Sequence[pydicom.Dataset],
    mappings: Sequence[pydicom.Dataset] | None,
    number: float,
    stored: Callable[[], np.ndarray],
) -> Plane:
    """Each element is taken from the first of `holders` that has it."""

    def first[Value](value_in: Callable[[pydicom.Dataset, str], Value], name: str) -> Value:
        for holder in holders:
            if (value := value_in(holder, name)) or value == 0:
                break
        return value

    factors = [first(number_in, tag) for tag in PHILIPS_FACTORS] if first(text_in, "Units") == "CNTS" else []
    factor = next(filter(None, factors), 1)
    return Plane(
        first(numbers_in, "ImagePositionPatient"),
        first(numbers_in, "ImageOrientationPatient"),
        first(numbers_in, "PixelSpacing"),
        (factor * (first(number_in, "RescaleSlope") or 1), factor * (first(number_in, "RescaleIntercept") or 0)),
        _real_world_scale(mappings) if mappings else None,
        first(text_in, "AcquisitionTime"),
        first(text_in, "AcquisitionDateTime"),
        _in_minutes(first(number_in, "ActualFrameDuration")),
        _in_minutes(first(number_in, "FrameReferenceTime")),
        number,
        stored,
    )


def _real_world_scale(mappings: Sequence[pydicom.Dataset]) -> Scale:
    """To Bq/ml, where there is a choice, so that every slice has the same unit."""
    mapping = max(
        mappings, key=lambda each: first_item(each, "MeasurementUnitsCodeSequence").get("CodeValue") == "Bq/ml"
    )
    if mapping.get("RealWorldValueSlope") is None:
        raise Refusal("The series maps its values to activity by a look-up table, which is not read.")
    return float(mapping.RealWorldValueSlope), float(mapping.get("RealWorldValueIntercept") or 0)


def _read(file: Any, pixels: Callable[[int], np.ndarray], index: int) -> np.ndarray:
    with damage_named(file):
        return pixels(index)


def _in_minutes(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 60_000

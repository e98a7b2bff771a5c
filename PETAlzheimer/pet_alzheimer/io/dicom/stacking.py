"""From slices to volumes: in order of place and time, each with its own slope, and corrected for decay."""

import math

import numpy as np
import pydicom

from ...runtime.errors import Refusal
from ...space.grid import affine
from ..scan import DECAY_NOTE, LPS_TO_RAS, Frames, check_shape
from ..statements import Statements
from .acquisition import dicom_acquisition, dicom_statements, drug_of, kinds_of
from .planes import Plane
from .times import Clock

_SAME_PLACE_MM = 0.01


def stacked(planes: list[Plane], header: pydicom.Dataset) -> Frames:
    by_place, voxel_to_lps = _by_place(planes)
    shape = (header.Columns, header.Rows, len(by_place))
    check_shape((*shape, len(by_place[0])))
    acquisition, clock = dicom_acquisition(header), Clock(planes, header)
    starts = clock.starts_min
    for same_place in by_place:
        same_place.sort(key=lambda plane: (starts[plane], plane.number))
    frames = list(zip(*by_place, strict=True))
    decay = _decay_factors(planes, starts, header)
    if any(len({decay[plane] for plane in frame}) > 1 for frame in frames):
        acquisition = acquisition.noting(DECAY_NOTE)

    def read(frame: int) -> np.ndarray:
        voxels = np.empty(shape[::-1], np.float32)
        for target, plane in zip(voxels, frames[frame], strict=True):
            if (stored := plane.stored()).shape != target.shape:
                raise Refusal("The slices of the series differ in size.")
            slope, intercept = plane.scale
            np.multiply(stored, np.float32(slope * decay[plane]), out=target, casting="same_kind")
            if intercept:
                target += intercept * decay[plane]
        return voxels.T

    timing = clock.timing(frames, is_gated="GATED" in kinds_of(header))
    statements = dicom_statements(header) + Statements(timings=(timing,))
    return Frames(len(frames), read, LPS_TO_RAS @ voxel_to_lps, acquisition, statements=statements)


def _by_place(planes: list[Plane]) -> tuple[list[list[Plane]], np.ndarray]:
    """The slices at each place along their normal, and the matrix from (column, row, place) to LPS mm."""
    if {(len(each.position_mm), len(each.orientation), len(each.spacing_mm)) for each in planes} != {(3, 6, 2)}:
        raise Refusal("The series is damaged: some slices do not say where they lie.")
    layouts = np.array([[*plane.orientation, *plane.spacing_mm] for plane in planes])
    if not np.ptp(layouts, axis=0).max() < 1e-3:
        raise Refusal("The slices of the series are not parallel, or differ in the size of their pixels.")
    along_row, along_column, (row_spacing, column_spacing) = np.split(layouts[0], [3, 6])
    positions = np.array([plane.position_mm for plane in planes])
    heights = positions @ np.cross(along_row, along_column)
    order = np.argsort(heights)
    places = np.split(order, np.flatnonzero(np.diff(heights[order]) > _SAME_PLACE_MM) + 1)
    if len(places) < 2:
        raise Refusal("The series has a single slice. Give a folder with all of them.")
    firsts = [place[0] for place in places]
    gaps = np.diff(heights[firsts])
    if gaps.max() > 1.2 * gaps.min():
        raise Refusal(f"Slices are missing: the gaps between them run from {gaps.min():.1f} to {gaps.max():.1f} mm.")
    if len(counts := {len(place) for place in places}) > 1:
        raise Refusal(f"Slices are missing or repeated: a place has from {min(counts)} to {max(counts)} of them.")
    step = (positions[firsts[-1]] - positions[firsts[0]]) / len(gaps)
    if np.abs(positions[firsts] - positions[firsts[0]] - np.outer(range(len(firsts)), step)).max() > gaps.min():
        raise Refusal("The slices of the series do not lie in one even stack.")
    linear = np.column_stack([along_row * column_spacing, along_column * row_spacing, step])
    return [[planes[index] for index in place] for place in places], affine(linear, positions[firsts[0]])


def _decay_factors(planes: list[Plane], starts: dict[Plane, float], header: pydicom.Dataset) -> dict[Plane, float]:
    """To the start of the scan, from the mean activity over each slice's own time."""
    is_corrected = header.get("DecayCorrection") != "NONE" and header.get("DecayCorrected") != "NO"
    if is_corrected or not any(starts.values()):
        return dict.fromkeys(planes, 1.0)
    if not (half_life_s := float(drug_of(header).get("RadionuclideHalfLife") or 0)) > 0:
        raise Refusal("The slices were taken at different times, with no decay correction and no half-life to make it.")
    rate = math.log(2) / (half_life_s / 60)

    def factor(plane: Plane) -> float:
        spent = rate * (plane.duration_min or 0)
        return math.exp(rate * starts[plane]) * (spent / -math.expm1(-spent) if spent else 1)

    return {plane: factor(plane) for plane in planes}

"""A PET volume in memory."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ..runtime.errors import Refusal
from ..space.grid import Grid, Shape
from .identity import Identity
from .statements import Statements

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
SIMULATED_MARK = "Simulated by PETAlzheimer; not a person"
DECAY_NOTE = "The slices were taken at different times and not corrected for decay. That was done here."
MAX_VOXELS = 512 * 512 * 1024
MAX_FRAMES = 200
MAX_VOXELS_IN_ALL_FRAMES = 8 * MAX_VOXELS


@dataclass(frozen=True)
class Acquisition:
    """What a file says about how its scan was made."""

    tracer: str | None = None  # as the file spells it
    minutes_after_injection: float | None = None  # at the start of the scan
    age_years: float | None = None
    fwhm_mm: float | None = None
    simulated: bool = False
    notes: Sequence[str] = ()  # what was done to the file's values, for the reader of a result
    identity: Identity = field(default_factory=dict, repr=False)
    duration_min: float | None = None  # from the start of the scan to its end
    tracer_origin: str | None = None  # such as "the sidecar's TracerName"
    tracer_is_hinted: bool = False  # whether only a description or the like names it
    time_origin: str | None = None
    time_note: str | None = None  # which stated times were not believed, and why

    @property
    def end_minutes_after_injection(self) -> float | None:
        start, duration = self.minutes_after_injection, self.duration_min
        return None if start is None or duration is None else start + duration

    def noting(self, *notes: str) -> Self:
        return dataclasses.replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True, eq=False)
class Scan:
    voxels: np.ndarray  # [i, j, k]
    voxel_to_ras: np.ndarray
    acquisition: Acquisition = field(default_factory=Acquisition)

    def __post_init__(self) -> None:
        if self.voxels.ndim != 3 or self.voxels.dtype.kind not in "fiub":
            raise Refusal(
                f"Expected a 3D volume of real numbers, got shape {self.voxels.shape} of {self.voxels.dtype}."
            )
        check_shape(self.voxels.shape)
        if not np.isfinite(self.voxel_to_ras).all() or np.linalg.matrix_rank(self.voxel_to_ras) < 4:
            raise Refusal("The header's geometry is broken: it gives the voxels no size or no direction.")

    @property
    def grid(self) -> Grid:
        return Grid(self.voxels.shape, self.voxel_to_ras)


@dataclass(frozen=True, eq=False)
class Frames:
    """A file's volumes, one for a static scan. Each is read only when it is asked for."""

    count: int
    read: Callable[[int], np.ndarray]
    voxel_to_ras: np.ndarray
    acquisition: Acquisition = field(default_factory=Acquisition)
    unoriented: str | None = None  # why `voxel_to_ras` gives no more than the size of a voxel
    statements: Statements = field(default_factory=Statements)  # the header's, which `facts.weighed` settles
    starts_min: np.ndarray | None = None  # from the start of the earliest; known along with the durations, or neither
    durations_min: np.ndarray | None = None
    verify: Callable[[], object] = lambda: None  # after reading: the checksum that the library passes over


def check_shape(shape: Shape) -> None:
    """Readers call this with the header's shape, before they allocate anything. Any further axes are frames."""
    size, frames = " x ".join(map(str, shape)), math.prod(map(int, shape[3:]))
    if len(shape) < 3 or min(shape) < 1 or min(shape[:3]) < 2:
        raise Refusal(f"Expected a 3D volume, got an image of {size} voxels.")
    if (voxels := math.prod(map(int, shape[:3]))) > MAX_VOXELS:
        raise Refusal(f"The image has {size} voxels; the limit is {MAX_VOXELS:,} in a frame. Crop it to the head.")
    if frames > MAX_FRAMES:
        raise Refusal(f"The image has {frames} frames; the limit is {MAX_FRAMES}.")
    if voxels * frames > MAX_VOXELS_IN_ALL_FRAMES:
        raise Refusal(f"The image has {size} voxels; the limit is {MAX_VOXELS_IN_ALL_FRAMES:,} in all frames.")

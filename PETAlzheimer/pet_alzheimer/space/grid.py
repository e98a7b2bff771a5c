"""Voxel grids, and the poses that relate them."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

Shape = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Grid:
    """Where the voxels of an array indexed [i, j, k] lie, in RAS millimetres."""

    shape: Shape
    voxel_to_ras: np.ndarray

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Grid)
            and self.shape == other.shape
            and np.array_equal(self.voxel_to_ras, other.voxel_to_ras)
        )

    def __hash__(self) -> int:
        return hash(self.shape)

    @classmethod
    def centred(cls, shape: Shape, spacing_mm: float | np.ndarray, centre_mm: tuple[float, ...]) -> Self:
        linear = np.diag(np.ones(3) * spacing_mm)
        return cls(shape, affine(linear, centre_mm - linear @ (np.array(shape) - 1) / 2))

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.voxel_to_ras[:3, :3], axis=0)

    @property
    def corners_mm(self) -> np.ndarray:
        return transform(self.voxel_to_ras, np.array(list(itertools.product(*[(0, n - 1) for n in self.shape]))))

    def positions_mm(self, axis: int) -> np.ndarray:
        """Of the voxels along one axis, in a grid that is not turned."""
        return self.voxel_to_ras[axis, 3] + self.voxel_to_ras[axis, axis] * np.arange(self.shape[axis])

    def position_mm(self, flat_index: int | np.ndarray) -> np.ndarray:
        return transform(self.voxel_to_ras, np.stack(np.unravel_index(flat_index, self.shape), -1))

    def moved(self, pose: np.ndarray) -> "Grid":
        return Grid(self.shape, pose @ self.voxel_to_ras)

    def cropped(self, box: tuple[slice, ...]) -> "Grid":
        shape = tuple(part.stop - part.start for part in box)
        return Grid(shape, self.voxel_to_ras @ affine(np.eye(3), np.array([part.start for part in box])))

    def with_shape(self, shape: Shape) -> "Grid":
        """The same field of view, cut into another number of voxels."""
        step = np.array(self.shape) / shape
        return Grid(shape, self.voxel_to_ras @ affine(np.diag(step), (step - 1) / 2))

    def box_around(self, points_mm: np.ndarray) -> tuple[slice, ...]:
        """The index ranges that hold the points, as far as the grid reaches."""
        indices = transform(np.linalg.inv(self.voxel_to_ras), points_mm)
        low = np.clip(np.floor(indices.min(0)), 0, self.shape).astype(int)
        high = np.clip(np.ceil(indices.max(0)) + 1, 0, self.shape).astype(int)
        return tuple(map(slice, low.tolist(), high.tolist()))


def affine(linear: np.ndarray, shift_mm: np.ndarray | float = 0.0) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3] = linear
    matrix[:3, 3] = shift_mm
    return matrix


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Applies a 4 x 4 matrix to points (..., 3)."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def rotation(pitch_deg: float = 0.0, roll_deg: float = 0.0, yaw_deg: float = 0.0) -> np.ndarray:
    """3 x 3: a turn about the left-right axis, then about the front-back axis, then about the vertical."""
    matrix = np.eye(3)
    for axis, angle in enumerate(np.radians([pitch_deg, roll_deg, yaw_deg])):
        plane = [(axis + 1) % 3, (axis + 2) % 3]
        turn = np.eye(3)
        turn[np.ix_(plane, plane)] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        matrix = turn @ matrix
    return matrix

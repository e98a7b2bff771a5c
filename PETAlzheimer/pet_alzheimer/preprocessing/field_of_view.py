"""Where the scanner's field of view ended, in a scan that was resliced onto a larger grid.

What lies beyond may be zero, noise or a constant, and the edge may have been smoothed, so no value marks it. Its shape
does: the signal ends along a plane, which neither a brain's surface nor a lesion's does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import BRAIN_CENTRE_MM, MNI_GRID, load_atlas
from ..space.grid import Grid, affine, transform
from ..space.sampling import blur, ras_to_unit, resample, sample
from .working_copy import WorkingCopy, towards_ras

_COARSE = Grid((49, 58, 47), MNI_GRID.voxel_to_ras @ affine(2 * np.eye(3)))
# As shares of the brain's median. Clipped at the first, an edge has one height whatever tissue it runs through.
_FULL_SIGNAL, _SOME_SIGNAL = 0.6, 0.45
_SAME_DIRECTION, _SAME_FACE = np.cos(np.radians([8, 30])).tolist()
_MOST_FACES, _FEWEST_VOTES_MM2 = 6, 300
# The least area in mm² of a face that reaches so many mm into the template. The brain's own sides have up to 1,500,
# and lie outside it. A large cut can look shallow, because the template has shrunk to fit what is left.
_LEAST_AREAS_AND_DEPTHS = ((1000, 4), (1800, -3))
_WIDE_FACE_MM = 12
_HEAD_RADIUS_MM = 130
_DARKENED_SIGMAS = 1.25  # this far inside a blurred edge, 90% of the signal is left
_RIM_MM = 2  # `on_template` leaves out this much of any edge


@dataclass(frozen=True, eq=False)
class Cut:
    """A plane beyond which the scan shows nothing, or has been darkened by that. In the scan's RAS mm."""

    point_mm: np.ndarray
    outward: np.ndarray

    def is_beyond(self, grid: Grid) -> np.ndarray:
        *steps_mm, first_mm = np.append(self.outward, -self.outward @ self.point_mm) @ grid.voxel_to_ras
        i, j, k = np.ix_(*(step * np.arange(count) for step, count in zip(steps_mm, grid.shape, strict=True)))
        return i + j + first_mm > -k


def find_cuts(scan: WorkingCopy, uptake: np.ndarray, template_to_scan: np.ndarray) -> list[Cut]:
    """`uptake` is the scan on `MNI_GRID`, by a first fit. Empty if the brain is cut by the file's own edges at most."""
    near, tissue, _ = _atlas_points()
    coarse = to_array(blur(to_tensor(uptake), MNI_GRID, 7, _COARSE)) / scan.unit
    background = max(0, float(np.percentile(to_array(scan.volume[::5, ::5, ::5]), 5)))
    if not (brain := float(np.median(coarse[near][tissue]))) > background:
        return []
    cuts, is_hidden = [], False
    for points_mm, normal in _flat_faces((coarse - background) / (brain - background)):
        outward = normal @ np.linalg.inv(template_to_scan[:3, :3])
        outward /= np.linalg.norm(outward)
        edge_mm, sigma_mm = _edge(scan, transform(template_to_scan, points_mm), outward)
        cuts.append(Cut(edge_mm - (_DARKENED_SIGMAS * sigma_mm - _RIM_MM) * outward, outward))
        voxel = transform(np.linalg.inv(scan.grid.voxel_to_ras), edge_mm + outward)
        is_hidden |= bool(((voxel > 0) & (voxel < np.array(scan.grid.shape) - 1)).all())
    return cuts if is_hidden else []


def cropped_at(cuts: Sequence[Cut], scan: WorkingCopy, template_to_scan: np.ndarray) -> WorkingCopy:
    """The head on a grid that ends at the cuts, as the scanner's did, so that a fit leaves out what lies beyond."""
    to_axes = _axes_across(cuts, scan.grid)
    centre_mm = to_axes @ transform(template_to_scan, np.array(BRAIN_CENTRE_MM))
    low_mm, high_mm = centre_mm - _HEAD_RADIUS_MM, centre_mm + _HEAD_RADIUS_MM
    for cut in cuts:
        along = to_axes @ cut.outward
        axis = np.abs(along).argmax()
        (high_mm if along[axis] > 0 else low_mm)[axis] = to_axes[axis] @ (cut.point_mm - _RIM_MM * cut.outward)
    shape = np.maximum(2, (high_mm - low_mm) // 2).astype(int)
    box = Grid.centred(tuple(shape.tolist()), 2, tuple((low_mm + high_mm) / 2))
    grid = box.moved(affine(np.linalg.inv(to_axes)))
    return WorkingCopy(*towards_ras(resample(scan.volume, scan.grid, grid), grid), scan.unit)


def _axes_across(cuts: Sequence[Cut], grid: Grid) -> np.ndarray:
    """Three rows: the cuts' normals, once for two that face each other; then the grid's axes, squared up to those."""
    axes: list[np.ndarray] = []
    for number, direction in enumerate([*(cut.outward for cut in cuts), *grid.voxel_to_ras[:3, :3].T, *np.eye(3)]):
        taken = np.reshape(axes, (-1, 3))
        across = (direction - np.linalg.pinv(taken) @ taken @ direction) / np.linalg.norm(direction)
        if np.linalg.norm(across) > 0.5:
            axes.append(direction if number < len(cuts) else across / np.linalg.norm(across))
    return np.array(axes)


def _flat_faces(signal: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The points and outward normal of each, on the template. A Hough transform: each edge votes for its direction."""
    near, tissue, places_mm = _atlas_points()
    slopes = np.gradient(signal.clip(0, _FULL_SIGNAL) / _FULL_SIGNAL, *_COARSE.spacing_mm.tolist())
    falls = -np.stack([slope[near] for slope in slopes], 1)
    steepness = np.linalg.norm(falls, axis=1)
    is_edge, is_lit = steepness > 0.02, signal[near] > _SOME_SIGNAL
    normals, edges_mm = falls[is_edge] / steepness[is_edge, None], places_mm[is_edge]
    areas_mm2 = steepness[is_edge] * float(_COARSE.spacing_mm.prod())

    directions = _directions()
    votes = 5 * areas_mm2[::5] @ (normals[::5] @ directions.T > _SAME_DIRECTION)
    for _ in range(_MOST_FACES):
        if votes.max() < _FEWEST_VOTES_MM2:
            return
        normal = directions[votes.argmax()]
        votes[directions @ normal > _SAME_FACE] = 0
        for _ in range(3):
            parallel = normals @ normal > _SAME_DIRECTION
            normal = areas_mm2[parallel] @ normals[parallel]
            normal /= np.linalg.norm(normal)
        points_mm, weights = edges_mm[parallel], areas_mm2[parallel]
        height_mm = np.quantile(points_mm @ normal, 0.5, weights=weights, method="inverted_cdf")
        on_face = np.abs(points_mm @ normal - height_mm) < 7
        beyond_mm = places_mm @ normal - float(height_mm)
        area_mm2, depth_mm = weights[on_face].sum(), beyond_mm[tissue].max()
        is_large = any(area_mm2 > area and depth_mm > depth for area, depth in _LEAST_AREAS_AND_DEPTHS)
        if is_large and is_lit[beyond_mm > 6].sum() <= 0.05 * (beyond_mm > 6).sum():
            yield points_mm[on_face], _levelled(normal, points_mm[on_face], weights[on_face])


def _levelled(normal: np.ndarray, points_mm: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The anatomy tilts each slope a little. Where a face is wide, the lie of its points tells the normal better."""
    spread = np.cov(points_mm.T, aweights=weights) + _WIDE_FACE_MM**2 * (np.eye(3) - np.outer(normal, normal))
    flattest = np.linalg.eigh(spread).eigenvectors[:, 0]
    return flattest * np.sign(flattest @ normal)


def _edge(scan: WorkingCopy, face_mm: np.ndarray, outward: np.ndarray) -> tuple[np.ndarray, float]:
    """The middle of the face, where the signal falls fastest; and the sigma in mm of the blur across it."""
    centre_mm, steps_mm = face_mm.mean(0), np.arange(-10, 17)
    flat_mm = face_mm - ((face_mm - centre_mm) @ outward)[:, None] * outward
    points = transform(ras_to_unit(scan.grid), flat_mm + steps_mm[:, None, None] * outward)
    profile = to_array(sample(scan.volume[None], to_tensor(points, scan.volume.device))[0].mean(1))
    falls = -np.gradient(profile)
    steepest = falls.argmax()
    # A step that a Gaussian has blurred falls by its outer half in 1.25 sigma at its steepest.
    sigma_mm = (profile[steepest] - profile[-1]) / max(falls[steepest], 1e-9) / 1.25
    return centre_mm + steps_mm[steepest] * outward, float(np.clip(sigma_mm, 1, 7))


@cache
def _atlas_points() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which voxels of the coarse grid are in or near the brain; and of those, which are tissue, and where they are."""
    atlas, coarse = load_atlas(), np.s_[::2, ::2, ::2]
    near = atlas.outside_brain_mm[coarse] < 10
    tissue = (atlas.grey[coarse] + atlas.white[coarse])[near] > 0.6
    return near, tissue, _COARSE.position_mm(np.flatnonzero(near)).astype(np.float32)


@cache
def _directions(count: int = 400) -> np.ndarray:
    """Unit vectors about 10 degrees apart: a Fibonacci lattice."""
    heights = np.linspace(1, -1, count)
    angles, radii = np.arange(count) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - heights**2)
    return np.stack([radii * np.cos(angles), radii * np.sin(angles), heights], 1).astype(np.float32)

import numpy as np
import pytest
import torch
from scipy import ndimage

from pet_alzheimer.runtime.tensors import to_array, to_tensor
from pet_alzheimer.space.grid import Grid, affine, rotation
from pet_alzheimer.space.sampling import FWHM_PER_SIGMA, blur, resample


@pytest.mark.parametrize("seed", range(8))
def test_resampling_between_any_two_grids_matches_scipy(seed):
    random = np.random.default_rng(seed)

    def any_grid():
        grid = Grid.centred(
            tuple(random.integers(9, 20, 3).tolist()), random.uniform(1, 3, 3) * random.choice([-1, 1], 3), (0, 0, 0)
        )
        return grid.moved(affine(rotation(*random.uniform(-180, 180, 3)), random.normal(0, 3, 3)))

    source, target = any_grid(), any_grid()
    volume = random.random(source.shape)
    to_source = np.linalg.inv(source.voxel_to_ras) @ target.voxel_to_ras
    expected = ndimage.affine_transform(volume, to_source, output_shape=target.shape, order=1, mode="grid-constant")
    np.testing.assert_allclose(to_array(resample(to_tensor(volume), source, target)), expected, atol=1e-4)


def test_blur_is_in_millimetres_along_every_axis():
    grid = Grid.centred((41, 31, 21), np.array([1.0, 2.0, 3.0]), (0, 0, 0))
    point = np.zeros(grid.shape)
    point[20, 15, 10] = 1
    expected = ndimage.gaussian_filter(point, 8 / FWHM_PER_SIGMA / grid.spacing_mm)
    np.testing.assert_allclose(to_array(blur(to_tensor(point), grid, 8)), expected, atol=1e-5)


def test_blur_onto_other_voxels_keeps_positions_and_the_edges_brightness():
    grid = Grid.centred((40, 6, 6), 1.0, (5, 0, 0))
    coarse = grid.with_shape((13, 3, 2))
    ramp = to_tensor(grid.positions_mm(0))[:, None, None].expand(grid.shape)
    np.testing.assert_allclose(
        to_array(blur(ramp, grid, 3, coarse))[2:-2, 0, 0], coarse.positions_mm(0)[2:-2], atol=1e-3
    )
    assert torch.allclose(blur(torch.ones(grid.shape), grid, 12, coarse), torch.ones(()))

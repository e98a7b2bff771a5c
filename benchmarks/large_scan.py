"""Writes a scan again on 1 mm voxels: `python benchmarks/large_scan.py SCAN OUT PLANES`."""

import sys
from pathlib import Path

import numpy as np

from pet_alzheimer.io.nifti_writer import write_nifti
from pet_alzheimer.io.scan import SIMULATED_MARK
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.runtime.tensors import to_array, to_tensor
from pet_alzheimer.space.grid import Grid
from pet_alzheimer.space.sampling import resample

if __name__ == "__main__":
    scan, planes = read_scan(sys.argv[1]), int(sys.argv[3])
    centre_mm = scan.grid.corners_mm.mean(0) - [0, 0, (planes - 220) / 2]
    grid = Grid.centred((400, 400, planes), 1.0, tuple(centre_mm))
    voxels = to_array(resample(to_tensor(scan.voxels), scan.grid, grid))
    write_nifti(Path(sys.argv[2]), voxels.round().astype(np.int16), grid, SIMULATED_MARK)

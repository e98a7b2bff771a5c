"""Measures the regional FDG baselines that the simulator draws from, in two published mean images.

python -m pet_alzheimer_train.bundle.baselines normal_mean_cnpet.nii.gz mean_magia.nii.gz
"""

import csv
import sys
from pathlib import Path

import numpy as np

from pet_alzheimer.preprocessing.registration import register
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.preprocessing.working_copy import working_copy
from pet_alzheimer.runtime.tensors import CPU, to_array, to_tensor
from pet_alzheimer.simulate.fdg import BASELINES_FILE, OTHER_TISSUES
from pet_alzheimer.space.atlas import MNI_GRID, load_atlas
from pet_alzheimer.space.regions import PARCELS
from pet_alzheimer.space.sampling import blur, resample

# Pulls a parcel too small to be measured through the blur towards the mean of all grey matter.
SHRINKAGE = 10.0


def measure(path: Path) -> np.ndarray:
    """The uptake of each parcel's grey matter and of the other tissues, before blurring, over that of all grey."""
    atlas = load_atlas()
    scan = working_copy(read_scan(path), CPU)
    registered = to_array(resample(scan.volume, scan.grid, MNI_GRID.moved(register(scan).template_to_scan)))
    scored = (atlas.outside_brain_mm < 14) & (registered > 0)
    others = {
        "cerebral white": atlas.white * ~atlas.near("cerebellum", "brainstem"),
        "cerebellar white": atlas.white * atlas.near("cerebellum"),
        "brainstem white": atlas.white * atlas.near("brainstem"),
    }
    greys = [atlas.grey * (atlas.parcels // 2 == index) for index in range(len(PARCELS))]
    outside = [atlas.soft_tissue, atlas.head - atlas.grey - atlas.white]
    maps = to_tensor(np.stack([*greys, *(others[name] for name in OTHER_TISSUES), atlas.grey, *outside]))
    measured = len(PARCELS) + len(OTHER_TISSUES)

    def fitted(fwhm_mm: float) -> tuple[float, np.ndarray]:
        design = to_array(blur(maps, MNI_GRID, fwhm_mm))[:, scored].astype(float)
        penalty = SHRINKAGE * np.diag(np.arange(len(maps)) < len(PARCELS))
        uptake = np.linalg.solve(design @ design.T + penalty, design @ registered[scored])
        uptake_of_grey = uptake[measured]
        relative = uptake[:measured] / uptake_of_grey + (np.arange(measured) < len(PARCELS))
        return float(np.mean((uptake @ design - registered[scored]) ** 2)), relative

    return min((fitted(fwhm_mm) for fwhm_mm in range(6, 19)), key=lambda fit: fit[0])[1]


def main(paths: list[Path]) -> None:
    columns = np.round([measure(path) for path in paths], 3)
    with BASELINES_FILE.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["tissue", *(path.name.split(".")[0] for path in paths)])
        table.writerows(zip((*PARCELS, *OTHER_TISSUES), *columns, strict=True))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])

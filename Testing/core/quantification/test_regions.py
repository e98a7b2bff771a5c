import csv

import nibabel
import numpy as np
import pytest

from pet_alzheimer import Refusal, measure_only
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.quantification.projections import FACES, project
from pet_alzheimer.space.atlas import MNI_GRID, load_atlas
from support.scans import lowered, save, stored_as


def by_name(result):
    return {(each.region, each.side): each for each in result.measurements.regions}


def test_a_loss_on_one_side_shows_in_that_region_and_its_asymmetry(fdg):
    scan = lowered(fdg.scan, fdg.template_to_scan, load_atlas().near("inferior parietal", side="left"), 0.3)
    before, after = (by_name(measure_only(each)) for each in (fdg.scan, scan))
    left, right = (("inferior parietal", side) for side in ("left", "right"))
    assert after[left].suvr / before[left].suvr == pytest.approx(0.73, abs=0.04)
    assert after[right].suvr / before[right].suvr == pytest.approx(1, abs=0.02)
    assert after[left].asymmetry_percent == -after[right].asymmetry_percent < before[left].asymmetry_percent - 25


def test_another_reference_rescales_the_regions_and_leaves_the_standard_suvr(fdg):
    usual, other = (measure_only(fdg.scan, reference=name) for name in (None, "cerebellar-grey"))
    assert other.suvr == usual.suvr == usual.measurements.regions[0].suvr != other.measurements.regions[0].suvr
    assert by_name(other)["cerebellum", "left"].suvr == pytest.approx(1, abs=0.12)


def test_each_face_shows_only_its_own_side_and_depth():
    spot = load_atlas().grey_of("precuneus", side="left")
    spot[np.abs(MNI_GRID.positions_mm(0)) > 12] = 0
    peaks = dict(zip(FACES, np.nanmax(project(spot)[:, :, MNI_GRID.positions_mm(2) < 45], (1, 2)), strict=True))
    assert peaks.pop("left medial") > 0.6 and max(peaks.values()) < 0.05


def test_quantify_measures_the_users_masks_and_its_aligned_image_measures_the_same(command, amyloid, tmp_path):
    atlas = load_atlas()
    labels = (atlas.pons > 0.5) * 3 + (atlas.centiloid_cortex > 0.5) * 7
    spm = atlas.template_to_spm @ MNI_GRID.voxel_to_ras
    masks = [
        save(stored_as(Scan(labels.astype(np.uint8), spm), "LAS"), tmp_path / "mine.nii.gz"),
        save(Scan(atlas.centiloid_cortex, spm), tmp_path / "cortex.nii"),
    ]
    scan = save(amyloid.scan, tmp_path / "scan.nii")
    arguments = ["--tracer", "fbb", "--mask", masks[0], "--mask", masks[1], "--save-aligned"]
    assert command("quantify", scan, "--out", tmp_path / "out", *arguments)[0] == 0

    with (tmp_path / "out/regions.csv").open() as table:
        suvr = {row["region"]: float(row["suvr"]) for row in csv.DictReader(table)}
    assert suvr["cortex"] == pytest.approx(suvr["Centiloid cortex"], rel=1e-3)
    assert suvr["mine 7"] == pytest.approx(suvr["cortex"], rel=0.01) and 1.1 < suvr["mine 3"] != suvr["mine 7"]
    registered = nibabel.load(tmp_path / "out/scan/aligned.nii.gz")
    assert measure_only(registered, "fbb", aligned=True).suvr == pytest.approx(suvr["cortex"], rel=1e-3)


def test_a_mask_that_is_not_in_mni_space_is_refused(fdg, tmp_path):
    far_away = np.eye(4)
    far_away[:3, 3] = 400
    with pytest.raises(Refusal, match="must be in MNI space"):
        measure_only(fdg.scan, masks=[save(Scan(np.ones((4, 4, 4), np.uint8), far_away), tmp_path / "mask.nii")])

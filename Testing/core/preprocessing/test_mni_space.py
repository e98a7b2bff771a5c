import dataclasses

import numpy as np
import pytest

from pet_alzheimer import Refusal, measure_only
from pet_alzheimer.space.atlas import template_to_mni
from pet_alzheimer.space.grid import affine
from support.scans import save


@pytest.fixture(scope="module")
def measured(amyloid):
    return measure_only(amyloid.scan)


@pytest.fixture
def placed(amyloid, measured):
    """The scan, with a header that puts the template where the matrix does."""
    to_template = np.linalg.inv(measured.template_to_scan) @ amyloid.scan.voxel_to_ras
    return lambda matrix: dataclasses.replace(amyloid.scan, voxel_to_ras=matrix @ to_template)


@pytest.mark.parametrize(("space", "named"), [("spm", "SPM's"), ("icbm2009", "ICBM 2009")])
def test_an_aligned_scan_is_measured_in_the_space_that_its_fit_shows(placed, measured, space, named):
    result = measure_only(placed(template_to_mni(space)), aligned=True)
    np.testing.assert_array_equal(result.template_to_scan, template_to_mni(space))
    assert result.suvr == pytest.approx(measured.suvr, rel=1e-3)
    assert named in result.scan.acquisition.notes[-1]


@pytest.mark.parametrize(("space", "stated"), [("spm", "icbm2009"), ("icbm2009", "spm")])
def test_a_stated_space_that_the_fit_contradicts_is_refused(placed, space, stated):
    with pytest.raises(Refusal, match=f"State the space {space}, or none"):
        measure_only(placed(template_to_mni(space)), aligned=True, mni_space=stated)


def test_a_scan_near_both_spaces_and_in_neither_is_refused(placed):
    with pytest.raises(Refusal, match="said to be in MNI space already"):
        measure_only(placed(affine(np.eye(3), np.array([6, 0, 0]))), aligned=True)


def test_the_command_line_leaves_the_space_to_the_fit(placed, command, tmp_path):
    scan = save(placed(np.eye(4)), tmp_path / "scan.nii")
    code, _ = command("quantify", scan, "--tracer", "fbb", "--aligned", "--out", tmp_path / "out")
    assert code == 0 and "ICBM 2009" in (tmp_path / "out/scan/result.json").read_text(encoding="utf-8")

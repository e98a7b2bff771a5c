"""The quality checks on real PET, which is not distributed."""

import numpy as np
import pytest

from pet_alzheimer import Refusal, measure_only
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.space.atlas import template_to_mni
from support.cuts import beyond_plane, padded
from support.scans import with_voxels


@pytest.mark.parametrize(
    ("file", "tracer", "padding"),
    [("amyloid/florbetapir_negative_mean", "florbetapir", "smoothed"), ("fdg/mean_magia", "fdg", "zero")],
)
def test_a_resliced_cut_through_the_cerebellum_is_refused(check_data, file, tracer, padding):
    scan = read_scan(check_data / f"{file}.nii.gz")
    scan = with_voxels(scan, np.nan_to_num(scan.voxels))
    unseen = beyond_plane(scan, np.eye(4), (0, 0, -40), (0, 0, -1))
    with pytest.raises(Refusal, match="of the cerebellum is in view"):
        measure_only(padded(scan, unseen, padding), tracer)


@pytest.mark.parametrize("file", ["mean_magia", "mixed_mean_dellarosa"])
def test_a_smooth_fdg_mean_whose_fit_lies_between_the_spaces_stays_in_spms(check_data, file):
    result = measure_only(check_data / f"fdg/{file}.nii.gz", aligned=True)
    np.testing.assert_array_equal(result.template_to_scan, template_to_mni("spm"))

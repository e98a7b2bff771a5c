import numpy as np
import pytest

from pet_alzheimer import Refusal, measure_only
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.preprocessing.field_of_view import find_cuts
from pet_alzheimer.preprocessing.registered_scan import on_template
from pet_alzheimer.preprocessing.registration import Registration
from pet_alzheimer.preprocessing.registration_checks import mean_distance_mm
from pet_alzheimer.preprocessing.working_copy import working_copy
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.space.atlas import MNI_GRID, load_atlas
from pet_alzheimer.space.grid import transform
from pet_alzheimer.space.masks import brain_tissue
from support.cuts import beyond_plane, padded
from support.hard_scans import with_infarct
from support.scans import lowered, stored_as, with_voxels


def cuts_in(scan, template_to_scan):
    working = working_copy(scan, CPU)
    registered = on_template(working, Registration(template_to_scan, 1))
    return find_cuts(working, registered.uptake * registered.in_view, template_to_scan)


def slices_below(scan, template_to_scan, share):
    """How many slices of an RAS scan hold that share of the brain."""
    to_voxels = np.linalg.inv(scan.voxel_to_ras) @ template_to_scan
    return round(np.quantile(transform(to_voxels, MNI_GRID.position_mm(brain_tissue().indices))[:, 2], share))


@pytest.mark.parametrize(
    ("kind", "padding", "point_mm", "outward", "part"),
    [
        ("amyloid", "smoothed", (0, 0, -38), (0, 0, -1), "cerebellum"),
        ("amyloid", "spline", (0, -60, -35), (0.2, -0.4, -1), "cerebellum"),
        ("fdg", "zero", (0, 0, -40), (0, 0, -1), "cerebellum"),
        ("fdg", "offset", (0, 0, 48), (0, 0, 1), "brain"),
    ],
)
def test_a_deep_cut_is_refused_whatever_fills_it(request, kind, padding, point_mm, outward, part):
    whole = request.getfixturevalue(kind)
    unseen = beyond_plane(whole.scan, whole.template_to_scan, point_mm, outward)
    with pytest.raises(Refusal, match=f"of the {part} is in view"):
        measure_only(padded(whole.scan, unseen, padding))


@pytest.mark.parametrize(("kind", "padding"), [("fdg", "NaN"), ("amyloid", "noise")])
def test_shallow_cuts_are_measured_as_in_the_cropped_scan(request, kind, padding):
    whole = request.getfixturevalue(kind)
    scan = stored_as(whole.scan, "RAS")
    low, high = (slices_below(scan, whole.template_to_scan, share) for share in (0.012, 0.97))
    unseen = ~np.isin(np.arange(scan.voxels.shape[2]), range(low, high))
    image = padded(scan, unseen, padding)
    box = np.s_[0 : scan.voxels.shape[0], 0 : scan.voxels.shape[1], low:high]
    cropped = Scan(scan.voxels[box], scan.grid.cropped(box).voxel_to_ras, scan.acquisition)

    result, expected = measure_only(image), measure_only(cropped)
    assert result.suvr == pytest.approx(expected.suvr, rel=0.015)
    assert mean_distance_mm(result.template_to_scan, expected.template_to_scan) < 0.7
    seen, expected_seen = (each.scan.registered.share_in_view(brain_tissue()) for each in (result, expected))
    assert seen == pytest.approx(expected_seen, abs=0.015)


@pytest.mark.parametrize("outward", [(0, 0, 1), (0, -1, 0), (-1, 0, 0), (0.6, 0.6, 0.53), (0, -0.5, -0.87)])
def test_a_cut_is_found_where_it_lies(fdg, outward):
    pose = fdg.template_to_scan
    point_mm = np.quantile(MNI_GRID.position_mm(brain_tissue().indices) @ outward, 0.94) * np.array(outward)
    (cut,) = cuts_in(padded(fdg.scan, beyond_plane(fdg.scan, pose, point_mm, outward), "offset"), pose)
    expected = outward @ np.linalg.inv(pose[:3, :3])
    expected /= np.linalg.norm(expected)
    assert cut.outward @ expected > np.cos(np.radians(3))
    assert abs((cut.point_mm - transform(pose, point_mm)) @ expected) < 2.5


@pytest.mark.parametrize("kind", ["fdg", "amyloid"])
def test_disease_and_the_files_own_edge_are_no_cuts(request, kind):
    whole = request.getfixturevalue(kind)
    scan, pose, atlas = stored_as(whole.scan, "RAS"), whole.template_to_scan, load_atlas()
    scans = [
        with_infarct(scan, pose, 2),
        lowered(scan, pose, atlas.near("temporal pole", side="left"), 0.95),
        lowered(scan, pose, atlas.near("prefrontal", "orbitofrontal"), 0.5),
        with_voxels(scan, scan.voxels[:, :, : slices_below(scan, pose, 0.95)]),
    ]
    assert [cuts_in(each, pose) for each in scans] == [[]] * len(scans)

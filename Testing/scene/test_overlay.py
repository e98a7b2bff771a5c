"""The overlay, on the pixels that a slice view renders."""

import numpy as np
import pytest
import slicer
import vtk

from pet_alzheimer.space.atlas import load_atlas
from pet_alzheimer.space.grid import affine, rotation, transform
from pet_alzheimer.space.masks import deep_white_matter
from PETAlzheimerLib.scene import viewers
from PETAlzheimerLib.scene.outline import outline_model
from PETAlzheimerLib.scene.volumes import as_vtk_matrix, voxels_of
from support.scans import lowered, stating, stored_as

LEFT_PARIETAL_MM = np.array([-46.0, -58.0, 36.0])


@pytest.fixture(scope="module")
def left_lesion(fdg):
    return lowered(fdg.scan, fdg.template_to_scan, load_atlas().near("inferior parietal", side="left"), 0.4)


def put_under(host, volume, to_world):
    parent = host.scene.AddNewNodeByClass("vtkMRMLTransformNode")
    parent.SetMatrixTransformToParent(as_vtk_matrix(to_world))
    volume.SetAndObserveTransformNodeID(parent.GetID())
    return parent


def assert_overlay_at(host, expected_mm, on_screens_right=True):
    for view in ("Red", "Green"):
        warm = host.warm_and_cool(view)[0]
        assert len(warm) > 300
        assert (np.median(warm[:, 0]) > 128) == on_screens_right
        assert np.linalg.norm(host.in_world(np.median(warm, 0), view) - expected_mm) < 20


@pytest.mark.parametrize("order", ["RAS", "LAS", "PIL"])
def test_a_lesion_on_the_patients_left_is_drawn_over_it_on_the_screens_right(host, fdg, left_lesion, order):
    host.classified(host.add(stored_as(left_lesion, order)))
    assert_overlay_at(host, transform(fdg.template_to_scan, LEFT_PARIETAL_MM))


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_overlay_follows_a_linear_transform_and_a_mirror_swaps_the_side(host, fdg, left_lesion, mirror):
    volume, to_world = host.add(left_lesion), affine(rotation(15, 0, 20) * [mirror, 1, 1], np.array([90, -60, 40]))
    put_under(host, volume, to_world)
    host.classified(volume)
    assert_overlay_at(host, transform(to_world @ fdg.template_to_scan, LEFT_PARIETAL_MM), on_screens_right=mirror == 1)


def test_under_a_warp_the_voxels_are_classified_as_they_are_and_the_overlay_is_warped(host, fdg, left_lesion):
    plain = host.classified(host.add(left_lesion)).record["probabilities"]
    source, target, warp = vtk.vtkPoints(), vtk.vtkPoints(), vtk.vtkThinPlateSplineTransform()
    for corner in left_lesion.grid.corners_mm:
        source.InsertNextPoint(corner)
        target.InsertNextPoint(corner + np.array([0, 60, 0]))
    warp.SetSourceLandmarks(source)
    warp.SetTargetLandmarks(target)
    warp.SetBasisToR()
    volume = host.add(left_lesion)
    put_under(host, volume, np.eye(4)).SetAndObserveTransformToParent(warp)
    assert host.classified(volume).record["probabilities"] == plain
    assert_overlay_at(host, transform(fdg.template_to_scan, LEFT_PARIETAL_MM) + np.array([0, 60, 0]))


def test_direction_threshold_class_and_hiding_change_what_is_drawn(host, left_lesion):
    host.classified(host.add(left_lesion))

    def counts(**settings):
        host.logic.set_overlay(**settings)
        return [len(each) for each in host.warm_and_cool()]

    (warm, cool), at_usual = counts(threshold=0.03), counts(threshold=0.25)
    assert warm > at_usual[0] > counts(threshold=0.7)[0] > 0
    assert counts(threshold=0.25, direction="positive") == [at_usual[0], 0]
    assert counts(direction="negative") == [0, at_usual[1]] and cool >= at_usual[1]
    against_nc = counts(direction="both", layer="heatmap-NC")
    assert against_nc[1] > max(300, against_nc[0])
    assert counts(visible=False, reading_scale=False) == counts(visible=True, opacity=0) == [0, 0]


def test_the_outline_lies_on_the_brain(host, fdg):
    host.classified(host.add(fdg.scan))
    in_mni = vtk.vtkTransformPolyDataFilter()
    back = vtk.vtkTransform()
    back.SetMatrix(as_vtk_matrix(np.linalg.inv(fdg.template_to_scan)))
    in_mni.SetTransform(back)
    in_mni.SetInputData(outline_model(host.scene).GetPolyData())
    in_mni.Update()
    assert in_mni.GetOutput().GetBounds() == pytest.approx([-72, 72, -107, 73, -72, 82], abs=3.5)


def test_a_click_on_a_group_moves_that_view_to_its_plane(host, fdg):
    result = host.classified(host.add(fdg.scan))
    viewers.jump_to_slice(host.scene, result, "coronal", -56)
    for corner in [(0, 0), (255, 255)]:
        assert transform(np.linalg.inv(result.template_to_world), host.in_world(corner, "Green"))[1] == pytest.approx(
            -56, abs=0.1
        )


def test_florbetaben_is_shown_in_grey_with_white_matter_at_90_percent(host, amyloid):
    volume = host.add(amyloid.scan)
    uptake = voxels_of(host.classified(volume, tracer="fbb").maps["uptake"])
    display = volume.GetDisplayNode()
    assert display.GetColorNodeID() == "vtkMRMLColorTableNodeGrey"
    assert uptake.take(deep_white_matter().indices).mean() / display.GetWindowLevelMax() == pytest.approx(0.9, abs=1e-3)


def test_fdg_is_grey_under_the_overlay_and_coloured_without_it(host, fdg):
    volume = host.add(fdg.scan)
    host.classified(volume)
    assert volume.GetDisplayNode().GetColorNodeID() == "vtkMRMLColorTableNodeGrey"
    host.logic.set_overlay(visible=False)
    assert np.ptp(host.pixels(), axis=2).max() > 150


def test_the_ct_of_the_same_study_goes_under_the_pet_and_no_other_does(host, fdg):
    hierarchy = slicer.vtkMRMLSubjectHierarchyNode.GetSubjectHierarchyNode(host.scene)
    studies = [hierarchy.CreateStudyItem(hierarchy.GetSceneItemID(), name) for name in "ab"]
    strangers_ct, ct, pet = (host.add(stating(fdg.scan), name) for name in ("other ct", "ct", "pet"))
    for volume, study, modality in [(strangers_ct, studies[0], "CT"), (ct, studies[1], "CT"), (pet, studies[1], "PT")]:
        hierarchy.SetItemAttribute(hierarchy.CreateItem(study, volume), "DICOM.Modality", modality)
    host.classified(pet)
    host.logic.set_overlay(visible=False)
    composite = host.views["Red"].GetSliceCompositeNode()
    assert (composite.GetBackgroundVolumeID(), composite.GetForegroundVolumeID()) == (ct.GetID(), pet.GetID())

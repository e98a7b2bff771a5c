"""A result belongs to its scan."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
import slicer

from pet_alzheimer import classify
from pet_alzheimer.io.nifti_writer import write_nifti
from pet_alzheimer.pipeline.comparison import differing_settings
from pet_alzheimer.report.as_html import report_html
from pet_alzheimer.report.comparison_table import comparison_rows
from pet_alzheimer.report.report_data import SignOff
from pet_alzheimer.space.atlas import MNI_GRID, load_atlas
from pet_alzheimer.space.grid import affine
from PETAlzheimerLib.batch_run import BatchRun
from PETAlzheimerLib.scene.stored_result import stored_results
from PETAlzheimerLib.scene.volumes import as_vtk_matrix, is_input, nodes_of, voxels_of
from support.scans import head_turned, save, stored_as, subject

AD = subject("fdg", 2)


def overlay_of(host):
    return host.views["Red"].GetSliceCompositeNode().GetForegroundVolumeID()


def test_the_panels_result_is_the_python_calls(host, fdg):
    scan = stored_as(fdg.scan, "RAS")
    result, expected = host.classified(host.add(scan)), classify(scan)
    assert result.record["probabilities"] == pytest.approx(expected.probabilities, abs=1e-5)
    np.testing.assert_allclose(voxels_of(result.layers["heatmap-AD"]), expected.heatmap, atol=1e-4)


def test_outputs_are_never_inputs(host, fdg):
    volume = host.add(fdg.scan)
    host.classified(volume)
    volumes = nodes_of(host.scene, "vtkMRMLScalarVolumeNode")
    assert len(volumes) > 5 and list(filter(is_input, volumes)) == [volume]


def test_another_scan_in_the_viewers_takes_the_result_away_and_going_back_restores_it(host, fdg):
    first, second = host.add(fdg.scan), host.add(AD.scan)
    result = host.classified(first)
    host.views["Red"].GetSliceCompositeNode().SetBackgroundVolumeID(second.GetID())
    assert (host.logic.scan, host.logic.result, overlay_of(host)) == (second, None, None)
    host.logic.choose_scan(first)
    assert host.logic.current_result == result and overlay_of(host)


def test_editing_or_moving_the_scan_outdates_the_result_until_it_is_undone(host, fdg):
    volume = host.add(fdg.scan)
    host.classified(volume)
    volume.SetName("renamed")
    assert host.logic.current_result
    for step, change in [(1, "edited"), (-1, None)]:
        slicer.util.arrayFromVolume(volume)[30, 40, 50] += step
        slicer.util.arrayFromVolumeModified(volume)
        assert (host.logic.change_since_result, bool(overlay_of(host))) == (change, not change)
    parent = host.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    volume.SetAndObserveTransformNodeID(parent.GetID())
    parent.SetMatrixTransformToParent(as_vtk_matrix(affine(np.eye(3), 5)))
    assert (host.logic.change_since_result, host.logic.current_result, overlay_of(host)) == ("moved", None, None)


def test_a_scan_that_is_edited_mid_run_gets_no_current_result(host, fdg):
    volume = host.add(fdg.scan)
    host.logic.choose_scan(volume)
    host.logic.classify({})
    slicer.util.updateVolumeFromArray(volume, AD.scan.voxels.T)
    host.worker.finish()
    assert host.logic.result and not host.logic.current_result and not overlay_of(host)


@pytest.mark.parametrize(
    "interrupt",
    [
        lambda host: host.logic.cancel(),
        lambda host: host.scene.Clear(),
        lambda host: host.scene.RemoveNode(host.logic.scan),
        lambda host: host.logic.choose_scan(host.add(AD.scan)),
        lambda host: host.worker.die(),
    ],
    ids=["cancel", "scene closed", "scan deleted", "another scan", "worker died"],
)
def test_an_interrupted_run_leaves_nothing_behind_and_the_next_one_works(host, fdg, interrupt):
    host.logic.choose_scan(host.add(fdg.scan))
    host.logic.classify({})
    folder = Path(host.worker.jobs[0]["folder"])
    assert folder.stat().st_mode & 0o077 == 0
    interrupt(host)
    host.worker.finish()
    assert (host.logic.progress, stored_results(host.scene), folder.exists()) == (None, [], False)
    assert host.classified(host.add(fdg.scan))


def test_a_rerun_replaces_its_result_unless_that_is_signed_or_had_other_settings(host, fdg):
    volume = host.add(fdg.scan)
    host.classified(volume)
    node_count = host.scene.GetNumberOfNodes()
    host.classified(volume).sign(SignOff(impression="Mine"))
    assert host.scene.GetNumberOfNodes() == node_count
    host.classified(volume)
    host.classified(volume, reference="cerebellar-grey")
    assert [each.is_signed for each in host.logic.results] == [True, False, False]


def test_a_rerun_keeps_a_result_that_differs_in_any_one_setting(host, fdg, tmp_path):
    volume, mask = host.add(fdg.scan), tmp_path / "roi.nii"
    first = host.classified(volume, heatmap=False)
    settings = [{"age": 70}, {"minutes": 45}, {"start": first.template_to_world.tolist()}, {"heatmap": True}]
    for each in settings:
        host.classified(volume, **{"heatmap": False} | each)
    assert len({each.title for each in host.logic.results}) == 5
    for region in ("precuneus", "prefrontal"):
        write_nifti(mask, load_atlas().near(region).astype(np.float32), MNI_GRID, "")
        host.classified(volume, heatmap=False, masks=[mask])
    assert len(host.logic.results) == 7 and first in host.logic.results
    host.classified(volume, heatmap=False, tracer="FDG")
    assert len(host.logic.results) == 7 and first not in host.logic.results


def test_two_visits_compare_when_their_settings_agree(host, fdg):
    before, after = (host.classified(host.add(each.scan)).record for each in (fdg, AD))
    assert not differing_settings(before, after)
    rows = {row[0]: row[1:] for row in comparison_rows(after, before)}
    assert rows["AD score"] == [f"{each['probabilities']['AD']:.2f}" for each in (before, after)] + [
        f"{after['probabilities']['AD'] - before['probabilities']['AD']:+.2f}"
    ]
    other = host.classified(host.logic.scan, reference="cerebellar-grey", input_fwhm=8).record
    assert differing_settings(before, other) == ["reference region", "stated resolution"]


def test_a_scan_that_is_moved_onto_the_outline_is_classified_from_there(host, fdg):
    scan, turn = head_turned(fdg.scan, (0, 0, 95))
    host.logic.choose_scan(host.add(scan))
    host.logic.classify({})
    host.worker.finish()
    assert host.logic.problem and not host.logic.result

    adjustment = host.logic.adjust()
    onto_outline = host.logic.start @ np.linalg.inv(turn @ fdg.template_to_scan)
    left, _, right = np.linalg.svd(onto_outline[:3, :3])
    adjustment.SetMatrixTransformToParent(as_vtk_matrix(affine(left @ right, onto_outline[:3, 3])))
    host.logic.classify({}, from_start=True)
    host.worker.finish()
    assert host.logic.current_result.record["suvr"] == pytest.approx(classify(fdg.scan).suvr, rel=0.02)


@pytest.mark.parametrize("order", ["RAS", "LAS"])
def test_a_saved_scene_reopens_with_its_results(host, tmp_path, order):
    result = host.classified(host.add(stored_as(AD.scan, order), 'Félix "患者"; <&>'))
    result.sign(SignOff("A reader", "Abnormal", 'Two\nlines; "quoted" <&> 100%'))
    page, pixels = report_html(result.report_data()), host.pixels()
    assert host.scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    host.scene.Clear()
    assert host.logic.result is None
    assert host.scene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert report_html(host.logic.current_result.report_data()) == page
    assert np.abs(host.pixels() - pixels).mean() < 0.5


def test_a_result_from_a_newer_release_is_kept_and_not_shown(host, fdg, tmp_path):
    host.classified(host.add(fdg.scan)).node.SetAttribute("PETAlzheimer.ResultFormat", "2")
    host.scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    host.scene.Clear()
    host.scene.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert host.logic.result is None and "newer PETAlzheimer" in host.logic.problem


def test_going_down_a_batchs_table_opens_each_scan_and_does_not_fill_the_scene(host, fdg, tmp_path):
    (tmp_path / "scans").mkdir()
    for name, scan in [
        ("a", fdg.scan),
        ("b", AD.scan),
        ("c", dataclasses.replace(fdg.scan, voxels=fdg.scan.voxels * 0)),
    ]:
        save(scan, tmp_path / "scans" / f"{name}.nii")
    batch = BatchRun(host.scene, host.logic, host.client, lambda: None)
    batch.start(tmp_path / "scans", tmp_path / "out", {})
    host.worker.finish()
    assert [row["status"] for row in batch.rows] == ["ok", "ok", "refused"] and (tmp_path / "out/results.csv").exists()

    node_counts = []
    for row in (0, 1, 0):
        batch.open_row(row)
        host.worker.finish()
        assert host.logic.current_result.record["probabilities"] == pytest.approx(
            batch.rows[row]["probabilities"], abs=1e-4
        )
        node_counts.append(host.scene.GetNumberOfNodes())
    assert overlay_of(host) and len(set(node_counts)) == 1

    worked_on = host.classified(host.logic.scan, age=70, heatmap=False)
    batch.open_row(2)
    host.worker.finish()
    assert worked_on in stored_results(host.scene)

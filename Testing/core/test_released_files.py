"""What users stored with an earlier release opens, and gives the results that it gave then."""

import gzip
import json
import shutil

import pytest

from pet_alzheimer import classify, measure_only
from support.outputs import contents_of, rows_in


@pytest.fixture(scope="module")
def expected(released):
    return json.loads((released / "expected.json").read_bytes())


@pytest.mark.parametrize(("tracer", "model"), [("fdg", "fdg"), ("florbetaben", "amyloid")])
def test_a_model_gives_its_old_scores_and_heatmap(released, expected, tracer, model):
    result = classify(released / f"{tracer}.nii.gz", tracer, model=released / f"{model}.safetensors")
    then, heatmap = expected[tracer], result.heatmap
    assert result.label == then["label"] and result.suvr == pytest.approx(then["suvr"], rel=1e-4)
    assert result.probabilities == pytest.approx(then["probabilities"], abs=1e-3)
    now = {"min": heatmap.min(), "max": heatmap.max(), "sum": heatmap.sum(dtype=float)}
    assert now == pytest.approx(then["heatmap"], rel=0.01)


def test_a_normal_database_gives_its_old_z_scores(released, expected, tmp_path):
    (tmp_path / "normals").write_bytes(gzip.decompress((released / "normals.safetensors.gz").read_bytes()))
    z_scores = measure_only(released / "fdg.nii.gz", normals=tmp_path / "normals", age=71).measurements.z_scores
    assert z_scores.regions == pytest.approx(expected["fdg"]["z"], abs=0.01)
    assert z_scores.voxels.mean(dtype=float) == pytest.approx(expected["fdg"]["mean_voxel_z"], abs=1e-3)


def test_a_calibration_gives_its_old_centiloids(released, expected):
    result = measure_only(released / "florbetaben.nii.gz", "florbetaben", calibration=released / "calibration.json")
    burden = result.measurements.burden
    assert burden.centiloid == pytest.approx(expected["florbetaben"]["centiloid"], abs=0.05) and not burden.is_estimate


def test_a_results_folder_keeps_its_results_when_a_scan_is_added(command, released, tmp_path):
    out = shutil.copytree(released / "results", tmp_path / "results")
    assert command("quantify", released / "florbetaben.nii.gz", "--tracer", "fbb", "--out", out)[0] == 0
    assert contents_of(out / "fdg") == contents_of(released / "results/fdg")
    for table in ("results.csv", "regions.csv"):
        then = rows_in(released / "results" / table)
        now = [{name: row[name] for name in then[0]} for row in rows_in(out / table)]
        assert now[: len(then)] == then and len(now) > len(then)
    assert "fdg/report.html" in (out / "index.html").read_text(encoding="utf-8")

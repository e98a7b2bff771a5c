import numpy as np
import pytest

from pet_alzheimer import classify
from pet_alzheimer.explain.evidence import regional_evidence
from pet_alzheimer.report.figures import strips_of
from pet_alzheimer.report.record import result_record
from pet_alzheimer.report.report_data import ReportData
from pet_alzheimer.space.atlas import load_atlas


def heatmap_strip(result):
    return strips_of(ReportData(result_record(result), result.maps, {}))["heatmap"]


def is_coloured(strip):
    return any(np.ptp(np.asarray(picture.image), axis=-1).any() for picture in strip.pictures)


def test_a_models_heatmaps_share_one_scale_on_which_a_control_shows_nothing(fdg, sample_result):
    control = classify(fdg.scan)
    quiet, clear = heatmap_strip(control), heatmap_strip(sample_result)
    assert quiet.scale == clear.scale and (is_coloured(quiet), is_coloured(clear)) == (False, True)
    assert result_record(control)["evidence_in_words"].startswith("No region shows")
    assert "strongest in" in result_record(sample_result)["evidence_in_words"]


def test_only_heat_above_the_threshold_counts_for_a_region():
    atlas = load_atlas()
    heatmap = 0.4 * atlas.near("prefrontal") + 0.6 * atlas.near("precuneus", side="left")
    first, second, *_ = regional_evidence(heatmap, threshold=0.5)
    assert (first.region, first.side, first.towards, second.towards) == ("precuneus", "left", pytest.approx(1), 0)

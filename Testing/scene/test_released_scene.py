import json

import pytest

from pet_alzheimer.report.as_html import report_html
from pet_alzheimer.report.as_text import report_text
from pet_alzheimer.report.report_data import SignOff


def test_a_scene_of_an_earlier_release_opens_with_its_result_overlay_and_report(host, released):
    then = json.loads((released / "expected.json").read_bytes())["scene"]
    assert host.scene.ReadFromMRB(str(released / "scene.mrb"))
    report_data = host.logic.current_result.report_data()
    assert {name: report_data.record[name] for name in then["record"]} == then["record"]
    assert list(report_data.maps) == then["maps"]
    assert report_data.maps[report_data.main_heatmap].max() == pytest.approx(then["heatmap_max"])
    assert len(host.warm_and_cool()[0]) > 100
    for report in (report_html(report_data), report_text(report_data)):
        assert "A reader" in report and "resembles the AD group" in report


def test_classifying_again_keeps_an_earlier_releases_result_whose_settings_are_not_known(host, released):
    assert host.scene.ReadFromMRB(str(released / "scene.mrb"))
    earlier = host.logic.current_result
    earlier.sign(SignOff())
    assert [earlier, host.classified(host.logic.scan)] == host.logic.results

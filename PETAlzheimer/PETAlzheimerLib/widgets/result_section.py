"""Whose scan it is, how it was registered, and only then the numbers."""

import numpy as np
import qt
from PIL import Image

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.maps import UPTAKE
from pet_alzheimer.domain.notices import SIMULATED_NOTICE
from pet_alzheimer.report.as_text import pattern_lines
from pet_alzheimer.report.figures import registration_strip
from pet_alzheimer.report.pictures import SliceDrawer
from pet_alzheimer.report.report_data import ReportData

from ..module_logic import ModuleLogic
from .helpers import Ui, as_pixmap, on, set_choices, show_text

_PICTURE_HEIGHT = 125


class ResultSection:
    def __init__(self, ui: Ui, logic: ModuleLogic) -> None:
        self._ui, self._logic = ui, logic
        self.score_bars = {name: qt.QProgressBar() for name in CLASSES}
        for bar in self.score_bars.values():
            ui.scoresRow.layout().addWidget(bar)
        on(
            ui.resultSelector.currentIndexChanged,
            lambda: logic.choose_result(logic.results[ui.resultSelector.currentIndex]),
        )
        on(ui.adjustButton.clicked, logic.adjust)

    def refresh(self) -> None:
        ui, logic = self._ui, self._logic
        results, change, is_moving = logic.results, logic.change_since_result, logic.start is not None
        names = [f"{place}: {each.title}" for place, each in enumerate(results, 1)]
        set_choices(ui.resultSelector, names, results.index(logic.result) if logic.result in results else -1)
        ui.resultSelector.visible = len(results) > 1
        ui.resultBox.visible = bool(logic.result)
        show_text(ui.staleLabel, change and f"The scan has been {change} since it was classified. Classify it again.")
        ui.registrationBox.visible = bool(logic.scan and (logic.result or logic.problem or is_moving))
        ui.adjustButton.visible, ui.restartButton.visible = not logic.is_adjusting, is_moving
        ui.registrationLabel.text = (
            "Drag the scan until its brain fills the outline."
            if is_moving
            else "The outline should follow the brain, inside the skull."
            if logic.result
            else "If the brain was missed, you can place it."
        )

    def show(self, report_data: ReportData | None) -> None:
        ui = self._ui
        ui.findingsBox.visible = ui.registrationPicture.visible = ui.headingLabel.visible = bool(report_data)
        ui.noticeLabel.text = report_data.record["notice"] if report_data else SIMULATED_NOTICE
        if not report_data:
            return
        record = report_data.record
        ui.headingLabel.text = "\n".join(report_data.heading)
        ui.registrationPicture.setPixmap(as_pixmap(_registration_picture(report_data)))
        ui.leadLabel.text = record["findings"][0]
        show_text(
            ui.findingsLabel,
            *record["findings"][1:],
            *pattern_lines(record),
            record["amyloid"]["note"] if record["amyloid"] else None,
        )
        for name, bar in self.score_bars.items():
            score = record.get("probabilities", {}).get(name)
            bar.visible, bar.enabled = score is not None, not record.get("unfamiliar")
            if score is not None:
                bar.value, bar.format = round(100 * score), f"{name} {score:.2f}"
        show_text(ui.cautionsLabel, *record["cautions"])
        pattern = record.get("pattern")
        show_text(ui.explanationLabel, record.get("scores_explained"), pattern["note"] if pattern else None)


def _registration_picture(report_data: ReportData) -> Image.Image:
    pictures = registration_strip(SliceDrawer(report_data.maps[UPTAKE])).pictures
    return Image.fromarray(np.hstack([np.asarray(picture.marked(_PICTURE_HEIGHT)) for picture in pictures]))

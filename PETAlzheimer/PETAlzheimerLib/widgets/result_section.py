"""Whose scan it is, how it was aligned, and only then the numbers."""

import numpy as np
from PIL import Image

from pet_alzheimer.notices import SIMULATED_NOTICE
from pet_alzheimer.report.dossier import UPTAKE, Dossier
from pet_alzheimer.report.figures import alignment_strip
from pet_alzheimer.report.pictures import SliceDrawer

from ..reading_room import ReadingRoom
from .helpers import Ui, as_pixmap, on, set_choices, show_text

_PICTURE_HEIGHT = 125


class ResultSection:
    def __init__(self, ui: Ui, room: ReadingRoom) -> None:
        self._ui, self._room = ui, room
        on(
            ui.resultSelector.currentIndexChanged,
            lambda: room.choose_result(room.results[ui.resultSelector.currentIndex]),
        )
        on(ui.adjustButton.clicked, room.adjust)

    def refresh(self) -> None:
        ui, room = self._ui, self._room
        results, change, is_moving = room.results, room.change_since_result, room.start is not None
        names = [f"{place}: {each.title}" for place, each in enumerate(results, 1)]
        set_choices(ui.resultSelector, names, results.index(room.result) if room.result in results else -1)
        ui.resultSelector.visible = len(results) > 1
        ui.resultBox.visible = bool(room.result)
        show_text(ui.staleLabel, change and f"The scan has been {change} since it was classified. Classify it again.")
        ui.alignmentBox.visible = bool(room.scan and (room.result or room.problem or is_moving))
        ui.adjustButton.visible, ui.restartButton.visible = not room.is_adjusting, is_moving
        ui.alignmentLabel.text = (
            "Drag the scan until its brain fills the outline."
            if is_moving
            else "The outline should follow the brain, inside the skull."
            if room.result
            else "If the brain was missed, you can place it."
        )

    def show(self, dossier: Dossier | None) -> None:
        ui = self._ui
        ui.findingsBox.visible = ui.alignmentPicture.visible = ui.headingLabel.visible = bool(dossier)
        ui.noticeLabel.text = dossier.record["notice"] if dossier else SIMULATED_NOTICE
        if not dossier:
            return
        record = dossier.record
        ui.headingLabel.text = "\n".join(dossier.heading)
        ui.alignmentPicture.setPixmap(as_pixmap(_alignment_picture(dossier)))
        ui.leadLabel.text = record["findings"][0]
        show_text(ui.findingsLabel, *record["findings"][1:], record["amyloid"] and record["amyloid"]["note"])
        for name, bar in {"NC": ui.ncScore, "MCI": ui.mciScore, "AD": ui.adScore}.items():
            bar.visible, bar.enabled = name in dossier.classes, not record.get("unfamiliar")
            if name in dossier.classes:
                score = record["probabilities"][name]
                bar.value, bar.format = round(100 * score), f"{name} {score:.2f}"
        show_text(ui.cautionsLabel, *record["cautions"])
        show_text(ui.explanationLabel, record.get("scores_explained"))


def _alignment_picture(dossier: Dossier) -> Image.Image:
    pictures = alignment_strip(SliceDrawer(dossier.maps[UPTAKE])).pictures
    return Image.fromarray(np.hstack([np.asarray(picture.marked(_PICTURE_HEIGHT)) for picture in pictures]))

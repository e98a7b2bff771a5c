"""The result in view beside another in the scene."""

import slicer

from pet_alzheimer.io.identity import identity_lines
from pet_alzheimer.pipeline.comparison import differing_settings
from pet_alzheimer.report.comparison_table import comparison_rows

from ..module_logic import ModuleLogic
from ..scene.stored_result import StoredResult, stored_results
from ..scene.watched_scan import change_since_classified
from .helpers import Ui, on, set_choices, set_rows, show_text


class CompareSection:
    def __init__(self, ui: Ui, logic: ModuleLogic) -> None:
        self._ui, self._logic = ui, logic
        self._listed: tuple[StoredResult | None, list[StoredResult]] = (None, [])
        on(ui.compareSelector.currentIndexChanged, self._compare)

    def refresh(self) -> None:
        this = self._logic.current_result
        others = [each for each in stored_results(slicer.mrmlScene) if this and each != this and each.scan]
        self._ui.compareBox.visible = bool(others)
        if self._listed != (this, others):
            self._listed = this, others
            names = [f"{each.scan.GetName()}: {each.title}" for each in others]
            set_choices(self._ui.compareSelector, ["Choose a result", *names], 0)
        self._compare()

    def _compare(self) -> None:
        ui, (this, others) = self._ui, self._listed
        other = others[ui.compareSelector.currentIndex - 1] if ui.compareSelector.currentIndex > 0 else None
        obstacle = this and other and _obstacle(this, other)
        ui.compareTable.visible = bool(other and not obstacle)
        if not this or not other or obstacle:
            return show_text(ui.compareLabel, obstacle or None)
        set_rows(ui.compareTable, ["", "Other", "This", "Change"], comparison_rows(this.record, other.record))
        one, another = (each.acquisition["identity"] for each in (this, other))
        differ = one.get("PatientID") != another.get("PatientID")
        return show_text(
            ui.compareLabel,
            *identity_lines(another),
            "These are different patients." if differ and one and another else None,
        )


def _obstacle(this: StoredResult, other: StoredResult) -> str | None:
    if differing := differing_settings(this.record, other.record):
        return f"These cannot be compared. They differ in: {', '.join(differing)}."
    change = change_since_classified(other)
    return change and f"That scan has been {change} since it was classified. Classify it again."

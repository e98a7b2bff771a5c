"""The slice groups of the three views, and the slices of the chosen group."""

from collections.abc import Callable
from functools import partial

import qt
from PIL import Image, ImageDraw, ImageEnhance

from pet_alzheimer.domain.classes import DIAGNOSES
from pet_alzheimer.domain.maps import UPTAKE
from pet_alzheimer.domain.record import GroupRecord, ViewRecord
from pet_alzheimer.report.as_text import scores_line
from pet_alzheimer.report.pictures import SliceDrawer, position_caption
from pet_alzheimer.report.report_data import ReportData
from pet_alzheimer.space.views import VIEW_AXES

from .helpers import Widget, as_pixmap, on

_TILE_SIZE = (70, 64)
_BAR_HEIGHT = 6
_SIDES = {"axial": "right on the left", "coronal": "right on the left", "sagittal": "left to right"}


class GroupsView:
    def __init__(self, container: Widget, on_slice_chosen: Callable[[str, float], None]) -> None:
        self._on_slice_chosen = on_slice_chosen
        self._views: dict[str, ViewRecord] = {}
        self._drawer: SliceDrawer | None = None
        self._chosen: tuple[str, GroupRecord] | None = None
        self.widget = qt.QScrollArea()
        self.widget.widgetResizable = True
        self.widget.setWidget(qt.QWidget())
        self.widget.setStyleSheet(
            "* { background: black; color: #e5e7eb; border: none; } ::item:selected { background: #334155; }"
        )
        self._grid = qt.QGridLayout(self.widget.widget())
        self._grid.setVerticalSpacing(0)
        self._grid.setContentsMargins(6, 0, 0, 0)
        self._grid.setColumnStretch(1, 1)
        self.rows = {name: self._add_row(place) for place, name in enumerate([*VIEW_AXES, "slices"])}
        for view in VIEW_AXES:
            on(self.rows[view][1].itemClicked, partial(self._on_group_clicked, view))
        on(self.rows["slices"][1].itemClicked, self._on_slice_clicked)
        container.layout().addWidget(self.widget)
        self.show(None)

    def show(self, report_data: ReportData | None) -> None:
        self._views = {each["view"]: each for each in report_data.record.get("views", [])} if report_data else {}
        self._drawer = SliceDrawer(report_data.maps[UPTAKE]) if report_data else None
        for label, tiles in self.rows.values():
            label.text = ""
            tiles.clear()
        if not self._views:
            self.rows["axial"][0].text = "The slice groups of a classified scan appear here."
            return
        for name, view in self._views.items():
            scores = " ".join(
                f'<span style="color: {DIAGNOSES[each].colour}">{each}&nbsp;{score:.2f}</span>'
                for each, score in view["probabilities"].items()
                if each in DIAGNOSES
            )
            label, _ = self.rows[name]
            label.text = f"<b>{name.title()}</b>, weight {view['weight']:.1f}<br>{scores}<br>{_SIDES[name]}"
            for group in view["groups"]:
                self._add_group(name, group)
        used = [
            (name, group) for name, view in self._views.items() for group in view["groups"] if group["probabilities"]
        ]
        self._show_slices(*max(used, key=lambda each: max((each[1]["probabilities"] or {}).values())))

    def _add_row(self, place: int) -> tuple[Widget, Widget]:
        label, tiles = qt.QLabel(), qt.QListWidget()
        label.wordWrap = True
        label.setFixedWidth(label.fontMetrics().horizontalAdvance("Sagittal, weight 0.00") + 15)
        tiles.viewMode, tiles.movement, tiles.isWrapping = qt.QListView.IconMode, qt.QListView.Static, False
        tiles.iconSize, tiles.verticalScrollBarPolicy = qt.QSize(*_TILE_SIZE), qt.Qt.ScrollBarAlwaysOff
        tiles.setFixedHeight(_TILE_SIZE[1] + 2 * label.fontMetrics().height() + 20)
        self._grid.addWidget(label, place, 0)
        self._grid.addWidget(tiles, place, 1)
        return label, tiles

    def _add_group(self, view: str, group: GroupRecord) -> None:
        scores, slices_mm = group["probabilities"], group["slices_mm"]
        vote = "{} {:.2f}".format(*max(scores.items(), key=lambda each: each[1])) if scores else "not used"
        tile = self._tile(view, _middle(group), bool(scores))
        left = 0.0
        for name, score in (scores or {}).items():
            bar = (left, tile.height - _BAR_HEIGHT, left := left + score * tile.width, tile.height)
            ImageDraw.Draw(tile).rectangle(bar, DIAGNOSES[name].colour)
        span = f"{position_caption(view, slices_mm[0])} to {slices_mm[-1]:.0f} mm"
        self._add_tile(
            view,
            tile,
            f"{position_caption(view, _middle(group))}\n{vote}",
            f"{span}\n{scores_line(scores)}",
        )

    def _show_slices(self, view: str, group: GroupRecord) -> None:
        self._chosen = view, group
        for name in VIEW_AXES:
            self.rows[name][1].setCurrentRow(group["number"] if name == view else -1)
        label, tiles = self.rows["slices"]
        label.text = f"<b>Slices</b> of {view} group {group['number'] + 1}"
        tiles.clear()
        for position_mm in group["slices_mm"]:
            is_read = position_mm in group["read_mm"]
            text = f"{position_caption(view, position_mm)}\n{'read' if is_read else 'not read'}"
            self._add_tile("slices", self._tile(view, position_mm, is_read), text, "")

    def _tile(self, view: str, position_mm: float, is_used: bool) -> Image.Image:
        assert self._drawer
        picture, tile = self._drawer.plain(view, position_mm).image, Image.new("RGB", _TILE_SIZE)
        picture.thumbnail((tile.width, tile.height - _BAR_HEIGHT))
        tile.paste(picture, ((tile.width - picture.width) // 2, 0))
        return tile if is_used else ImageEnhance.Brightness(tile).enhance(0.35)

    def _add_tile(self, row: str, tile: Image.Image, text: str, tip: str) -> None:
        icon, pixmap = qt.QIcon(), as_pixmap(tile)
        for mode in (qt.QIcon.Normal, qt.QIcon.Selected):
            icon.addPixmap(pixmap, mode)
        item = qt.QListWidgetItem(icon, text)
        item.setToolTip(tip.strip())
        self.rows[row][1].addItem(item)

    def _on_group_clicked(self, view: str) -> None:
        group = self._views[view]["groups"][self.rows[view][1].currentRow]
        self._show_slices(view, group)
        self._on_slice_chosen(view, _middle(group))

    def _on_slice_clicked(self) -> None:
        if self._chosen:
            view, group = self._chosen
            self._on_slice_chosen(view, group["slices_mm"][self.rows["slices"][1].currentRow])


def _middle(group: GroupRecord) -> float:
    return (group["slices_mm"][0] + group["slices_mm"][-1]) / 2

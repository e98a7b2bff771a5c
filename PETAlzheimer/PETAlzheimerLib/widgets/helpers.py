"""Small things that PythonQt makes long."""

import html
import io
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import qt
import slicer
from PIL import Image

from pet_alzheimer.runtime.errors import Refusal

# Widgets carry no types that a checker can read.
type Ui = Any
type Widget = Any


def on(signal: Any, slot: Callable[[], object]) -> None:
    """The slot gets none of the signal's arguments, and its errors reach the user: PythonQt would swallow them."""

    def guarded(*_: object) -> None:
        try:
            slot()
        except (Refusal, OSError) as error:
            slicer.util.errorDisplay(html.escape(str(error)))
        except Exception as error:
            traceback.print_exc()
            slicer.util.errorDisplay(html.escape(f"Failed unexpectedly: {error!r}"))

    signal.connect(guarded)


@contextmanager
def silenced(*widgets: Widget) -> Iterator[None]:
    before = [widget.blockSignals(True) for widget in widgets]
    try:
        yield
    finally:
        for widget, was_blocked in zip(widgets, before, strict=True):
            widget.blockSignals(was_blocked)


def show_text(label: Widget, *lines: str | None) -> None:
    """An empty label takes no room."""
    label.text = "\n".join(filter(None, lines))
    label.visible = bool(label.text)


def set_choices(box: Widget, choices: Sequence[str], chosen: int) -> None:
    with silenced(box):
        if [box.itemText(place) for place in range(box.count)] != list(choices):
            box.clear()
            box.addItems(list(choices))
        box.currentIndex = chosen


def set_rows(table: Widget, header: Sequence[str], rows: Sequence[Sequence[str]], first: int = 0) -> None:
    """Rows before `first` are there already."""
    table.columnCount, table.rowCount = len(header), len(rows)
    table.setHorizontalHeaderLabels(list(header))
    table.verticalHeader().visible = False
    table.verticalHeader().defaultSectionSize = table.fontMetrics().height() + 4
    for row in range(first, len(rows)):
        for column, text in enumerate(rows[row]):
            item = qt.QTableWidgetItem(text)
            item.setToolTip(f"<p>{html.escape(text)}</p>")
            table.setItem(row, column, item)
    table.resizeColumnsToContents()
    table.horizontalHeader().setSectionResizeMode(0, qt.QHeaderView.Stretch)


def as_pixmap(image: Image.Image) -> Widget:
    data, pixmap = io.BytesIO(), qt.QPixmap()
    image.save(data, "BMP")
    pixmap.loadFromData(qt.QByteArray(data.getvalue()))
    return pixmap

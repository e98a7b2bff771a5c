"""The reading layout: three slice views over the slice groups."""

from functools import cache

import qt
import slicer

from .helpers import Widget

LAYOUT_ID = 2018
_TAG = "petalzheimergroups"
_SLICE_VIEW = """
<item><view class="vtkMRMLSliceNode" singletontag="{}">
  <property name="orientation" action="default">{}</property>
  <property name="viewlabel" action="default">{}</property>
  <property name="viewcolor" action="default">{}</property>
</view></item>"""
_VIEWS = [
    ("Red", "Axial", "R", "#F34A33"),
    ("Yellow", "Sagittal", "Y", "#EDD54C"),
    ("Green", "Coronal", "G", "#6EB04B"),
]
_DESCRIPTION = f"""
<layout type="vertical" split="true">
  <item splitSize="480"><layout type="horizontal">
    {"".join(_SLICE_VIEW.format(*view) for view in _VIEWS)}
  </layout></item>
  <item splitSize="520"><{_TAG}></{_TAG}></item>
</layout>"""


@cache
def register_layout() -> tuple[Widget, Widget]:
    """The widget that the slice groups go in, and its factory, which must be kept alive.

    Called at start-up, since a saved scene names its layout by number alone.
    """
    container, factory = qt.QWidget(), slicer.qSlicerSingletonViewFactory()
    qt.QVBoxLayout(container).setContentsMargins(0, 0, 0, 0)
    factory.setTagName(_TAG)
    factory.setWidget(container)
    if manager := slicer.app.layoutManager():
        manager.registerViewFactory(factory)
        manager.layoutLogic().GetLayoutNode().AddLayoutDescription(LAYOUT_ID, _DESCRIPTION)
    return container, factory

"""All that a report is drawn from. It needs no torch, so Slicer can keep it in a scene and print from it."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ..domain.classes import ClassSet
from ..domain.maps import activation_name, heatmap_name
from ..domain.record import ResultRecord, classes_of
from ..io.identity import Identity, identity_lines
from .anonymity import anonymous_record


@dataclass(frozen=True)
class SignOff:
    reader: str = ""
    visual_read: str = ""
    impression: str = ""


@dataclass(frozen=True, eq=False)
class ReportData:
    record: ResultRecord  # as in `result.json`
    maps: Mapping[str, np.ndarray]  # by the names in `domain.maps`
    identity: Identity
    sign_off: SignOff = SignOff()

    @property
    def heading(self) -> list[str]:
        """Whose scan this is, and which."""
        minutes = self.record["minutes_after_injection"]
        scan = [
            self.record["scan"],
            self.record["tracer"],
            "" if minutes is None else f"{minutes:.0f} min after injection",
        ]
        return [*identity_lines(self.identity), " · ".join(filter(None, scan))]

    @property
    def classes(self) -> ClassSet | None:
        return classes_of(self.record)

    @property
    def main_heatmap(self) -> str | None:
        """The name of the target class's heatmap, if there is one."""
        name = heatmap_name(self.classes.target) if self.classes else None
        return name if name in self.maps else None

    @property
    def branches(self) -> list[str]:
        return [name.removeprefix(activation_name("")) for name in self.maps if name.startswith(activation_name(""))]

    @property
    def has_study(self) -> bool:
        """Whether there is a DICOM study to file a report in."""
        return "StudyInstanceUID" in self.identity

    def anonymous(self, file_names: Iterable[str] = ()) -> "ReportData":
        """Without the patient, and without the names of files, which are often theirs."""
        parts = (part for value in self.identity.values() for part in re.split("[=^]", value))
        record = anonymous_record(self.record, [*file_names, *parts])
        return dataclasses.replace(self, record=record, identity={})

"""All that a report is drawn from. It needs no torch, so Slicer can keep it in a scene and print from it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..scans.identity import Identity, identity_lines

Record = dict[str, Any]

UPTAKE = "uptake"
PROJECTIONS = "projections"
Z_PROJECTIONS = "z-projections"
Z_MAP = "zmap"
UNSEEN = "unseen"


def heatmap_name(diagnosis: str) -> str:
    return f"heatmap-{diagnosis}"


def activation_name(branch: str) -> str:
    return f"activation-{branch}"


@dataclass(frozen=True)
class SignOff:
    reader: str = ""
    visual_read: str = ""
    impression: str = ""


@dataclass(frozen=True, eq=False)
class Dossier:
    record: Record  # as in `result.json`
    maps: Mapping[str, np.ndarray]  # the projections are (faces, y, z), and all others lie on `MNI_GRID`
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
    def classes(self) -> list[str]:
        return list(self.record.get("probabilities", ()))

    @property
    def branches(self) -> list[str]:
        return [name.removeprefix(activation_name("")) for name in self.maps if name.startswith(activation_name(""))]

    @property
    def has_study(self) -> bool:
        """Whether there is a DICOM study to file a report in."""
        return "StudyInstanceUID" in self.identity

    def anonymous(self) -> "Dossier":
        """Without the patient, and without the file's name, which is often theirs."""
        return dataclasses.replace(self, record=self.record | {"scan": None}, identity={})

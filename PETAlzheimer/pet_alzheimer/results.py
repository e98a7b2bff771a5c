"""What the pipeline gives for one scan."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .classification import Classification
from .notices import MEASUREMENT_NOTICE
from .options import File, Options
from .preparation import PreparedScan
from .quantify.measurements import Measurements
from .space.atlas import MNI_GRID
from .space.sampling import resample
from .tensors import to_array, to_tensor


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    source: str | None  # the path as it was given; None for an image in memory
    scan: PreparedScan
    measurements: Measurements
    classification: Classification | None
    options: Options

    def __repr__(self) -> str:
        return f"<Result label={self.label} suvr={self.suvr:.3f}. {self.notice}>"

    @property
    def label(self) -> str | None:
        """The group that the pattern resembles, or "indeterminate"."""
        return self.classification.label if self.classification else None

    @property
    def probabilities(self) -> dict[str, float]:
        return self.classification.probabilities if self.classification else {}

    @property
    def suvr(self) -> float:
        return self.measurements.suvr

    @property
    def template_to_scan(self) -> np.ndarray:
        return self.scan.aligned.alignment.template_to_scan

    @property
    def notice(self) -> str:
        return self.classification.card.notice if self.classification else MEASUREMENT_NOTICE

    @property
    def maps(self) -> dict[str, np.ndarray]:
        """Whichever of the heatmap, activation maps and z-map were made, on `MNI_GRID`."""
        z_scores = self.measurements.z_scores
        return (self.classification.maps if self.classification else {}) | (
            {"zmap": z_scores.voxels} if z_scores else {}
        )

    @property
    def heatmap(self) -> np.ndarray | None:
        """[i, j, k] on the scan's own grid. Positive supports AD."""
        return self.on_own_grid("heatmap") if "heatmap" in self.maps else None

    def on_own_grid(self, name: str) -> np.ndarray:
        own, source = self.scan.own_grid, MNI_GRID.moved(self.template_to_scan)
        box = own.box_around(source.corners_mm)
        values = np.zeros(own.shape, np.float32, order="F")
        values[box] = to_array(resample(to_tensor(self.maps[name]), source, own.cropped(box)))
        return values

    def save(self, folder: File) -> None:
        """Writes `result.json`, `report.html` and the maps into the folder."""
        from .report.folder import write_result  # The report's modules import this one.

        write_result(self, Path(folder))

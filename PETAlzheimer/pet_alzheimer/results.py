"""What the pipeline gives for one scan."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .classification import Classification
from .notices import MEASUREMENT_NOTICE
from .options import File, Options
from .preparation import PreparedScan
from .quantify.measurements import Measurements
from .report import dossier
from .space.atlas import MNI_GRID
from .space.grid import Grid
from .space.sampling import resample
from .tensors import to_array, to_tensor


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    source: str | None  # the path as it was given; None for an image in memory
    scan: PreparedScan
    measurements: Measurements
    classification: Classification | None
    options: Options
    device_note: str | None = None  # why CUDA was not used, where it was expected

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
    def heatmap(self) -> np.ndarray | None:
        """[i, j, k] on the scan's own grid. Positive supports AD."""
        heatmap = self.classification.heatmap if self.classification else None
        return None if heatmap is None else self.resampled(heatmap, self.scan.own_grid)

    @property
    def maps(self) -> dict[str, np.ndarray]:
        """As a `Dossier` holds them."""
        maps = {dossier.UPTAKE: self.scan.aligned.uptake, dossier.PROJECTIONS: self.measurements.projections}
        if classification := self.classification:
            maps |= {dossier.heatmap_name(name): each for name, each in reversed(classification.heatmaps.items())}
            maps |= {dossier.activation_name(name): each for name, each in classification.activations.items()}
        if z_scores := self.measurements.z_scores:
            maps |= {dossier.Z_MAP: z_scores.voxels, dossier.Z_PROJECTIONS: z_scores.projections}
        return maps

    def resampled(self, values: np.ndarray, grid: Grid) -> np.ndarray:
        """One of `maps` on a grid in the scan's space."""
        source = MNI_GRID.moved(self.template_to_scan)
        box = grid.box_around(source.corners_mm)
        on_grid = np.zeros(grid.shape, np.float32, order="F")
        on_grid[box] = to_array(resample(to_tensor(values), source, grid.cropped(box)))
        return on_grid

    def save(self, folder: File) -> None:
        """Writes `result.json`, `report.html` and the maps into the folder."""
        from .report.folder import write_result  # That module imports this one.

        write_result(self, Path(folder))

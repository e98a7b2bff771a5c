"""What the pipeline gives for one scan."""

from dataclasses import dataclass

import numpy as np

from ..domain.maps import PROJECTIONS, UPTAKE, Z_MAP, Z_PROJECTIONS, activation_name, heatmap_name
from ..domain.notices import MEASUREMENT_NOTICE
from ..domain.options import Options
from ..preprocessing.preparation import PreparedScan
from ..quantification.measurements import Measurements
from ..runtime.tensors import to_array, to_tensor
from ..space.atlas import MNI_GRID
from ..space.grid import Grid
from ..space.sampling import resample
from .classification import Classification


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    source: str | None  # the path as it was given; None for an image in memory
    scan: PreparedScan
    measurements: Measurements
    classification: Classification | None
    options: Options
    device_note: str | None = None  # why CUDA was not used, where it was expected

    @property
    def label(self) -> str | None:
        """The group that the pattern resembles, or "indeterminate"."""
        return self.classification.label if self.classification else None

    @property
    def probabilities(self) -> dict[str, float]:
        """The score of each class. They say which group the pattern resembles, and are not a patient's risk."""
        return self.classification.probabilities if self.classification else {}

    @property
    def suvr(self) -> float:
        """The tracer's composite ROI over its reference region."""
        return self.measurements.suvr

    @property
    def template_to_scan(self) -> np.ndarray:
        """4 x 4: from MNI RAS millimetres to the scan's."""
        return self.scan.registered.registration.template_to_scan

    @property
    def notice(self) -> str:
        """The limits of use that must accompany the result."""
        return self.classification.card.notice if self.classification else MEASUREMENT_NOTICE

    @property
    def heatmap(self) -> np.ndarray | None:
        """[i, j, k] on the scan's own grid. Positive supports the model's target class: AD, for a bundled one."""
        heatmap = self.classification.heatmap if self.classification else None
        return None if heatmap is None else self.resampled(heatmap, self.scan.own_grid)

    @property
    def maps(self) -> dict[str, np.ndarray]:
        """By the names in `domain.maps`."""
        maps = {UPTAKE: self.scan.registered.uptake, PROJECTIONS: self.measurements.projections}
        if classification := self.classification:
            maps |= {heatmap_name(name): each for name, each in reversed(classification.heatmaps.items())}
            maps |= {activation_name(name): each for name, each in classification.activations.items()}
        if (
            (z_scores := self.measurements.z_scores)
            and z_scores.voxels is not None
            and z_scores.projections is not None
        ):
            maps |= {Z_MAP: z_scores.voxels, Z_PROJECTIONS: z_scores.projections}
        return maps

    def resampled(self, values: np.ndarray, grid: Grid) -> np.ndarray:
        """One of `maps` on a grid in the scan's space."""
        source = MNI_GRID.moved(self.template_to_scan)
        box = grid.box_around(source.corners_mm)
        on_grid = np.zeros(grid.shape, np.float32, order="F")
        on_grid[box] = to_array(resample(to_tensor(values), source, grid.cropped(box)))
        return on_grid

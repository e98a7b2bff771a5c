"""Normalise, classify and explain one prepared scan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from ..domain.classes import DECISION_RULES, INDETERMINATE, Scores
from ..domain.preprocessing import USUAL_FWHM_MM
from ..explain.activations import activation_maps
from ..explain.occlusion import occlusion_maps
from ..explain.paper_occlusion import paper_occlusion_maps
from ..networks.model import Model, ModelCard
from ..networks.votes import ViewVote, predict
from ..preprocessing.intensity import brain_mask, network_input
from ..preprocessing.preparation import PreparedScan
from ..quantification.differential import Pattern
from ..quantification.suvr import regional_suvr
from ..runtime.tensors import CPU, to_array
from ..space.atlas import MNI_GRID, load_atlas
from ..space.grid import Grid
from ..space.sampling import blur


@dataclass(frozen=True, eq=False)
class Classification:
    card: ModelCard
    device: str
    probabilities: Scores
    outlier_region: str | None  # where uptake is lower than the model has learned to expect
    look_alike: Pattern | None  # a pattern that the model has no class for, if its card defers to the differential
    views: tuple[ViewVote, ...]
    occlusion: str | None  # how the heatmaps were made
    heatmaps: dict[str, np.ndarray]  # for each class, on `MNI_GRID`
    activations: dict[str, np.ndarray]  # for each branch, if there are several

    @property
    def label(self) -> str:
        return INDETERMINATE if self.is_outlier else DECISION_RULES[self.card.decision_rule](self.probabilities)

    @property
    def is_outlier(self) -> bool:
        return bool(self.outlier_region or self.look_alike)

    @property
    def heatmap_thresholds(self) -> dict[str, float]:
        """The card's hold for the control mean as the filling, and not for black."""
        return self.card.heatmap_thresholds if self.occlusion == "control" else {}

    @property
    def heatmap(self) -> np.ndarray | None:
        """The evidence for the model's target class."""
        return self.heatmaps.get(self.card.classes.target)


def classify_prepared(
    scan: PreparedScan,
    model: Model,
    pattern: Pattern | None,
    occlusion: str | None,
    check_cancelled: Callable[[], None],
) -> Classification:
    model.check_made_for(scan.tracer)
    network, grid = model.network, model.network.architecture.grid
    volume = network_input(scan.registered, model.card.preprocessing, scan.acquisition.fwhm_mm, grid, network.device)
    heatmaps, activations = {}, {}
    probabilities, views = predict(network, volume)
    if occlusion:
        by_class = _occluded(model, volume, occlusion, check_cancelled)
        heatmaps = {name: on_atlas(each, grid) for name, each in zip(network.classes, by_class, strict=True)}
    if occlusion and len(network.views[0].encoders[0].branches) > 1:
        activations = {name: on_atlas(each, grid) for name, each in activation_maps(network, volume).items()}
    outlier_region = look_alike = None
    if not (model.card.defers_to_differential and pattern):
        suvr = regional_suvr(scan.registered, scan.tracer.family.reference)
        outlier_region = model.outlier_detector.outlier_region(suvr)
    elif pattern.is_look_alike:
        look_alike = pattern
    device = network.device.type
    return Classification(
        model.card, device, probabilities, outlier_region, look_alike, views, occlusion, heatmaps, activations
    )


def _occluded(model: Model, volume: torch.Tensor, occlusion: str, check_cancelled: Callable[[], None]) -> torch.Tensor:
    brain = to_array(brain_mask(model.network.architecture.grid, CPU))
    if occlusion == "paper":
        best = {view: numbers[0] for view, numbers in model.card.groups.items()}
        return paper_occlusion_maps(model.network, volume, best, brain, check_cancelled)
    return occlusion_maps(model.network, volume, brain, check_cancelled)


def on_atlas(values: torch.Tensor, grid: Grid) -> np.ndarray:
    """Blurred to the scan's resolution, which takes the steps out of the cubes."""
    return to_array(blur(values, grid, USUAL_FWHM_MM, MNI_GRID)) * load_atlas().brain

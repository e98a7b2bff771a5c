"""Normalise, classify and explain one prepared scan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from .diagnoses import INDETERMINATE, label_for
from .explain.activations import activation_maps
from .explain.occlusion import occlusion_maps
from .explain.paper_occlusion import paper_occlusion_maps
from .networks.model import Card, Model
from .networks.votes import Scores, ViewVote, poll
from .preparation import PreparedScan
from .quantify.references import USUAL_REFERENCE
from .quantify.suvr import sided_suvr
from .space.atlas import MNI_GRID, load_atlas
from .space.grid import Grid
from .space.normalise import TARGET_FWHM_MM, brain_mask, normalised
from .space.sampling import blur
from .tensors import CPU, to_array


@dataclass(frozen=True, eq=False)
class Classification:
    card: Card
    device: str
    probabilities: Scores
    oddity: str | None  # where uptake is lower than the model has learned to expect
    views: tuple[ViewVote, ...]
    occlusion: str | None  # how the heatmaps were made
    heatmaps: dict[str, np.ndarray]  # for each class, on `MNI_GRID`
    activations: dict[str, np.ndarray]  # for each branch, if there are several

    @property
    def label(self) -> str:
        return INDETERMINATE if self.oddity else label_for(self.probabilities)

    @property
    def heatmap(self) -> np.ndarray | None:
        """For AD; or for MCI, from a model that knows no AD."""
        return self.heatmaps.get(self.card.classes[-1])


def classify_prepared(
    scan: PreparedScan, model: Model, occlusion: str | None, checkpoint: Callable[[], None]
) -> Classification:
    model.check_made_for(scan.tracer)
    network, grid = model.network, model.network.design.grid
    volume = normalised(scan.aligned, scan.tracer.kind, grid, scan.acquisition.fwhm_mm, network.device)
    heatmaps, activations = {}, {}
    probabilities, views = poll(network, volume)
    if occlusion:
        by_class = _occluded(model, volume, occlusion, checkpoint)
        heatmaps = {name: on_atlas(each, grid) for name, each in zip(network.classes, by_class, strict=True)}
    if occlusion and len(network.views[0].readers[0].branches) > 1:
        activations = {name: on_atlas(each, grid) for name, each in activation_maps(network, volume).items()}
    oddity = model.familiarity.oddity(sided_suvr(scan.aligned, USUAL_REFERENCE[scan.tracer.kind]))
    return Classification(
        model.card, network.device.type, probabilities, oddity, views, occlusion, heatmaps, activations
    )


def _occluded(model: Model, volume: torch.Tensor, occlusion: str, checkpoint: Callable[[], None]) -> torch.Tensor:
    brain = to_array(brain_mask(model.network.design.grid, CPU))
    if occlusion == "paper":
        best = {view: numbers[0] for view, numbers in model.card.groups.items()}
        return paper_occlusion_maps(model.network, volume, best, brain, checkpoint)
    return occlusion_maps(model.network, volume, brain, checkpoint)


def on_atlas(values: torch.Tensor, grid: Grid) -> np.ndarray:
    """Blurred to the scan's resolution, which takes the steps out of the cubes."""
    return to_array(blur(values, grid, TARGET_FWHM_MM, MNI_GRID)) * load_atlas().brain

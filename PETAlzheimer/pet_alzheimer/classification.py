"""Normalise, classify and explain one prepared scan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from .devices import exact_arithmetic
from .diagnoses import label_for
from .explain.activations import activation_maps
from .explain.evidence import RegionalEvidence, regional_evidence
from .explain.occlusion import occlusion_map
from .explain.paper_occlusion import paper_occlusion_map
from .networks.model import Card, Model
from .networks.votes import Scores, ViewVote, poll
from .preparation import PreparedScan
from .space.atlas import MNI_GRID, load_atlas
from .space.normalise import TARGET_FWHM_MM, brain_mask, normalised
from .space.sampling import blur
from .tensors import CPU, to_array


@dataclass(frozen=True, eq=False)
class Classification:
    card: Card
    device: str
    probabilities: Scores
    views: tuple[ViewVote, ...]
    occlusion: str | None  # how the heatmap was made
    maps: dict[str, np.ndarray]  # on `MNI_GRID`: the heatmap, and an activation map for each of several branches
    evidence: list[RegionalEvidence]

    @property
    def label(self) -> str:
        return label_for(self.probabilities)


def classify_prepared(
    scan: PreparedScan, model: Model, occlusion: str | None, checkpoint: Callable[[], None]
) -> Classification:
    model.check_made_for(scan.tracer)
    network = model.network
    volume = normalised(scan.aligned, scan.tracer.kind, network.design.grid, scan.acquisition.fwhm_mm, network.device)
    with exact_arithmetic():
        probabilities, views = poll(network, volume)
        maps = _maps(model, volume, occlusion, checkpoint) if occlusion else {}
    # Blurred to the scan's resolution, which takes the steps out of the cubes.
    on_atlas = {
        name: to_array(blur(each, network.design.grid, TARGET_FWHM_MM, MNI_GRID)) * load_atlas().brain
        for name, each in maps.items()
    }
    evidence = regional_evidence(on_atlas["heatmap"]) if occlusion == "control" else []
    return Classification(model.card, network.device.type, probabilities, views, occlusion, on_atlas, evidence)


def _maps(
    model: Model, volume: torch.Tensor, occlusion: str, checkpoint: Callable[[], None]
) -> dict[str, torch.Tensor]:
    network = model.network
    brain = to_array(brain_mask(network.design.grid, CPU))
    if occlusion == "paper":
        best = {view: numbers[0] for view, numbers in model.card.groups.items()}
        maps = {"heatmap": paper_occlusion_map(network, volume, best, brain, checkpoint)}
    else:
        maps = {"heatmap": occlusion_map(network, volume, brain, checkpoint)}
    if len(network.views[0].readers[0].branches) > 1:
        maps |= {f"activation-{name}": each for name, each in activation_maps(network, volume).items()}
    return maps

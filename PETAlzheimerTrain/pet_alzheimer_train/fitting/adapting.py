"""Bringing a model to another site: its weights, or its calibration alone."""

import torch

from pet_alzheimer.domain.classes import ClassSet
from pet_alzheimer.networks.model import Model
from pet_alzheimer.networks.network import Network, fused

from .calibration import recalibration
from .network import Fit, Fitter, view_logits

# The model's own control mean counts as this many of the site's controls.
_PRIOR_CONTROLS = 2


def adapted(model: Model, fitter: Fitter) -> Fit:
    """The groups and the fusion stay the model's, which a small cohort could only choose worse."""
    network = for_classes(model.network, fitter.classes).to(fitter.settings.device)
    if fitter.settings.changes != "nothing":
        controls = len(fitter.controls)
        site_mean = fitter.control_mean().to(network.device)
        network.control_mean.lerp_(site_mean, controls / (controls + _PRIOR_CONTROLS))
        if fitter.settings.changes == "weights":
            for view in network.views:
                fitter.fit_encoders(network, view)
                fitter.fit_combiner(network, view)
        # Scans that no weight has learned from.
        unseen = fitter.validation if fitter.settings.changes == "weights" else fitter.training + fitter.validation
        logits = fused(view_logits(network, unseen), network.fusion_weights)
        labels = unseen.labels(network.device)
        network.temperature, network.offsets = recalibration(logits, labels, network.temperature, network.offsets)
    return Fit(network.requires_grad_(False), model.card.groups)


def for_classes(network: Network, classes: ClassSet) -> Network:
    """A copy that tells only some of the classes apart."""
    copy = Network(network.architecture, classes, {view.name: view.groups for view in network.views})
    places = torch.tensor([network.classes.index(name) for name in classes], device=network.device)
    state = network.state_dict()
    for name, wanted in copy.state_dict().items():
        for axis, size in enumerate(wanted.shape):
            if state[name].shape[axis] != size:
                state[name] = state[name].index_select(axis, places)
    copy.load_state_dict(state)
    return copy.eval()

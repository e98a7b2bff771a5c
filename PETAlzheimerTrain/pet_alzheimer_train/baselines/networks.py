"""The networks that are trained for comparison, on request."""

import dataclasses

import torch

from pet_alzheimer.networks.architecture import Architecture

from ..fitting.examples import Examples
from ..fitting.network import Fit, Fitter, best_group_scores, view_logits
from .autoencoder import fit_autoencoder
from .slice_models import architecture_beside, slice_model_architecture
from .volume_cnn import volume_cnn_scores

TITLES = {
    "2d-cnn": "2D CNN",
    "3d-cnn": "3D CNN",
    "plain-branch": "plain branch alone",
    "dilated-branch": "dilated branch alone",
    "vgg16": "VGG16",
    "inception-v4": "Inception-v4",
    "resnet50": "ResNet50",
    "sparse-autoencoder": "sparse autoencoder",
    "shuffled-network": "network on shuffled labels",
}


def baseline_scores(name: str, fitter: Fitter, test: Examples) -> torch.Tensor:
    """(scans, classes). Always from scratch."""
    architecture = fitter.settings.architecture
    if name == "3d-cnn":
        return volume_cnn_scores(_with(fitter, architecture), test)
    if name == "2d-cnn":
        return _best_cnn_scores(_with(fitter, architecture_beside(architecture, "cnn-bgru")), test)
    if name == "plain-branch":
        fit = _with(fitter, architecture_beside(architecture, "parallel-cnn", dilated_width=0)).fit()
    elif name == "dilated-branch":
        fit = _with(fitter, architecture_beside(architecture, "parallel-cnn", plain_width=0)).fit()
    elif name == "sparse-autoencoder":
        fit = fit_autoencoder(_with(fitter, slice_model_architecture(name, architecture)))
    else:
        fit = _with(fitter, slice_model_architecture(name, architecture)).fit()
    return fit.network.fuse(view_logits(fit.network, test)).exp()


def _with(fitter: Fitter, architecture: Architecture) -> Fitter:
    return dataclasses.replace(
        fitter, settings=dataclasses.replace(fitter.settings, architecture=architecture, start=None)
    )


def _best_cnn_scores(fitter: Fitter, test: Examples) -> torch.Tensor:
    """The one group, of any view, whose CNN does best on the validation subjects."""
    network = fitter.untrained()
    losses = {
        (view, group): loss
        for view in network.views
        for group, loss in zip(view.groups, fitter.fit_encoders(network, view), strict=True)
    }
    view, group = min(losses, key=losses.__getitem__)
    return best_group_scores(Fit(network, {view.name: [group.number]}), view, test)

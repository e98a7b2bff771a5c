"""A sparse autoencoder: one hidden layer learns to rebuild slices with few units on, and then learns the classes."""

import torch
from torch import nn
from torch.nn import functional

from pet_alzheimer.networks.network import Network
from pet_alzheimer.networks.slice_encoder import SliceEncoder, as_images

from ..fitting.examples import EncoderSlices
from ..fitting.network import Fit, Fitter
from ..fitting.stages import Stage
from .slice_models import SPARSE_UNITS

_SHARE_ON = 0.05


def fit_autoencoder(fitter: Fitter) -> Fit:
    network = fitter.untrained()
    for view in network.views:
        _learn_to_rebuild(network, view.encoders[0], fitter)
    return fitter.fit_from_scratch(network)


def _learn_to_rebuild(network: Network, encoder: SliceEncoder, fitter: Fitter) -> None:
    view = encoder.groups[0].view
    rows, columns = network.architecture.plane(view)
    hidden_layer, decoder = encoder.branches["body"], nn.Linear(SPARSE_UNITS, rows * columns).to(network.device)
    slices, held_out = (EncoderSlices(network, encoder, each) for each in (fitter.training, fitter.validation))

    def loss_of(inputs: torch.Tensor, *_: torch.Tensor) -> torch.Tensor:
        images = as_images(inputs)
        code = hidden_layer(images).flatten(1)
        on = code.float().mean(0).clamp(1e-6, 1 - 1e-6)
        divergence = _SHARE_ON * (_SHARE_ON / on).log() + (1 - _SHARE_ON) * ((1 - _SHARE_ON) / (1 - on)).log()
        return functional.mse_loss(decoder(code), images.flatten(1)) + divergence.mean()

    fitter.trainer.train(
        Stage(
            f"{view} autoencoder",
            nn.ModuleList([hidden_layer, decoder]),
            fitter.settings.schedule(network.architecture.encoder_schedule),
            slices.example_count,
            slices.batches,
            loss_of,
            lambda: float(torch.stack([loss_of(each) for each in held_out.for_inference()]).mean()),
        )
    )

"""Fits a network in stages: the slice encoders, the choice of groups, each view's combiner, and the fusion."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch

from pet_alzheimer.domain.classes import ClassSet
from pet_alzheimer.networks.network import Network, View, as_sequence
from pet_alzheimer.networks.slice_encoder import SliceEncoder

from .calibration import balanced_loss, best_fusion, combiner_loss, scan_weights, strong_groups
from .examples import Batch, EncoderSlices, Examples, shuffled_batches
from .settings import FitSettings
from .stages import Stage, Trainer


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    groups: dict[str, list[int]]  # for each view, the groups that were kept, best first


@dataclass(frozen=True, eq=False)
class Fitter:
    training: Examples
    validation: Examples
    classes: ClassSet
    settings: FitSettings
    trainer: Trainer

    def fit(self) -> Fit:
        return self.fit_from_scratch(self.untrained())

    def untrained(self) -> Network:
        architecture = self.settings.architecture
        self.trainer.reseed()
        network = Network(architecture, self.classes, {view: architecture.groups(view) for view in self.settings.views})
        network.control_mean = self.control_mean()
        return network.to(self.settings.device).eval()

    @property
    def controls(self) -> list[int]:
        """Their places among the training scans."""
        control = self.classes.index(self.classes.control)
        return [place for place, label in enumerate(self.training.classes) if label == control]

    def control_mean(self) -> torch.Tensor:
        total = torch.zeros(self.settings.architecture.grid.shape)
        for place in self.controls:
            total += self.training.volume(place)
        return total / len(self.controls)

    def fit_from_scratch(self, network: Network) -> Fit:
        groups = {}
        for view in network.views:
            losses = self.fit_encoders(network, view)
            kept = [view.groups[place] for place in strong_groups(losses, len(self.classes))]
            groups[view.name] = [group.number for group in kept]
            view.keep(kept)
            self.fit_combiner(network, view.to(network.device).eval())
        labels = self.validation.labels(network.device)
        network.fusion_weights, network.temperature = best_fusion(view_logits(network, self.validation), labels)
        return Fit(network.requires_grad_(False), groups)

    def fit_encoders(self, network: Network, view: View) -> list[float]:
        """Gives each group's validation loss."""
        share = 1 / len(network.views) / len(view.encoders)
        return [loss for encoder in view.encoders for loss in self._fit_encoder(network, encoder, share)]

    def fit_combiner(self, network: Network, view: View) -> None:
        """The encoders are frozen by now, so their features are computed once."""
        architecture, device = network.architecture, network.device
        if architecture.combiner_schedule is None:
            return
        mirrors = (False, True) if architecture.mirrored else (False,)
        inputs = torch.cat([sequences(network, view, self.training, mirror) for mirror in mirrors])
        labels = torch.cat([self.training.labels(device)] * len(mirrors))
        weights, held_out = scan_weights(labels), sequences(network, view, self.validation)

        def batches(size: int) -> Iterator[Batch]:
            for batch in shuffled_batches(len(labels), size):
                yield inputs[batch], labels[batch], weights[batch]

        self.trainer.train(
            Stage(
                f"{view.name} {architecture.view_model}",
                view.combiner,
                self.settings.schedule(architecture.combiner_schedule),
                len(labels),
                batches,
                lambda features, *truth: combiner_loss(view.combiner(features), *truth),
                lambda: float(combiner_loss(view.combiner(held_out), self.validation.labels(device))),
            )
        )

    def _fit_encoder(self, network: Network, encoder: SliceEncoder, share: float) -> list[float]:
        slices, held_out = (EncoderSlices(network, encoder, each) for each in (self.training, self.validation))

        @torch.no_grad()
        def group_losses() -> torch.Tensor:
            return balanced_loss(encoder.vote(held_out.features()), self.validation.labels(network.device)).mean(-1)

        self.trainer.train(
            Stage(
                f"{encoder.groups[0].view} CNN",
                encoder,
                self.settings.schedule(network.architecture.encoder_schedule),
                slices.example_count,
                slices.batches,
                lambda inputs, *truth: balanced_loss(encoder.vote(encoder(inputs)), *truth).mean(),
                lambda: float(group_losses().mean()),
                share,
            )
        )
        return group_losses().tolist()


def sequences(network: Network, view: View, examples: Examples, mirror: bool = False) -> torch.Tensor:
    """(scans, slices, features): what the view's combiner reads."""
    return as_sequence([EncoderSlices(network, encoder, examples).features(mirror) for encoder in view.encoders])


@torch.no_grad()
def view_logits(network: Network, examples: Examples) -> torch.Tensor:
    """(scans, views, classes)."""
    by_view = [map(view.combiner, sequences(network, view, examples).split(256)) for view in network.views]
    return torch.stack([torch.cat(list(parts)) for parts in by_view], 1)


@torch.no_grad()
def best_group_scores(fit: Fit, view: View, examples: Examples) -> torch.Tensor:
    """(scans, classes): the mean over the slices of the view's best group, from its CNN alone."""
    encoder, place = next(
        (encoder, place)
        for encoder in view.encoders
        for place, group in enumerate(encoder.groups)
        if group.number == fit.groups[view.name][0]
    )
    return encoder.vote(EncoderSlices(fit.network, encoder, examples).features())[:, place].softmax(-1).mean(1)

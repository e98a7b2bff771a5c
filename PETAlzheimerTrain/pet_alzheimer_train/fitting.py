"""Fits a network in the first paper's stages: the CNNs, the choice of groups, the BGRUs, the fusion.

It sees training and validation scans only.
"""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from pet_alzheimer.devices import exact_arithmetic
from pet_alzheimer.networks.design import Design, Recipe
from pet_alzheimer.networks.network import Network, View, as_sequence
from pet_alzheimer.networks.reader import Reader
from pet_alzheimer.space.views import VIEW_AXES

from .calibration import balanced_loss, best_fusion, scan_weights, strong_groups
from .stages import train_stage

_PIXELS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class FitSettings:
    design: Design
    device: torch.device
    seed: int = 0
    epochs: int | None = None  # for each stage, in place of the preset's
    views: tuple[str, ...] = tuple(VIEW_AXES)

    def recipe(self, preset: Recipe) -> Recipe:
        return dataclasses.replace(preset, epochs=self.epochs, least_steps=0) if self.epochs else preset


@dataclass(frozen=True, eq=False)
class Examples:
    """Some of a cohort's scans. All tensors are on the CPU."""

    volumes: torch.Tensor  # (all the cohort's scans, x, y, z)
    scans: torch.Tensor  # which of them
    labels: torch.Tensor  # for each of `scans`


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    groups: dict[str, list[int]]  # for each view, the groups that were kept, best first


def fit_network(
    training: Examples,
    validation: Examples,
    classes: Sequence[str],
    settings: FitSettings,
    on_epoch: Callable[[], object] = lambda: None,
) -> Fit:
    """The first class gives the control mean."""
    design, device = settings.design, settings.device
    with torch.random.fork_rng([device] if device.type == "cuda" else []), exact_arithmetic():
        torch.manual_seed(settings.seed)
        network = Network(design, classes, {view: design.groups(view) for view in settings.views}).to(device).eval()
        controls = training.scans[training.labels == 0]
        for part in controls.split(16):
            network.control_mean += training.volumes[part].to(network.control_mean).sum(0) / len(controls)

        fitter, groups = _Fitter(network, training, validation, settings, on_epoch), {}
        for view in network.views:
            losses = [loss for reader in view.readers for loss in fitter.fit_reader(reader)]
            kept = [view.groups[place] for place in strong_groups(losses, len(classes))]
            groups[view.name] = [group.number for group in kept]
            view.keep(kept)
            view.to(device).eval()
            if design.combiner_recipe:
                fitter.fit_combiner(view, settings.recipe(design.combiner_recipe))

        logits, labels = view_logits(network, validation), validation.labels.to(device)
        network.fusion_weights, network.temperature = best_fusion(logits, labels)
    return Fit(network.requires_grad_(False), groups)


@torch.no_grad()
def view_logits(network: Network, examples: Examples) -> torch.Tensor:
    """(scans, views, classes)."""
    return torch.stack(
        [
            torch.cat([view.combiner(part) for part in _sequences(network, view, examples).split(256)])
            for view in network.views
        ],
        1,
    )


@dataclass(frozen=True, eq=False)
class _Fitter:
    network: Network
    training: Examples
    validation: Examples
    settings: FitSettings
    on_epoch: Callable[[], object]

    def fit_reader(self, reader: Reader) -> list[float]:
        """An example is one slice from each of the reader's groups. Gives each group's validation loss."""
        network, training, device = self.network, self.training, self.settings.device
        starts = torch.tensor([[group.slices.start] for group in reader.groups])
        depth = len(reader.groups[0].slices)
        labels, weights = training.labels.to(device), scan_weights(training.labels).to(device)

        def loss_of(batch: torch.Tensor) -> torch.Tensor:
            scans, indices = batch // depth, starts + (batch % depth)[:, None, None]
            mirror = torch.rand(len(batch)) < (0.5 if network.design.mirrored else 0)
            slices = _slices(network, reader, training.volumes, training.scans[scans], indices, mirror)
            return balanced_loss(reader.vote(reader(slices)), labels[scans], weights[scans]).mean()

        @torch.no_grad()
        def group_losses() -> torch.Tensor:
            logits = reader.vote(_features(network, reader, self.validation, mirror=False))
            return balanced_loss(logits, self.validation.labels.to(device)).mean(-1)

        recipe = self.settings.recipe(network.design.reader_recipe)
        train_stage(reader, recipe, len(labels) * depth, loss_of, lambda: float(group_losses().mean()), self.on_epoch)
        return group_losses().tolist()

    def fit_combiner(self, view: View, recipe: Recipe) -> None:
        """The readers are frozen by now, so their features are computed once."""
        network, device = self.network, self.settings.device
        mirrors = (False, True) if network.design.mirrored else (False,)
        sequences = torch.cat([_sequences(network, view, self.training, mirror) for mirror in mirrors])
        labels = self.training.labels.repeat(len(mirrors)).to(device)
        weights = scan_weights(labels)
        held_out, held_out_labels = _sequences(network, view, self.validation), self.validation.labels.to(device)
        train_stage(
            view.combiner,
            recipe,
            len(labels),
            lambda batch: balanced_loss(view.combiner(sequences[batch]), labels[batch], weights[batch]),
            lambda: float(balanced_loss(view.combiner(held_out), held_out_labels)),
            self.on_epoch,
        )


def _sequences(network: Network, view: View, examples: Examples, mirror: bool = False) -> torch.Tensor:
    return as_sequence([_features(network, reader, examples, mirror) for reader in view.readers])


@torch.no_grad()
def _features(network: Network, reader: Reader, examples: Examples, mirror: bool) -> torch.Tensor:
    rows, columns = network.design.plane(reader.groups[0].view)
    parts = examples.scans.split(max(1, _PIXELS_AT_ONCE // (reader.read.numel() * rows * columns)))
    return torch.cat(
        [
            reader(_slices(network, reader, examples.volumes, scans, reader.read, torch.full([len(scans)], mirror)))
            for scans in parts
        ]
    )


def _slices(
    network: Network,
    reader: Reader,
    volumes: torch.Tensor,
    scans: torch.Tensor,
    indices: torch.Tensor,
    mirror: torch.Tensor,
) -> torch.Tensor:
    """As `Network.slices`, with left and right swapped in the scans that `mirror` marks."""
    view = reader.groups[0].view
    if view == "sagittal":
        opposite = volumes.shape[1] - 1 - indices
        return network.slices(volumes, view, torch.where(mirror[:, None, None], opposite, indices), scans)
    slices = network.slices(volumes, view, indices, scans)
    slices[mirror] = slices[mirror].flip(-2)
    return slices

"""A whole classifier: slices in up to three views, a score from each view, and their calibrated fusion."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn

from ..domain.classes import ClassSet
from .architecture import Architecture
from .groups import SliceGroup
from .slice_encoder import SliceEncoder

# Brings a typical difference from the control mean near 1.
_CENTRED_GAIN = 5.0


class View(nn.Module):
    def __init__(self, architecture: Architecture, groups: Sequence[SliceGroup], class_count: int) -> None:
        super().__init__()
        self.name = groups[0].view
        self._architecture, self._class_count = architecture, class_count
        self._assemble(architecture.encoders(groups, class_count))

    @property
    def encoders(self) -> list[SliceEncoder]:
        return [encoder for encoder in self.cnns if isinstance(encoder, SliceEncoder)]

    @property
    def groups(self) -> list[SliceGroup]:
        return [group for encoder in self.encoders for group in encoder.groups]

    def keep(self, groups: Sequence[SliceGroup]) -> None:
        """Drops the other groups, and starts the combiner afresh."""
        encoders = [encoder for encoder in self.encoders if set(encoder.groups) & set(groups)]
        for encoder in encoders:
            encoder.keep([group for group in encoder.groups if group in groups])
        self._assemble(encoders)

    def _assemble(self, encoders: list[SliceEncoder]) -> None:
        self.cnns = nn.ModuleList(encoders)
        self.combiner = self._architecture.combiner(
            sum(len(group.inference_slices) for group in self.groups), self._class_count
        )


class Network(nn.Module):
    """Takes volumes (batch, x, y, z) on `architecture.grid` and gives calibrated log-probabilities (batch, classes)."""

    control_mean: torch.Tensor
    fusion_weights: torch.Tensor
    temperature: torch.Tensor
    offsets: torch.Tensor  # to each class's logit, from recalibration to a site

    def __init__(
        self, architecture: Architecture, classes: ClassSet, groups: Mapping[str, Sequence[SliceGroup]]
    ) -> None:
        super().__init__()
        self.architecture, self.classes = architecture, classes
        self.by_view = nn.ModuleDict({view: View(architecture, each, len(classes)) for view, each in groups.items()})
        self.register_buffer("control_mean", torch.zeros(architecture.grid.shape))
        self.register_buffer("fusion_weights", torch.full([len(groups)], 1 / len(groups)))
        self.register_buffer("temperature", torch.ones(()))
        self.register_buffer("offsets", torch.zeros(len(classes)))

    @property
    def views(self) -> list[View]:
        return [view for view in self.by_view.values() if isinstance(view, View)]

    @property
    def device(self) -> torch.device:
        return self.control_mean.device

    def forward(self, volumes: torch.Tensor) -> torch.Tensor:
        return self.fuse(torch.stack([view.combiner(self.sequence(volumes, view)) for view in self.views], 1))

    def sequence(self, volumes: torch.Tensor, view: View) -> torch.Tensor:
        """(batch, slices, features): what the view's combiner reads."""
        return as_sequence(
            [encoder(self.slices(volumes, view.name, encoder.inference_slices)) for encoder in view.encoders]
        )

    def slices(self, volumes: torch.Tensor, view: str, indices: torch.Tensor) -> torch.Tensor:
        """(batch, groups, slices, rows, columns) as the encoders take them. `indices` is (groups, slices)."""
        return self.as_input(self.architecture.planes(view, volumes)[:, indices], view, indices)

    def as_input(self, planes: torch.Tensor, view: str, indices: torch.Tensor) -> torch.Tensor:
        """From the planes at those indices, on any device and in any precision."""
        planes = planes.to(self.control_mean)
        if not self.architecture.centred:
            return planes
        return (planes - self.architecture.planes(view, self.control_mean)[indices]) * _CENTRED_GAIN

    def fuse(self, view_logits: torch.Tensor) -> torch.Tensor:
        """From (batch, views, classes)."""
        return (fused(view_logits, self.fusion_weights) / self.temperature + self.offsets).log_softmax(-1)


def as_sequence(features: Sequence[torch.Tensor]) -> torch.Tensor:
    """Joins the encoders' features, each (batch, groups, slices, features), in the order of their slices."""
    return torch.cat([each.flatten(1, 2) for each in features], 1)


def fused(view_logits: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The logarithm of the weighted mean of the views' probabilities."""
    return (view_logits.log_softmax(-1) + weights.log()[..., None]).logsumexp(-2)

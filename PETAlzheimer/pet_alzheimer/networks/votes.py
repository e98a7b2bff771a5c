"""A network's answer for one scan, with the votes of its parts."""

from dataclasses import dataclass

import torch

from ..domain.classes import Scores
from ..space.views import VIEW_AXES
from .groups import SliceGroup
from .network import Network, View, as_sequence


@dataclass(frozen=True)
class GroupVote:
    number: int
    slices_mm: tuple[float, ...]  # in MNI, along the view's axis
    read_mm: tuple[float, ...]  # the slices that the network looked at: none, if it dropped the group
    probabilities: Scores | None


@dataclass(frozen=True)
class ViewVote:
    view: str
    weight: float
    probabilities: Scores
    groups: tuple[GroupVote, ...]


@torch.no_grad()
def predict(network: Network, volume: torch.Tensor) -> tuple[Scores, tuple[ViewVote, ...]]:
    votes, logits = [], []
    for view, weight in zip(network.views, network.fusion_weights.tolist(), strict=True):
        features = [
            encoder(network.slices(volume[None], view.name, encoder.inference_slices)) for encoder in view.encoders
        ]
        logits.append(view.combiner(as_sequence(features))[0])
        groups = _group_votes(network, view, features)
        votes.append(ViewVote(view.name, round(weight, 3), _scores(network, logits[-1].softmax(0)), groups))
    return _scores(network, network.fuse(torch.stack(logits)).exp()), tuple(votes)


def _group_votes(network: Network, view: View, features: list[torch.Tensor]) -> tuple[GroupVote, ...]:
    scores: dict[SliceGroup, Scores] = {
        group: _scores(network, slices.mean(0))
        for encoder, each in zip(view.encoders, features, strict=True)
        for group, slices in zip(encoder.groups, encoder.vote(each)[0].softmax(-1), strict=True)
    }
    positions_mm = network.architecture.grid.positions_mm(VIEW_AXES[view.name]).tolist()
    return tuple(
        GroupVote(
            group.number,
            slices_mm=tuple(positions_mm[index] for index in group.slices),
            read_mm=tuple(positions_mm[index] for index in group.inference_slices if group in scores),
            probabilities=scores.get(group),
        )
        for group in network.architecture.groups(view.name)
    )


def _scores(network: Network, probabilities: torch.Tensor) -> Scores:
    return dict(zip(network.classes, probabilities.tolist(), strict=True))

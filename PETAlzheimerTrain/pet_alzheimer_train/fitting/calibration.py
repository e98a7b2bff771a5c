"""The choices that are made on validation subjects: groups, fusion weights, temperature and offsets."""

import itertools
import math

import torch
from torch.nn import functional

from pet_alzheimer.explain.occlusion import log_odds
from pet_alzheimer.networks.network import fused

# Of a change in an offset, or in the logarithm of the temperature.
_PRIOR_SD = 0.5
_CERTAIN_LOG_ODDS = 2.5
_LOG_ODDS_WEIGHT = 0.1


def balanced_loss(logits: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor | None = None) -> torch.Tensor:
    """Log loss of (scans, ..., classes), by default with every class counting the same. One value for each `...`."""
    weights = scan_weights(labels) if weights is None else weights
    if labels.is_floating_point():
        targets = labels.view(len(labels), *[1] * (logits.ndim - 2), -1)
        return -torch.tensordot(weights, (logits.float().log_softmax(-1) * targets).sum(-1), 1) / len(labels)
    chosen = labels.view(-1, *[1] * (logits.ndim - 1)).expand(*logits.shape[:-1], 1)
    return -torch.tensordot(weights, logits.float().log_softmax(-1).gather(-1, chosen)[..., 0], 1) / len(labels)


def combiner_loss(logits: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor | None = None) -> torch.Tensor:
    """Log loss; and where a soft label is all but certain, the error in its log-odds as well.

    Log loss alone lets the log-odds level off on clear scans, whose occlusion heatmaps would then be the faintest.
    """
    loss = balanced_loss(logits, labels, weights)
    if not labels.is_floating_point():
        return loss
    true, predicted = log_odds(labels.clamp(min=1e-7).log()), log_odds(logits.float())
    errors = functional.smooth_l1_loss(predicted, true, reduction="none") * (true > _CERTAIN_LOG_ODDS)
    return loss + _LOG_ODDS_WEIGHT * errors.sum(-1).mean()


def scan_weights(labels: torch.Tensor) -> torch.Tensor:
    """Weights with a mean of 1, so that scores do not depend on how many of each class the cohort happens to hold."""
    if labels.is_floating_point():  # Soft labels hold their priors already.
        return labels.new_ones(len(labels))
    counts = labels.bincount()
    return (len(labels) / (counts > 0).sum() / counts)[labels]


def strong_groups(losses: list[float], class_count: int) -> list[int]:
    """The places to keep, best first: the better half, and any group with half the best one's gain on chance."""
    ranked = sorted(range(len(losses)), key=losses.__getitem__)
    gains = [math.log(class_count) - losses[place] for place in ranked]
    return [place for rank, place in enumerate(ranked) if rank < len(ranked) / 2 or gains[rank] > gains[0] / 2]


def best_fusion(view_logits: torch.Tensor, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The views' weights, in steps of 0.1, and the temperature, from (scans, views, classes).

    No view gets less than 0.1: with none, its slices would have no say in the heatmap either.
    """
    tenths = [each for each in itertools.product(range(1, 11), repeat=view_logits.shape[1]) if sum(each) == 10]
    weights = torch.tensor(tenths).to(view_logits) / 10
    temperatures = torch.logspace(-1, 1, 101, device=view_logits.device)
    targets = labels if labels.is_floating_point() else _softened(labels, view_logits.shape[-1])
    losses = torch.stack(
        [
            -((fused(view_logits, each) / temperatures[:, None, None]).log_softmax(-1) * targets).sum((1, 2))
            for each in weights
        ]
    )
    best_weights, best_temperature = divmod(int(losses.argmin()), len(temperatures))
    return weights[best_weights], temperatures[best_temperature]


def _softened(labels: torch.Tensor, class_count: int) -> torch.Tensor:
    """As Platt does it, and weighted: a few subjects, all told apart, must not make the model certain."""
    counts = labels.bincount()[labels, None]
    return (
        (counts * functional.one_hot(labels, class_count) + 1) / (counts + class_count) * scan_weights(labels)[:, None]
    )


def recalibration(
    logits: torch.Tensor, labels: torch.Tensor, temperature: torch.Tensor, offsets: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """A temperature and an offset for each class, which leave the given ones only as far as the scans justify."""
    change = logits.new_zeros(1 + len(offsets), requires_grad=True)
    optimiser = torch.optim.LBFGS([change], max_iter=100, line_search_fn="strong_wolfe")

    def cost() -> torch.Tensor:
        optimiser.zero_grad()
        moved = logits / (temperature * change[0].exp()) + offsets + change[1:]
        total = len(labels) * balanced_loss(moved, labels) + (change / _PRIOR_SD).square().sum() / 2
        total.backward()
        return total

    optimiser.step(cost)
    return temperature * change.detach()[0].exp(), offsets + change.detach()[1:]

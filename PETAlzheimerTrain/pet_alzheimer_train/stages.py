"""The loop that trains one part of a network, and stops where validation says so."""

import copy
import math
from collections.abc import Callable

import torch
from torch import nn

from pet_alzheimer.networks.design import Recipe

PATIENCE_EPOCHS = 10


def train_stage(
    part: nn.Module,
    recipe: Recipe,
    example_count: int,
    loss_of: Callable[[torch.Tensor], torch.Tensor],
    validation_loss: Callable[[], float],
    on_epoch: Callable[[], object],
) -> None:
    """`loss_of` takes a batch of example numbers. The part is left as it was after its best epoch."""
    batch_count = math.ceil(example_count / recipe.batch)
    epochs = max(recipe.epochs, math.ceil(recipe.least_steps / batch_count))
    optimiser = _optimiser(part, recipe)
    best_loss, best_epoch, best_state = math.inf, 0, part.state_dict()
    for epoch in range(epochs):
        part.train()
        for number, batch in enumerate(torch.randperm(example_count).tensor_split(batch_count)):
            optimiser.param_groups[0]["lr"] = _rate(recipe, (epoch + (number + 0.5) / batch_count) / epochs)
            optimiser.zero_grad()
            loss_of(batch).backward()
            optimiser.step()
        part.eval()
        with torch.no_grad():
            loss = validation_loss()
        on_epoch()
        if loss < best_loss:
            best_loss, best_epoch, best_state = loss, epoch, copy.deepcopy(part.state_dict())
        elif epoch - best_epoch >= PATIENCE_EPOCHS and recipe.optimiser != "one-cycle":
            break
    part.load_state_dict(best_state)
    part.zero_grad()


def _optimiser(part: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.optimiser in ("momentum", "nesterov"):
        nesterov = recipe.optimiser == "nesterov"
        return torch.optim.SGD(part.parameters(), recipe.rate, 0.9, weight_decay=recipe.weight_decay, nesterov=nesterov)
    adam = torch.optim.Adam if recipe.optimiser == "adam" else torch.optim.AdamW
    # torch has had the fused step for the CPU since 2.4.
    return adam(part.parameters(), recipe.rate, weight_decay=recipe.weight_decay, fused=torch.__version__ >= "2.4")


def _rate(recipe: Recipe, progress: float) -> float:
    if recipe.optimiser != "one-cycle":
        return recipe.rate
    return recipe.rate * min(progress / 0.15, (1 - progress) / 0.85)

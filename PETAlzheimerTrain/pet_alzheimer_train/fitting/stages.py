"""The loop that trains one part of a network, stops where validation says so, and resumes to the same result."""

import copy
import itertools
import math
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn

from pet_alzheimer.networks.architecture import Schedule
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.files import written_whole

from .examples import Batch

PATIENCE_EPOCHS = 10
SECONDS_BETWEEN_CHECKPOINTS = 30.0


@dataclass(frozen=True, eq=False)
class Stage:
    kind: str  # such as "axial CNN"
    part: nn.Module
    schedule: Schedule
    example_count: int
    batches: Callable[[int], Iterator[Batch]]  # an epoch, in batches of about that size
    loss_of: Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]
    validation_loss: Callable[[], float]
    share: float = 0.0  # of the whole fit's time


@dataclass(eq=False)
class Trainer:
    """Trains the stages of one fit in order, and seeds the random generator anew for each stage and epoch."""

    seed: int = 0
    mixed_precision: bool = False
    checkpoints: Path | None = None
    on_progress: Callable[[float], object] = lambda share: None
    # For each stage: its kind, and the training and validation loss of each epoch.
    curves: list[tuple[str, list[tuple[float, float]]]] = field(default_factory=list)

    def reseed(self, epoch: int = -1) -> None:
        # The CPU's generator takes only 32 bits.
        torch.manual_seed(zlib.crc32(repr((self.seed, len(self.curves), epoch)).encode()))

    def train(self, stage: Stage) -> None:
        """The part is left as it was after its best epoch."""
        name = f"{'mixed-' * self.mixed_precision}stage-{len(self.curves)}.pt"
        file = self.checkpoints / name if self.checkpoints else None
        stored = torch.load(file, "cpu", weights_only=True) if file and file.exists() else {"curve": [], "best": None}
        curve, best = stored["curve"], stored["best"]
        if not stored.get("finished"):
            best = self._epochs(stage, stored, file)
            _save(file, {"curve": curve, "best": best, "finished": True})
        else:
            self.on_progress(stage.share)
        stage.part.load_state_dict(best)
        stage.part.eval().zero_grad()
        self.curves.append((stage.kind, curve))
        self.reseed()

    def _epochs(self, stage: Stage, stored: dict[str, Any], file: Path | None) -> dict[str, Any]:
        stepper, curve, best = Stepper(stage, self.mixed_precision), stored["curve"], stored["best"]
        if curve:
            stepper.restore(stored["stepper"])
        elif stage.schedule.zero_initialised:
            _zero_initialise(stage.part)
        epochs, saved_at = epoch_count(stage.schedule, stage.example_count), time.monotonic()
        self.on_progress(stage.share * len(curve) / epochs)
        while len(curve) < epochs and not _has_stalled(stage.schedule, curve):
            self.reseed(len(curve))
            training_loss = self._epoch(stage, stepper, len(curve), epochs)
            stage.part.eval()
            with torch.no_grad():
                loss = stage.validation_loss()
            if not math.isfinite(loss):
                raise Refusal(f"The {stage.kind} diverged: its validation loss is {loss}. Try another --seed.")
            if all(loss < earlier for _, earlier in curve):
                best = copy.deepcopy(stage.part.state_dict())
            curve.append((training_loss, loss))
            if time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                _save(file, {"curve": curve, "best": best, "stepper": stepper.state()})
                saved_at = time.monotonic()
        self.on_progress(stage.share * (1 - len(curve) / epochs))
        return best

    def _epoch(self, stage: Stage, stepper: "Stepper", epoch: int, epochs: int) -> float:
        stage.part.train()
        done, total = 0.0, torch.zeros(())
        for batch in stage.batches(stage.schedule.batch):
            share = len(batch[0]) / stage.example_count
            total = total + share * stepper.step(batch, (epoch + done + share / 2) / epochs)
            done += share
            self.on_progress(stage.share * share / epochs)
        return float(total)


class Stepper:
    """The optimiser of a stage. Mixed precision is float16 with a scaled loss, which every CUDA card has."""

    def __init__(self, stage: Stage, mixed_precision: bool) -> None:
        # Until glibc has freed a block this large, it hands each step's memory back to the system.
        torch.empty(32_000_000, dtype=torch.uint8)
        self._stage, self._optimiser = stage, _optimiser(stage.part, stage.schedule, mixed_precision)
        self._device_type = next(stage.part.parameters()).device.type
        self._scaler = _loss_scaler(self._device_type) if mixed_precision else None

    def step(self, batch: Batch, progress: float) -> torch.Tensor:
        self._optimiser.param_groups[0]["lr"] = _learning_rate(self._stage.schedule, progress)
        self._optimiser.zero_grad()
        if self._scaler:
            with torch.autocast(self._device_type, torch.half):
                loss = self._stage.loss_of(*batch)
            self._scaler.scale(loss).backward()
            self._scaler.step(self._optimiser)
            self._scaler.update()
        else:
            loss = self._stage.loss_of(*batch)
            loss.backward()
            self._optimiser.step()
        return loss.detach()

    def state(self) -> list[dict[str, Any]]:
        return [each.state_dict() for each in self._stateful()]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for each, state in zip(self._stateful(), states, strict=True):
            each.load_state_dict(state)

    def _stateful(self) -> list[Any]:
        return [self._stage.part, self._optimiser, *([self._scaler] if self._scaler else [])]


def epoch_count(schedule: Schedule, example_count: int) -> int:
    return max(schedule.epochs, math.ceil(schedule.minimum_steps / math.ceil(example_count / schedule.batch)))


@torch.no_grad()
def _zero_initialise(part: nn.Module) -> None:
    """The last layer starts with no opinion to unlearn. Before a batch norm, smaller weights only learn faster."""
    layers = [layer for layer in part.modules() if list(layer.parameters(recurse=False))]
    for parameter in layers[-1].parameters():
        parameter.zero_()
    for layer, following in itertools.pairwise(layers):
        if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
            layer.weight /= 4


def _has_stalled(schedule: Schedule, curve: list[tuple[float, float]]) -> bool:
    """A cycle is never cut short: its best epochs come last."""
    losses = [loss for _, loss in curve]
    return schedule.optimiser != "one-cycle" and bool(losses) and min(losses) not in losses[-PATIENCE_EPOCHS:]


def _save(file: Path | None, state: dict[str, Any]) -> None:
    if file:
        with written_whole(file) as draft, draft.open("wb") as stream:
            torch.save(state, stream)


def _optimiser(part: nn.Module, schedule: Schedule, scales_loss: bool) -> torch.optim.Optimizer:
    # torch has had the fused step for the CPU since 2.4.
    fused: dict[str, Any] = {"fused": True} if torch.__version__ >= "2.4" else {}
    if schedule.optimiser in ("momentum", "nesterov"):
        nesterov = schedule.optimiser == "nesterov"
        # Fused SGD leaves its momentum uninitialised if the scaler skips the first step, and then goes on to use it.
        fused = {} if scales_loss else fused
        return torch.optim.SGD(
            part.parameters(), schedule.learning_rate, 0.9, 0, schedule.weight_decay, nesterov, **fused
        )
    adam = torch.optim.Adam if schedule.optimiser == "adam" else torch.optim.AdamW
    return adam(part.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, **fused)


def _loss_scaler(device_type: str) -> Any:
    return torch.amp.GradScaler(device_type) if torch.__version__ >= "2.3" else torch.cuda.amp.GradScaler()


def _learning_rate(schedule: Schedule, progress: float) -> float:
    if schedule.optimiser != "one-cycle":
        return schedule.learning_rate
    return schedule.learning_rate * min(progress / 0.15, (1 - progress) / 0.85)

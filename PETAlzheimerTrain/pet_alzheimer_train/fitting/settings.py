"""How a network is to be fitted."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch

from pet_alzheimer.networks.architecture import Architecture, Schedule
from pet_alzheimer.space.views import VIEW_AXES

Changes = Literal["weights", "calibration", "nothing"]

_TUNING_LEARNING_RATE = 0.3
_TUNING_STEPS = 0.5


@dataclass(frozen=True)
class FitSettings:
    architecture: Architecture
    device: torch.device
    seed: int = 0
    epochs: int | None = None  # for each stage, in place of the preset's
    views: tuple[str, ...] = tuple(VIEW_AXES)
    start: Path | None = None  # a model to start from, which then gives the architecture and the views
    changes: Changes = "weights"

    def schedule(self, preset: Schedule) -> Schedule:
        if self.start:
            steps = round(preset.minimum_steps * _TUNING_STEPS)
            preset = dataclasses.replace(
                preset,
                learning_rate=preset.learning_rate * _TUNING_LEARNING_RATE,
                minimum_steps=steps,
                zero_initialised=False,
            )
        return dataclasses.replace(preset, epochs=self.epochs, minimum_steps=0) if self.epochs else preset

"""How a network is to be fitted."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch

from pet_alzheimer.networks.design import Design, Recipe
from pet_alzheimer.space.views import VIEW_AXES

Changes = Literal["weights", "calibration", "nothing"]

_TUNING_RATE = 0.3
_TUNING_STEPS = 0.5


@dataclass(frozen=True)
class FitSettings:
    design: Design
    device: torch.device
    seed: int = 0
    epochs: int | None = None  # for each stage, in place of the preset's
    views: tuple[str, ...] = tuple(VIEW_AXES)
    start: Path | None = None  # a model to set out from, which then gives the design and the views
    changes: Changes = "weights"

    def recipe(self, preset: Recipe) -> Recipe:
        if self.start:
            steps = round(preset.least_steps * _TUNING_STEPS)
            preset = dataclasses.replace(preset, rate=preset.rate * _TUNING_RATE, least_steps=steps, primed=False)
        return dataclasses.replace(preset, epochs=self.epochs, least_steps=0) if self.epochs else preset

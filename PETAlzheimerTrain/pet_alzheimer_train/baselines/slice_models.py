"""The models that the parallel CNN's paper compares it with. Each reads the parallel CNN's slices, one by one."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from pet_alzheimer.networks.architecture import Architecture, Schedule
from pet_alzheimer.networks.groups import SliceGroup
from pet_alzheimer.networks.presets import architecture_named
from pet_alzheimer.networks.slice_encoder import GroupedLinear, SliceEncoder
from pet_alzheimer.runtime.errors import Refusal

# Their names in timm, and the side that a smaller slice is enlarged to.
BACKBONES = {"vgg16": ("vgg16", 32), "inception-v4": ("inception_v4", 75), "resnet50": ("resnet50", 32)}
SPARSE_UNITS = 256


def architecture_beside(architecture: Architecture, name: str, **changes: object) -> Architecture:
    """The same preset of another architecture, on the grid that the scans are prepared on."""
    return dataclasses.replace(architecture_named(name, architecture.preset), grid=architecture.grid, **changes)  # type: ignore[arg-type]


def slice_model_architecture(name: str, architecture: Architecture) -> Architecture:
    """`name` is one of `BACKBONES`, or else the sparse autoencoder."""
    slicing = architecture_beside(architecture, "parallel-cnn")
    # The paper gives these no settings of their own.
    learning_rate = 1e-4 if name in BACKBONES else 1e-3
    schedule = Schedule(
        "one-cycle", learning_rate, 0.1, 30, epochs=max(4, slicing.encoder_schedule.epochs), minimum_steps=140
    )
    shared = {field.name: getattr(slicing, field.name) for field in dataclasses.fields(Architecture)}
    return dataclasses.replace(_SliceModel(**shared, slicing=slicing), name=name, encoder_schedule=schedule)


def check_timm() -> None:
    try:
        import timm  # noqa: F401
    except (ImportError, RuntimeError) as error:
        raise Refusal(f"That baseline needs timm, with a torchvision that is built for this torch: {error}") from error


@dataclass(frozen=True, kw_only=True)
class _SliceModel(Architecture):
    slicing: Architecture

    def groups(self, view: str) -> tuple[SliceGroup, ...]:
        return self.slicing.groups(view)

    def combiner(self, slice_count: int, class_count: int) -> nn.Module:
        return self.slicing.combiner(slice_count, class_count)

    def encoders(self, groups: Sequence[SliceGroup], class_count: int) -> list[SliceEncoder]:
        plane = self.plane(groups[0].view)
        if self.name in BACKBONES:
            body, width = _backbone(*BACKBONES[self.name], plane)
        else:
            body, width = [nn.Flatten(), nn.Linear(plane[0] * plane[1], SPARSE_UNITS), nn.Sigmoid()], SPARSE_UNITS
        encoder = SliceEncoder(groups, {}, [nn.Identity()], GroupedLinear(1, width, class_count), nn.Identity())
        # Added afterwards, so that it keeps its authors' initial weights.
        encoder.branches["body"] = nn.Sequential(*body, nn.Unflatten(1, (width, 1, 1)))
        return [encoder]


def _backbone(name: str, least_side: int, plane: tuple[int, int]) -> tuple[list[nn.Module], int]:
    import timm

    model = timm.create_model(name, pretrained=False, in_chans=1, num_classes=0)
    return [_Enlarged(tuple(max(side, least_side) for side in plane)), model], model.head_hidden_size


class _Enlarged(nn.Module):
    def __init__(self, size: tuple[int, ...]) -> None:
        super().__init__()
        self.size = size

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return functional.interpolate(images, self.size, mode="bilinear")

"""The models that the second paper compares itself with. Each reads the parallel CNN's slices, one by one."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from pet_alzheimer.errors import Refusal
from pet_alzheimer.networks.design import Design, Recipe
from pet_alzheimer.networks.groups import SliceGroup
from pet_alzheimer.networks.presets import design_named
from pet_alzheimer.networks.reader import GroupedLinear, Reader

# Their names in timm, and the side that a smaller slice is enlarged to.
BACKBONES = {"vgg16": ("vgg16", 32), "inception-v4": ("inception_v4", 75), "resnet50": ("resnet50", 32)}
SPARSE_UNITS = 256


def design_beside(design: Design, architecture: str, **changes: object) -> Design:
    """The same preset of another architecture, on the grid that the scans are prepared on."""
    return dataclasses.replace(design_named(architecture, design.preset), grid=design.grid, **changes)  # type: ignore[arg-type]


def slice_model_design(name: str, design: Design) -> Design:
    """`name` is one of `BACKBONES`, or else the sparse autoencoder."""
    slicing = design_beside(design, "parallel-cnn")
    # The paper gives these no settings of their own.
    rate = 1e-4 if name in BACKBONES else 1e-3
    recipe = Recipe("one-cycle", rate, 0.1, 30, epochs=max(4, slicing.reader_recipe.epochs), least_steps=140)
    shared = {field.name: getattr(slicing, field.name) for field in dataclasses.fields(Design)}
    return dataclasses.replace(_SliceModel(**shared, slicing=slicing), architecture=name, reader_recipe=recipe)


def check_timm() -> None:
    try:
        import timm  # noqa: F401
    except (ImportError, RuntimeError) as error:
        raise Refusal(f"That baseline needs timm, with a torchvision that is built for this torch: {error}") from error


@dataclass(frozen=True, kw_only=True)
class _SliceModel(Design):
    slicing: Design

    def groups(self, view: str) -> tuple[SliceGroup, ...]:
        return self.slicing.groups(view)

    def combiner(self, slice_count: int, class_count: int) -> nn.Module:
        return self.slicing.combiner(slice_count, class_count)

    def readers(self, groups: Sequence[SliceGroup], class_count: int) -> list[Reader]:
        plane = self.plane(groups[0].view)
        if self.architecture in BACKBONES:
            body, width = _backbone(*BACKBONES[self.architecture], plane)
        else:
            body, width = [nn.Flatten(), nn.Linear(plane[0] * plane[1], SPARSE_UNITS), nn.Sigmoid()], SPARSE_UNITS
        reader = Reader(groups, {}, [nn.Identity()], GroupedLinear(1, width, class_count), nn.Identity())
        # Added afterwards, so that it keeps its authors' initial weights.
        reader.branches["body"] = nn.Sequential(*body, nn.Unflatten(1, (width, 1, 1)))
        return [reader]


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

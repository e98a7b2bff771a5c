"""A 3D CNN on the whole volume. The CNN-BGRU's paper does not describe its own, so this one is ours."""

import math
from collections.abc import Iterator

import torch
from torch import nn

from pet_alzheimer.networks.architecture import Schedule

from ..fitting.calibration import balanced_loss
from ..fitting.examples import Batch, Blocks, Examples
from ..fitting.network import Fitter
from ..fitting.stages import Stage

_SCHEDULE = Schedule("one-cycle", learning_rate=2e-3, weight_decay=0.1, batch=16, epochs=15, minimum_steps=300)
_LARGEST_LAST_SIDE = 6


def volume_cnn_scores(fitter: Fitter, test: Examples) -> torch.Tensor:
    """(scans, classes)."""
    device = fitter.settings.device
    fitter.trainer.reseed()
    cnn, mean = (
        _cnn(fitter.settings.architecture.grid.shape, len(fitter.classes)).to(device),
        fitter.control_mean().to(device),
    )
    training, validation = (
        Blocks(each, lambda volume: volume, device) for each in (fitter.training, fitter.validation)
    )

    def logits_of(volumes: torch.Tensor) -> torch.Tensor:
        return cnn((volumes - mean)[:, None].contiguous(memory_format=torch.channels_last_3d))

    def batches(size: int) -> Iterator[Batch]:
        for block, rows, _, labels, weights in training.shuffled(1, size):
            volumes, mirror = block[rows], torch.rand(len(rows)) < 0.5
            volumes[mirror] = volumes[mirror].flip(1)
            yield volumes, labels, weights

    @torch.no_grad()
    def logits_in(blocks: Blocks) -> torch.Tensor:
        return torch.cat([logits_of(part) for block in blocks.in_order() for part in block.split(_SCHEDULE.batch)])

    fitter.trainer.train(
        Stage(
            "3D CNN",
            cnn,
            fitter.settings.schedule(_SCHEDULE),
            len(fitter.training),
            batches,
            lambda volumes, *truth: balanced_loss(logits_of(volumes), *truth),
            lambda: float(balanced_loss(logits_in(validation), fitter.validation.labels(device))),
            share=1,
        )
    )
    return logits_in(Blocks(test, lambda volume: volume, device)).softmax(-1)


def _cnn(shape: tuple[int, ...], class_count: int) -> nn.Module:
    """Each convolution halves the volume and doubles the channels."""
    layers: list[nn.Module] = []
    channels = 1
    while max(shape) > _LARGEST_LAST_SIDE:
        wider = min(64, max(8, 2 * channels))
        layers += [nn.Conv3d(channels, wider, 3, 2, 1, bias=False), nn.GroupNorm(1, wider), nn.ReLU(inplace=True)]
        channels, shape = wider, tuple(math.ceil(side / 2) for side in shape)
    return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.5), nn.Linear(channels * math.prod(shape), class_count))

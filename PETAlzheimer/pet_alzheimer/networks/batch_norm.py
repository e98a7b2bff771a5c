"""Batch norm that trains quickly on few channels."""

import math

import torch
from torch import nn
from torch.nn import functional

# Of floats, in a cache line. With fewer channels, the threads of torch's batch norm write their sums to the same line.
_LEAST_CHANNELS = 16


class BatchNorm(nn.BatchNorm2d):
    """Trains on a narrow layer as if neighbouring pixels were further channels.

    Each such share of the pixels is normalised by its own statistics, which are all but those of the whole batch.
    The stored tensors, and all that happens outside training, are those of `nn.BatchNorm2d`.
    """

    running_mean: torch.Tensor
    running_var: torch.Tensor
    momentum: float

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        shares = math.gcd(images.numel() // self.num_features, math.ceil(_LEAST_CHANNELS / self.num_features))
        if not self.training or shares == 1:
            return super().forward(images)
        pixels = images.permute(0, 2, 3, 1)
        stored = (self.running_mean, self.running_var, self.weight, self.bias)
        mean, variance, weight, bias = (each.repeat(shares) for each in stored)
        wide = pixels.reshape(-1, len(mean))
        normalised = functional.batch_norm(wide, mean, variance, weight, bias, True, self.momentum, self.eps)
        self.running_mean.copy_(mean.view(shares, -1).mean(0))
        self.running_var.copy_(variance.view(shares, -1).mean(0))
        return normalised.view(pixels.shape).permute(0, 3, 1, 2)

import pytest
import torch
from torch import nn

from pet_alzheimer.networks.batch_norm import BatchNorm


def one_step(kind, images):
    layer, images = kind(8), images.clone().requires_grad_()
    layer.load_state_dict(layer.state_dict() | {"weight": torch.linspace(0.5, 2, 8), "bias": torch.linspace(-1, 1, 8)})
    output = layer(images)
    output.relu().square().mean().backward()
    return output, images.grad, layer.weight.grad, layer.bias.grad, layer.running_mean, layer.running_var


@pytest.mark.parametrize(("count", "rows", "columns"), [(100, 21, 21), (99, 21, 21), (100, 21, 25)])
def test_a_step_is_torchs_within_a_fiftieth(count, rows, columns):
    torch.manual_seed(0)
    noise = torch.randn(count, 8, rows, columns)
    slope = torch.linspace(0, 3, columns) * torch.arange(8)[:, None, None]
    images = (noise + slope + noise[..., :1, :1]).contiguous(memory_format=torch.channels_last)
    for ours, theirs in zip(one_step(BatchNorm, images), one_step(nn.BatchNorm2d, images), strict=True):
        assert (ours - theirs).norm() < 0.02 * theirs.norm()


def test_outside_training_it_is_torchs_exactly():
    theirs, ours, images = nn.BatchNorm2d(8), BatchNorm(8), torch.randn(4, 8, 5, 5)
    theirs(images + 1)
    ours.load_state_dict(theirs.state_dict())
    assert torch.equal(ours.eval()(images), theirs.eval()(images))

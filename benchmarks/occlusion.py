"""Occlusion beside Captum and MONAI: the same network, scan, cubes and baseline, at their best batch size.

pip install captum monai && python benchmarks/occlusion.py
"""

import time
from functools import partial

import torch
from captum.attr import Occlusion
from monai.visualize import OcclusionSensitivity
from timing import median_seconds

from pet_alzheimer import measure_only
from pet_alzheimer.domain.tracers import FDG, FLORBETABEN, Tracer
from pet_alzheimer.explain.occlusion import Cubes, log_odds, occlusion_maps
from pet_alzheimer.networks.model import bundled_model_file, load_model
from pet_alzheimer.networks.network import Network
from pet_alzheimer.preprocessing.intensity import brain_mask, network_input
from pet_alzheimer.runtime.tensors import CPU, to_array
from pet_alzheimer.simulate.subjects import simulate_subject

BATCH_SIZES = (4, 8, 16, 32, 64, 128, 256)


def with_captum(network: Network, volume: torch.Tensor, cubes: Cubes, batch: int) -> torch.Tensor:
    occlusion = Occlusion(lambda volumes: log_odds(network(volumes))[:, -1])
    sides, strides = (cubes.side,) * 3, (cubes.stride,) * 3
    return occlusion.attribute(volume[None], sides, strides, network.control_mean[None], perturbations_per_eval=batch)[
        0
    ]


def with_monai(network: Network, volume: torch.Tensor, cubes: Cubes, batch: int) -> torch.Tensor:
    """It fills a cube with a constant, so it gets the difference from the control mean, padded to whole cubes."""
    inside = tuple(map(slice, volume.shape))
    padded = volume.new_zeros([int(cubes.starts(axis)[-1]) + cubes.side for axis in range(3)])
    padded[inside] = volume - network.control_mean

    class OfDifference(torch.nn.Module):
        def forward(self, differences: torch.Tensor) -> torch.Tensor:
            return log_odds(network(differences[:, 0, *inside] + network.control_mean))[:, -1:]

    occlusion = OcclusionSensitivity(
        OfDifference(), cubes.side, batch, False, 0.0, 1 - cubes.stride / cubes.side, False
    )
    return OfDifference()(padded[None, None])[0, 0] - torch.as_tensor(occlusion(padded[None, None])[0])[0, 0, *inside]


@torch.no_grad()
def compare(tracer: Tracer) -> None:
    network = load_model(bundled_model_file(tracer.family), CPU).network
    grid = network.architecture.grid
    registered = measure_only(simulate_subject(tracer, 99, 2).scan, device="cpu").scan.registered
    volume, brain, cubes = (
        network_input(registered, tracer.family.preprocessing, None, grid, CPU),
        to_array(brain_mask(grid, CPU)),
        Cubes.on(grid),
    )
    ours = partial(occlusion_maps, network, volume, brain)
    ours_s, in_brain = median_seconds(ours), cubes.touching(brain).mean()
    for name, peer in {"Captum": with_captum, "MONAI": with_monai}.items():
        seconds = {}
        for size in BATCH_SIZES:
            started = time.perf_counter()
            theirs = peer(network, volume, cubes, size)
            seconds[size] = time.perf_counter() - started
        best = min(seconds, key=seconds.__getitem__)
        print(
            f"{network.architecture.name}: {name} {seconds[best]:.2f} s at batch {best}, ours {ours_s:.3f} s: "
            f"{seconds[best] / ours_s:.0f}x, or {in_brain * seconds[best] / ours_s:.0f}x on the brain's cubes alone; "
            f"largest difference {(ours()[-1] - theirs).abs().max() / theirs.abs().max():.1e} of the peak"
        )


if __name__ == "__main__":
    compare(FDG)
    compare(FLORBETABEN)

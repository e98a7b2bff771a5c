"""Occlusion beside Captum: the same network, scan, cubes and baseline, at Captum's best batch size.

pip install captum && python benchmarks/occlusion.py
"""

import time
from functools import partial

import torch
from captum.attr import Occlusion
from timing import median_seconds

from pet_alzheimer import measure_only
from pet_alzheimer.explain.occlusion import Cubes, log_odds, occlusion_maps
from pet_alzheimer.networks.model import bundled_model_file, load_model
from pet_alzheimer.simulate.subjects import simulate_subject
from pet_alzheimer.space.normalise import brain_mask, normalised
from pet_alzheimer.tensors import CPU, to_array
from pet_alzheimer.tracers import FDG, FLORBETABEN, Tracer

BATCH_SIZES = (1, 4, 8, 16, 32, 64)


@torch.no_grad()
def compare(tracer: Tracer) -> None:
    network = load_model(bundled_model_file(tracer.kind), CPU).network
    grid = network.design.grid
    aligned = measure_only(simulate_subject(tracer, 99, 2).scan, device="cpu").scan.aligned
    volume, brain, cubes = (
        normalised(aligned, tracer.kind, grid, None, CPU),
        to_array(brain_mask(grid, CPU)),
        Cubes.on(grid),
    )
    ours = partial(occlusion_maps, network, volume, brain)
    captum = Occlusion(lambda volumes: log_odds(network(volumes))[:, -1])

    seconds = {}
    for size in BATCH_SIZES:
        started = time.perf_counter()
        theirs = captum.attribute(
            volume[None],
            (cubes.side,) * 3,
            (cubes.stride,) * 3,
            network.control_mean[None],
            perturbations_per_eval=size,
        )[0]
        seconds[size] = time.perf_counter() - started
    best, ours_s = min(seconds, key=seconds.__getitem__), median_seconds(ours)
    in_brain = cubes.touching(brain).mean()
    print(
        f"{network.design.architecture}: Captum {seconds[best]:.2f} s at batch {best}, ours {ours_s:.3f} s: "
        f"{seconds[best] / ours_s:.0f}x, or {in_brain * seconds[best] / ours_s:.0f}x on the brain's cubes alone; "
        f"largest difference {(ours()[-1] - theirs).abs().max() / theirs.abs().max():.1e} of the peak"
    )


if __name__ == "__main__":
    compare(FDG)
    compare(FLORBETABEN)

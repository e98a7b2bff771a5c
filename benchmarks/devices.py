"""CUDA beside the CPU: how far their results agree, and how long each takes. Needs a GPU.

python benchmarks/devices.py
"""

from functools import partial

import numpy as np
import torch
from timing import median_seconds

from pet_alzheimer import classify
from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.tracers import FDG, FLORBETABEN, Tracer
from pet_alzheimer.explain.occlusion import occlusion_maps
from pet_alzheimer.networks.network import Network
from pet_alzheimer.networks.presets import ARCHITECTURES
from pet_alzheimer.preprocessing.intensity import brain_mask
from pet_alzheimer.preprocessing.registration_checks import mean_distance_mm
from pet_alzheimer.runtime.devices import exact_arithmetic
from pet_alzheimer.runtime.tensors import CPU, to_array
from pet_alzheimer.simulate.subjects import simulate_subject
from pet_alzheimer.space.views import VIEW_AXES

SCANS = 12


def compare_results(tracer: Tracer) -> None:
    scans = [simulate_subject(tracer, 7, number).scan for number in range(SCANS)]
    gaps = []
    for scan in scans:
        cpu, cuda = (classify(scan, device=device) for device in ("cpu", "cuda"))
        gaps.append(
            [
                max(abs(cpu.probabilities[name] - cuda.probabilities[name]) for name in CLASSES),
                abs(cpu.suvr - cuda.suvr),
                mean_distance_mm(cpu.template_to_scan, cuda.template_to_scan),
                np.abs(cpu.heatmap - cuda.heatmap).max() / np.abs(cpu.heatmap).max(),
            ]
        )
    print(
        tracer.name,
        "largest gap: score {:.1e}, SUVR {:.1e}, pose {:.1e} mm, heatmap {:.1e} of its peak".format(*np.max(gaps, 0)),
    )
    for device in ("cpu", "cuda"):
        print(f"  warm call on {device}: {median_seconds(partial(classify, scans[0], device=device)):.3f} s")


def time_occlusion() -> None:
    for architecture in ARCHITECTURES:
        network = (
            Network(architecture, CLASSES, {view: architecture.groups(view) for view in VIEW_AXES}).eval().to("cuda")
        )
        brain = brain_mask(architecture.grid, CPU)
        work = partial(occlusion_maps, network, (torch.rand(brain.shape) * brain).cuda(), to_array(brain))
        with exact_arithmetic():
            seconds = median_seconds(lambda work=work: work().cpu(), repeats=1)
        print(f"occlusion on cuda, {architecture.name} {architecture.preset}: {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {torch.get_num_threads()} CPU threads")
    compare_results(FDG)
    compare_results(FLORBETABEN)
    time_occlusion()

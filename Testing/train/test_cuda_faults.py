"""What can go wrong on a card, staged on the CPU."""

import numpy as np
import pytest
import torch

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.families import METABOLISM
from pet_alzheimer.networks.architecture import Schedule
from pet_alzheimer.networks.model import bundled_model_file, load_model
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer_train.fitting.examples import Examples
from pet_alzheimer_train.fitting.network import Fit
from pet_alzheimer_train.fitting.settings import FitSettings
from pet_alzheimer_train.fitting.stages import Stage, Stepper
from pet_alzheimer_train.study import jobs


@pytest.mark.skipif(torch.__version__ < "2.3", reason="this torch has no float16 autocast on the CPU")
@pytest.mark.parametrize("optimiser", ["momentum", "nesterov", "adam", "one-cycle"])
def test_a_first_step_that_overflows_leaves_no_trace(optimiser, monkeypatch):
    def weights_after(*sizes):
        part = torch.nn.Linear(4, 1, bias=False)
        torch.nn.init.ones_(part.weight)
        schedule = Schedule(optimiser, 0.1, 0.0, 1, 1)
        stage = Stage("test", part, schedule, 1, None, lambda inputs, *_: (part.weight * inputs).sum(), None)
        stepper = Stepper(stage, mixed_precision=True)
        for size in sizes:
            stepper.step((torch.full((4,), size), None, None), progress=0.5)
        return part.weight.detach()

    # Fresh memory is often zero by luck.
    monkeypatch.setattr(torch, "empty_like", lambda like, **_: torch.full_like(like, torch.nan))
    torch.testing.assert_close(weights_after(torch.inf, 0.5, 0.25), weights_after(0.5, 0.25))


def test_heatmaps_that_the_card_has_no_room_for_are_made_on_the_cpu_from_the_same_fit(tmp_path, monkeypatch, caplog):
    def fit_and_test(job, trainer):
        calls.append("fit")
        return {}, Fit(network, {})

    def summed_heatmaps(job, fit, on_progress):
        calls.append("heatmaps")
        if calls.count("heatmaps") == 1:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")
        return np.ones(3), []

    calls, nobody = [], Examples((), ())
    network = load_model(bundled_model_file(METABOLISM), CPU).network
    monkeypatch.setattr(jobs, "choose_device", torch.device)
    monkeypatch.setattr(jobs, "fit_and_test", fit_and_test)
    monkeypatch.setattr(jobs, "summed_heatmaps", summed_heatmaps)
    job = jobs.Job(
        method=jobs.NETWORK,
        fold=1,
        classes=CLASSES,
        training=nobody,
        validation=nobody,
        test=nobody,
        settings=FitSettings(network.architecture, CPU),
        heatmaps=True,
        keeps_weights=False,
        threads=1,
        device="cuda",
        fits=tmp_path,
    )
    jobs.run_job(job)
    assert calls == ["fit", "heatmaps", "heatmaps"] and job.is_done and job.heatmap_sums().tolist() == [1, 1, 1]
    assert "(CUDA out of memory), so the work is done on the CPU" in caplog.text

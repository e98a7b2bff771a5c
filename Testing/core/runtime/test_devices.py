"""Device handling, on torch's fake CUDA tensors, which object to any mixing of devices."""

import contextlib
import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from pet_alzheimer import classify
from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.explain.occluded_slices import occluded_features
from pet_alzheimer.explain.occlusion import Cubes
from pet_alzheimer.networks.network import Network
from pet_alzheimer.networks.presets import architecture_named
from pet_alzheimer.pipeline import single_scan as pipeline
from pet_alzheimer.report.cautions import cautions
from pet_alzheimer.runtime import devices
from pet_alzheimer.space.atlas import MNI_GRID
from pet_alzheimer.space.sampling import blur, resample
from support.outputs import ENVIRONMENT


@pytest.fixture
def listed_gpu(monkeypatch):
    devices._cuda_problem.cache_clear()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    yield
    devices._cuda_problem.cache_clear()


@pytest.fixture
def fake_device():
    """A CPU-only or an old torch cannot index a fake CUDA tensor. There, `meta` is the other device."""
    # torch 2.2 cannot fake `meta` either, but its plain `meta` tensors object to mixing too.
    faking = FakeTensorMode(allow_non_fake_inputs=True) if torch.__version__ >= "2.3" else contextlib.nullcontext()
    with faking, torch.no_grad():
        yield "cuda" if torch.backends.cuda.is_built() and hasattr(torch._C, "_ensureCUDADeviceGuardSet") else "meta"


def test_mixing_devices_is_noticed(fake_device):
    with pytest.raises(RuntimeError, match=r"(?i)device"):
        torch.empty(2, device=fake_device) + torch.empty(2)


def test_a_gpu_that_is_listed_but_has_no_kernels_is_passed_over(listed_gpu, monkeypatch):
    def no_kernels(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch, "ones", no_kernels)
    assert devices.choose_device("auto").type == "cpu"
    assert devices.choose_device("cuda").type == "cpu"
    assert "no kernel image" in devices.why_not_cuda("auto") and devices.why_not_cuda("cpu") is None


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_result_says_that_cuda_was_asked_for_and_not_used(fdg):
    asked, unasked = (cautions(classify(fdg.scan, device=each, heatmap=False)) for each in ("cuda", "auto"))
    assert "CUDA cannot be used" in asked[0] and asked[1:] == unasked


def test_a_card_that_runs_out_of_memory_hands_the_scan_to_the_cpu(fdg, monkeypatch):
    def prepare_unless_on_the_card(source, options, device):
        if device.type == "cuda":
            raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")
        return prepare(source, options, device)

    expected, prepare = classify(fdg.scan, device="cpu").probabilities, pipeline.prepare
    monkeypatch.setattr(devices, "_cuda_problem", lambda: None)
    monkeypatch.setattr(pipeline, "prepare", prepare_unless_on_the_card)
    result = classify(fdg.scan)
    assert (result.probabilities, result.classification.device) == (expected, "cpu")
    assert "(CUDA out of memory), so the work is done on the CPU" in cautions(result)[0]


@pytest.mark.parametrize(
    "message",
    [
        "CUDA error: out of memory\nCUDA kernel errors might be asynchronously reported at some other API call.",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "CUDA driver error: unknown error",
        "cuDNN error: CUDNN_STATUS_NOT_INITIALIZED",
        "GET was unable to find an engine to execute this computation",
    ],
)
def test_a_fault_of_the_card_is_named_by_its_first_line(message):
    assert devices.cuda_failure(RuntimeError(message)) == message.splitlines()[0]


@pytest.mark.parametrize(
    "message",
    [
        "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu! "
        "(when checking argument for argument mat1 in method wrapper_CUDA_addmm)",
        "Input type (CPUFloatType) and weight type (CUDAFloatType) should be the same",
        "Could not run 'aten::mkldnn_convolution' with arguments from the 'CUDA' backend.",
        "CUDA error: device-side assert triggered",
        "cuDNN error: CUDNN_STATUS_BAD_PARAM",
    ],
)
def test_a_bug_on_the_card_is_not_hidden_by_the_cpu(fdg, monkeypatch, message):
    def prepare(*_):
        tries.append(1)
        raise RuntimeError(message)

    tries = []
    monkeypatch.setattr(devices, "_cuda_problem", lambda: None)
    monkeypatch.setattr(pipeline, "prepare", prepare)
    with pytest.raises(RuntimeError):
        classify(fdg.scan)
    assert len(tries) == 1


@pytest.mark.parametrize(
    "choice",
    [
        "torch.backends.fp32_precision = 'ieee'",
        "torch.backends.fp32_precision = 'bf16'",
        "torch.set_float32_matmul_precision('medium')",
    ],
)
def test_a_callers_own_precision_changes_no_result_and_is_put_back(sample_result, choice):
    code = f"""
import json, torch, pet_alzheimer, pet_alzheimer.sample
def settings():
    owners = (torch.backends, torch.backends.cudnn, getattr(torch.backends.mkldnn, "matmul", None))
    return [getattr(each, "fp32_precision", None) for each in owners], torch.backends.cudnn.deterministic
{choice}
before = settings()
print(json.dumps(pet_alzheimer.classify(pet_alzheimer.sample.SAMPLE_SCAN, heatmap=False).probabilities))
assert settings() == before
"""
    printed = subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed) == pytest.approx(sample_result.probabilities, abs=1e-5)


def test_a_gpu_that_works_is_taken(listed_gpu, monkeypatch):
    ones = torch.ones
    monkeypatch.setattr(torch, "ones", lambda *shape, device: ones(*shape))
    assert (devices.choose_device("auto").type, devices.choose_device("cpu").type) == ("cuda", "cpu")


def test_sampling_stays_on_the_device(fake_device):
    volume, coarse = torch.empty(MNI_GRID.shape, device=fake_device), MNI_GRID.with_shape((20, 20, 20))
    assert (
        resample(volume, MNI_GRID, coarse).device.type == blur(volume, MNI_GRID, 8, coarse).device.type == fake_device
    )


# A GRU asks for the address of its weights, which fake tensors lack.
@pytest.mark.filterwarnings("ignore:Accessing the data pointer of FakeTensor")
@pytest.mark.parametrize("name", ["cnn-bgru", "parallel-cnn"])
def test_the_encoders_and_their_occlusion_stay_on_the_device(fake_device, name):
    architecture = architecture_named(name, "compact")
    cubes = Cubes.on(architecture.grid)
    corners, changes = cubes.squares("axial", np.ones(architecture.grid.shape, bool))
    with torch.device(fake_device):
        network = Network(architecture, CLASSES, {"axial": architecture.groups("axial")}).eval()
        volumes = torch.empty(2, *architecture.grid.shape)
    encoder = network.views[0].encoders[0]
    features = occluded_features(network, encoder, volumes, corners, cubes.side, changes, lambda: None)
    assert features.device.type == network.sequence(volumes, network.views[0]).device.type == fake_device


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_cuda_gives_the_cpus_result(fdg, amyloid):
    for subject in (fdg, amyloid):
        cpu, cuda = (classify(subject.scan, device=device) for device in ("cpu", "cuda"))
        assert (cpu.classification.device, cuda.classification.device) == ("cpu", "cuda")
        assert cuda.probabilities == pytest.approx(cpu.probabilities, abs=1e-3)
        np.testing.assert_allclose(cuda.heatmap, cpu.heatmap, atol=0.01 * np.abs(cpu.heatmap).max())

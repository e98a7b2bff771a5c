import json

import pytest
import safetensors
import safetensors.torch
import torch

from pet_alzheimer import Refusal, classify
from pet_alzheimer.domain.classes import label_for
from pet_alzheimer.domain.families import METABOLISM
from pet_alzheimer.networks.model import bundled_model_file, load_model, save_model
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.sample import SAMPLE_SCAN

BUNDLED = bundled_model_file(METABOLISM)


def rewritten(tmp_path, card_changes=None, tensor_changes=None):
    with safetensors.safe_open(BUNDLED, "pt") as file:
        card = json.loads(file.metadata()["card"]) | (card_changes or {})
    tensors = safetensors.torch.load_file(BUNDLED) | (tensor_changes or {})
    safetensors.torch.save_file(tensors, tmp_path / "model.safetensors", {"card": json.dumps(card)})
    return tmp_path / "model.safetensors"


def test_a_model_that_is_saved_and_loaded_is_the_same_model(tmp_path, sample_result):
    save_model(load_model(BUNDLED, CPU), tmp_path / "once")
    save_model(load_model(tmp_path / "once", CPU), tmp_path / "twice")
    assert (tmp_path / "once").read_bytes() == (tmp_path / "twice").read_bytes()
    assert classify(SAMPLE_SCAN, model=tmp_path / "twice", heatmap=False).probabilities == sample_result.probabilities


@pytest.mark.parametrize(
    ("card", "tensors", "cause"),
    [
        ({"format_version": 4}, None, "needs a newer PETAlzheimer"),
        ({"architecture": "transformer"}, None, "architecture transformer"),
        ({"groups": {"axial": [0]}}, None, "damaged"),
        (None, {"temperature": torch.tensor(torch.nan)}, "not numbers"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(tmp_path, card, tensors, cause):
    with pytest.raises(Refusal, match=cause):
        load_model(rewritten(tmp_path, card, tensors), CPU)


@pytest.mark.parametrize("kept", [0, 100, 500_000])
def test_a_truncated_model_is_refused_by_name(tmp_path, kept):
    (tmp_path / "cut.safetensors").write_bytes(BUNDLED.read_bytes()[:kept])
    with pytest.raises(Refusal, match=r"cut\.safetensors is damaged"):
        load_model(tmp_path / "cut.safetensors", CPU)


def test_a_model_for_another_tracer_is_refused_with_both_named(amyloid):
    with pytest.raises(Refusal, match="made for fdg, and the scan is florbetaben"):
        classify(amyloid.scan, model=BUNDLED)


def test_a_close_call_is_indeterminate():
    assert label_for({"NC": 0.14, "MCI": 0.47, "AD": 0.39}) == "indeterminate"
    assert label_for({"NC": 0.12, "MCI": 0.38, "AD": 0.50}) == "AD"


@pytest.mark.parametrize("where", ["weights", "card"])
def test_a_model_with_one_changed_byte_is_refused(tmp_path, where):
    content = bytearray(bundled_model_file(METABOLISM).read_bytes())
    content[len(content) // 2 if where == "weights" else content.index(b"MCI")] ^= 1
    (tmp_path / "ours.safetensors").write_bytes(content)
    with pytest.raises(Refusal, match=r"ours.safetensors is damaged"):
        load_model(tmp_path / "ours.safetensors", CPU)


def test_a_model_cannot_escape_its_checksum_by_claiming_format_1(tmp_path):
    with pytest.raises(Refusal, match="format 1, which is not read"):
        load_model(rewritten(tmp_path, {"format_version": 1}), CPU)

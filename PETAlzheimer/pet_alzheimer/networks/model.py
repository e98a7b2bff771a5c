"""A model is one safetensors file: a network's weights, and a JSON card that says what they are."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from ..domain.classes import DECISION_RULES, ClassSet
from ..domain.families import TracerFamily
from ..domain.notices import notice_for
from ..domain.preprocessing import Preprocessing, preprocessing_of_release_0_1
from ..domain.tracers import Tracer
from ..preprocessing.intensity import stored_preprocessing
from ..runtime.digests import digest_of
from ..runtime.errors import Refusal
from ..runtime.files import DATA_FOLDER, check_format, write_bytes
from ..runtime.tensors import to_array, to_tensor
from ..space.grid import Grid
from .architecture import Architecture
from .network import Network
from .outliers import OutlierDetector
from .presets import architecture_named

FORMAT_VERSION = 3
MODELS_FOLDER = DATA_FOLDER / "models"


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    name: str
    architecture: str
    preset: str
    classes: ClassSet
    tracers: list[str]
    groups: dict[str, list[int]]  # for each view, the groups that were kept, best first
    preprocessing: Preprocessing
    trained_on: str
    simulated: bool
    decision_rule: str = "leading"  # of `DECISION_RULES`
    priors: dict[str, float] | None = None  # the shares of the classes that the scores assume; by default equal
    defers_to_differential: bool = False  # whether that, in place of the outlier detector, withholds the label
    # For each class: the peak that the heatmaps of most controls stay under.
    heatmap_thresholds: dict[str, float] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)
    digest: str = ""  # of the weights; tells two models of one name apart

    @property
    def notice(self) -> str:
        return notice_for(self.simulated)


@dataclass(frozen=True, eq=False)
class Model:
    card: ModelCard
    network: Network
    outlier_detector: OutlierDetector
    fingerprints: np.ndarray | None = None  # of the scans that it learned from, so that an evaluation can avoid them

    def check_made_for(self, tracer: Tracer) -> None:
        if tracer.name not in self.card.tracers:
            made_for = ", ".join(self.card.tracers)
            raise Refusal(f"The model {self.card.name} was made for {made_for}, and the scan is {tracer.name}.")


def bundled_model_file(family: TracerFamily) -> Path:
    return MODELS_FOLDER / f"{family.name.lower()}.safetensors"


def weights_of(network: Network) -> dict[str, torch.Tensor]:
    # Cloned, since a GRU's weights share one buffer on CUDA.
    return {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}


def network_from(
    architecture: Architecture, classes: ClassSet, groups: dict[str, list[int]], weights: dict[str, torch.Tensor]
) -> Network:
    network = Network(
        architecture, classes, {view: [architecture.groups(view)[n] for n in sorted(groups[view])] for view in groups}
    )
    network.load_state_dict(weights)
    return network.requires_grad_(False).eval()


def save_model(model: Model, path: Path) -> None:
    tensors = weights_of(model.network)
    tensors["outlier_contrasts"] = to_tensor(model.outlier_detector.contrasts)
    tensors["outlier_limit"] = torch.tensor(model.outlier_detector.limit_sd)
    if model.fingerprints is not None:
        tensors["fingerprints"] = to_tensor(model.fingerprints)
    card = {
        "format_version": FORMAT_VERSION,
        "notice": model.card.notice,
        **dataclasses.asdict(model.card),
        "grid": _described(model.network.architecture.grid),
        "digest": _digest(tensors),
    }
    card["checksum"] = digest_of(card)
    write_bytes(path, safetensors.torch.save(tensors, {"card": json.dumps(card)}))


def load_model(path: Path, device: torch.device) -> Model:
    """The last few models stay in memory until their file changes."""
    if not path.is_file():
        raise Refusal(f"There is no model file {path}.")
    status = path.stat()
    return _load(path.resolve(), (status.st_mtime_ns, status.st_size), device)


@lru_cache(maxsize=2)
def _load(path: Path, _version: tuple[int, int], device: torch.device) -> Model:
    try:
        with safetensors.safe_open(path, "pt") as file:
            stored = json.loads(file.metadata()["card"])
            check_format(path, "model", stored["format_version"], FORMAT_VERSION)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if stored["format_version"] == 1:
            raise Refusal(f"{path} has model format 1, which is not read. Train the model again.")
        architecture = architecture_named(stored["architecture"], stored["preset"])
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some of its weights are not numbers")
        if stored.pop("checksum") != digest_of(stored) or stored["digest"] != _digest(tensors):
            raise ValueError("it has changed since it was written")
        if stored["format_version"] == 2:
            stored, tensors = _from_format_2(stored, tensors)
        if stored["grid"] != _described(architecture.grid):
            raise ValueError(f"its grid is not that of this release's {architecture.name}")
        card = _card(stored)
        outlier_detector = OutlierDetector(
            to_array(tensors.pop("outlier_contrasts")), float(tensors.pop("outlier_limit"))
        )
        fingerprints = to_array(tensors.pop("fingerprints")) if "fingerprints" in tensors else None
        network = network_from(architecture, card.classes, card.groups, tensors)
    except (
        safetensors.SafetensorError,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        AttributeError,
    ) as error:
        raise Refusal(f"{path} is damaged, or is not a PETAlzheimer model: {error}") from error
    return Model(card, network.to(device), outlier_detector, fingerprints)


def _digest(tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(to_array(tensors[name].flatten()).tobytes())
    return digest.hexdigest()[:12]


def _card(stored: dict[str, Any]) -> ModelCard:
    classes = stored["classes"]
    parsed: dict[str, Any] = stored | {
        "classes": ClassSet(tuple(classes["names"]), classes["control"], classes["target"]),
        "preprocessing": stored_preprocessing(stored["preprocessing"]),
    }
    card = ModelCard(**{each.name: parsed[each.name] for each in dataclasses.fields(ModelCard) if each.name in parsed})
    if card.decision_rule not in DECISION_RULES:
        raise ValueError(f"this release has no decision rule {card.decision_rule!r}")
    return card


def _described(grid: Grid) -> dict[str, Any]:
    return {"shape": list(grid.shape), "spacing_mm": float(grid.spacing_mm[0])}


def _from_format_2(
    stored: dict[str, Any], tensors: dict[str, torch.Tensor]
) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    """That format describes its preprocessing in words, and gives the control and the target by their order."""
    names, before = stored["classes"], stored["preprocessing"]
    regions = before["scaled_by"].replace("whole cerebellum", "whole-cerebellum").removeprefix("the mean of ")
    card = stored | {
        "classes": {"names": names, "control": names[0], "target": names[-1]},
        "preprocessing": dataclasses.asdict(
            preprocessing_of_release_0_1(tuple(regions.split(", ")), before["fwhm_mm"])
        ),
        "grid": {name: before[name] for name in ("shape", "spacing_mm")},
    }
    return card, {name.replace("familiar_", "outlier_"): tensor for name, tensor in tensors.items()}

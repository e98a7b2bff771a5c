"""A model is one safetensors file: a network's weights, and a JSON card that says what they are."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from ..digests import digest_of
from ..errors import Refusal
from ..files import check_format, write_bytes
from ..notices import notice_for
from ..tensors import to_array, to_tensor
from ..tracers import Kind, Tracer
from .design import Design
from .familiarity import Familiarity
from .network import Network
from .presets import design_named

FORMAT_VERSION = 2
MODELS_FOLDER = Path(__file__).parents[1] / "data" / "models"


@dataclass(frozen=True, kw_only=True)
class Card:
    name: str
    architecture: str
    preset: str
    classes: list[str]
    tracers: list[str]
    groups: dict[str, list[int]]  # for each view, the groups that were kept, best first
    preprocessing: dict[str, Any]
    trained_on: str
    simulated: bool
    figures: dict[str, Any] = field(default_factory=dict)
    digest: str = ""  # of the weights; tells two models of one name apart

    @property
    def notice(self) -> str:
        return notice_for(self.simulated)


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    network: Network
    familiarity: Familiarity
    fingerprints: np.ndarray | None = None  # of the scans that it learned from, so that an evaluation can avoid them

    def check_made_for(self, tracer: Tracer) -> None:
        if tracer.name not in self.card.tracers:
            made_for = ", ".join(self.card.tracers)
            raise Refusal(f"The model {self.card.name} was made for {made_for}, and the scan is {tracer.name}.")


def bundled_model_file(kind: Kind) -> Path:
    return MODELS_FOLDER / f"{kind.lower()}.safetensors"


def weights_of(network: Network) -> dict[str, torch.Tensor]:
    # Cloned, since a GRU's weights share one buffer on CUDA.
    return {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}


def network_from(
    design: Design, classes: Sequence[str], groups: dict[str, list[int]], weights: dict[str, torch.Tensor]
) -> Network:
    network = Network(
        design, classes, {view: [design.groups(view)[n] for n in sorted(groups[view])] for view in groups}
    )
    network.load_state_dict(weights)
    return network.requires_grad_(False).eval()


def save_model(model: Model, path: Path) -> None:
    tensors = weights_of(model.network)
    tensors["familiar_contrasts"] = to_tensor(model.familiarity.contrasts)
    tensors["familiar_limit"] = torch.tensor(model.familiarity.limit_sd)
    if model.fingerprints is not None:
        tensors["fingerprints"] = to_tensor(model.fingerprints)
    card = {
        "format_version": FORMAT_VERSION,
        "notice": model.card.notice,
        **dataclasses.asdict(model.card),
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
            card = _card(stored, path)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        design = design_named(card.architecture, card.preset)
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some of its weights are not numbers")
        # Format 1 has no checksum and no offsets.
        if stored["format_version"] == 1 and "checksum" not in stored:
            tensors["offsets"] = torch.zeros(len(card.classes))
        elif stored.pop("checksum") != digest_of(stored) or card.digest != _digest(tensors):
            raise ValueError("it has changed since it was written")
        familiarity = Familiarity(to_array(tensors.pop("familiar_contrasts")), float(tensors.pop("familiar_limit")))
        fingerprints = to_array(tensors.pop("fingerprints")) if "fingerprints" in tensors else None
        network = network_from(design, card.classes, card.groups, tensors)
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
    return Model(card, network.to(device), familiarity, fingerprints)


def _digest(tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(to_array(tensors[name].flatten()).tobytes())
    return digest.hexdigest()[:12]


def _card(stored: dict[str, Any], path: Path) -> Card:
    check_format(path, "model", stored["format_version"], FORMAT_VERSION)
    return Card(**{each.name: stored[each.name] for each in dataclasses.fields(Card)})

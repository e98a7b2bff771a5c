"""One fit and its test: the unit that is spread over cores, machines or a job array, and is never done twice."""

import dataclasses
import json
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from pet_alzheimer.domain.classes import ClassSet
from pet_alzheimer.explain.occlusion import occlusion_maps
from pet_alzheimer.networks.model import load_model, network_from, weights_of
from pet_alzheimer.pipeline.classification import on_atlas
from pet_alzheimer.preprocessing.intensity import brain_mask
from pet_alzheimer.runtime.devices import choose_device, cuda_failure, exact_arithmetic, fallback_note, on_threads
from pet_alzheimer.runtime.digests import content_digest, digest_of
from pet_alzheimer.runtime.files import write_bytes, write_text, written_whole
from pet_alzheimer.runtime.tensors import CPU, to_array

from ..baselines.networks import TITLES, baseline_scores
from ..datasets.workspace import training_code_digest
from ..fitting.adapting import adapted, for_classes
from ..fitting.examples import Examples
from ..fitting.network import Fit, Fitter, best_group_scores, view_logits
from ..fitting.settings import FitSettings
from ..fitting.stages import Trainer

log = logging.getLogger(__name__)

NETWORK = "network"
SHUFFLED_NETWORK = "shuffled-network"
UNCHANGED = "starting model, unchanged"

# Roughly, of a job's time.
_HEATMAP_SHARE = 0.4
# torch has one random generator for all of a Dask worker's threads.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Job:
    method: str  # `NETWORK`, or a baseline's name
    fold: int  # from 1; the final fit is 0
    classes: ClassSet
    training: Examples
    validation: Examples
    test: Examples
    settings: FitSettings
    heatmaps: bool
    keeps_weights: bool
    threads: int | None  # by default all
    device: str  # by name, since a cluster's workers may have a card that this machine lacks
    fits: Path

    @cached_property
    def folder(self) -> Path:
        """Named for all that the result depends on."""
        settings, architecture = self.settings, self.settings.architecture
        parts = [
            ([file.stem for file in each.files], each.classes) for each in (self.training, self.validation, self.test)
        ]
        how = (architecture.name, architecture.preset, settings.seed, settings.epochs, settings.views, settings.changes)
        start = settings.start and content_digest([settings.start])
        return self.fits / digest_of(
            self.method, self.classes, parts, how, training_code_digest(), start, self.heatmaps, self.keeps_weights
        )

    @property
    def is_done(self) -> bool:
        return (self.folder / "outcome.json").exists()

    def outcome(self) -> dict[str, Any]:
        """`scores` by scorer, `curves`, and for the network its `groups` and `control_peaks`."""
        return json.loads((self.folder / "outcome.json").read_bytes())

    def heatmap_sums(self) -> np.ndarray:
        """(classes, x, y, z): over the test scans of each class, of the evidence for the target class."""
        return np.load(self.folder / "heatmaps.npy")

    def fit(self) -> Fit:
        groups, weights = self.outcome()["groups"], safetensors.torch.load((self.folder / "weights").read_bytes())
        return Fit(network_from(self.settings.architecture, self.classes, groups, weights), groups)


def run_job(job: Job, on_progress: Callable[[float], object] = lambda share: None) -> None:
    """Goes on from the checkpoints of a run that was killed."""
    if job.is_done:
        return
    job.folder.mkdir(parents=True, exist_ok=True)
    device = choose_device(job.device)
    _or_on_the_cpu(lambda: _run_on(device, job, on_progress), lambda: _run_on(CPU, job, on_progress))


def _or_on_the_cpu[T](work: Callable[[], T], on_the_cpu: Callable[[], T]) -> T:
    try:
        return work()
    except RuntimeError as error:
        if not (cause := cuda_failure(error)):
            raise
    # Outside the handler, whose traceback holds on to the card's memory.
    log.warning(fallback_note(cause))
    return on_the_cpu()


def _run_on(device: torch.device, job: Job, on_progress: Callable[[float], object]) -> None:
    job = dataclasses.replace(job, settings=dataclasses.replace(job.settings, device=device))
    fitting_share = 1 - _HEATMAP_SHARE * job.heatmaps
    trainer = Trainer(
        job.settings.seed, device.type == "cuda", job.folder, lambda done: on_progress(done * fitting_share)
    )
    scores, fit = fit_and_test(job, trainer)
    control_peaks: list[list[float]] = []
    if fit and job.heatmaps:
        # Occlusion can need more memory than fitting did, and must not cost the fit.
        sums, control_peaks = _or_on_the_cpu(
            lambda: summed_heatmaps(job, fit, on_progress),
            lambda: summed_heatmaps(job, Fit(fit.network.to(CPU), fit.groups), on_progress),
        )
        with written_whole(job.folder / "heatmaps.npy") as draft:
            np.save(draft, sums)
    if fit and job.keeps_weights:
        write_bytes(job.folder / "weights", safetensors.torch.save(weights_of(fit.network)))
    outcome = {"scores": scores, "curves": trainer.curves, "groups": fit and fit.groups, "control_peaks": control_peaks}
    write_text(job.folder / "outcome.json", json.dumps(outcome))
    for checkpoint in job.folder.glob("*stage-*.pt"):
        checkpoint.unlink(missing_ok=True)


def fit_and_test(job: Job, trainer: Trainer) -> tuple[dict[str, list], Fit | None]:
    """The test scans' scores, by scorer; and the fit, unless it is a baseline's."""
    settings = job.settings
    fitter = Fitter(job.training, job.validation, job.classes, settings, trainer)
    gpus = [settings.device] if settings.device.type == "cuda" else []
    with _ONE_AT_A_TIME, on_threads(job.threads), torch.random.fork_rng(gpus), exact_arithmetic():
        if job.method not in (NETWORK, SHUFFLED_NETWORK):
            return {TITLES[job.method]: baseline_scores(job.method, fitter, job.test).tolist()}, None
        fit = adapted(load_model(settings.start, CPU), fitter) if settings.start else fitter.fit()
        scores = _scores_of(fit, job) if job.test else {}
    if job.method == SHUFFLED_NETWORK:
        return {TITLES[job.method]: scores[NETWORK]}, None
    return scores, fit


def summed_heatmaps(
    job: Job, fit: Fit, on_progress: Callable[[float], object] = lambda share: None
) -> tuple[np.ndarray, list[list[float]]]:
    """Also gives, for each control, the peak of each class's heatmap as a result would show it."""
    network, control_peaks = fit.network, []
    brain = to_array(brain_mask(network.architecture.grid, CPU))
    sums = np.zeros((len(job.classes), *brain.shape), np.float32)
    with on_threads(job.threads), exact_arithmetic():
        for place, label in enumerate(job.test.classes):
            by_class = occlusion_maps(network, job.test.volume(place).to(network.control_mean), brain)
            sums[label] += to_array(by_class[job.classes.index(job.classes.target)])
            if label == job.classes.index(job.classes.control):
                control_peaks.append(
                    [float(np.abs(on_atlas(each, network.architecture.grid)).max()) for each in by_class]
                )
            on_progress(_HEATMAP_SHARE / len(job.test))
    return sums, control_peaks


def _scores_of(fit: Fit, job: Job) -> dict[str, list]:
    network, settings = fit.network, job.settings
    logits = view_logits(network, job.test)
    # Where a view's model is its CNN, the second of these takes the first's place.
    scores = {f"{view.name} CNN": best_group_scores(fit, view, job.test) for view in network.views}
    for view, each in zip(network.views, logits.unbind(1), strict=True):
        scores[f"{view.name} {network.architecture.view_model}"] = each.softmax(-1)
    scores[NETWORK] = network.fuse(logits).exp()
    if settings.start and settings.changes != "nothing":
        start = for_classes(load_model(settings.start, CPU).network, job.classes).to(settings.device)
        scores[UNCHANGED] = start.fuse(view_logits(start, job.test)).exp()
    return {scorer: each.tolist() for scorer, each in scores.items()}

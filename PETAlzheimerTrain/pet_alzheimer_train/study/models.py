"""An experiment's final fit as a model, with a card that says what it learned from."""

import itertools

import numpy as np

from pet_alzheimer.networks.model import Model, ModelCard, load_model
from pet_alzheimer.runtime.tensors import CPU

from ..cohorts.cohort import counts
from ..evaluation.metrics import figures_of
from .experiments import Experiment
from .jobs import NETWORK

# Of controls, whose heatmaps show nothing at the default threshold.
_QUIET_SHARE = 0.97


def model_of(experiment: Experiment, name: str) -> Model:
    dataset, settings, final = experiment.dataset, experiment.settings, experiment.splits.final
    fit = next(job for job in experiment.jobs if job.keeps_weights).fit()
    seen = np.concatenate([final.training, final.validation])
    tracers = sorted({dataset.scans[place].tracer for place in seen})
    trained_on, simulated = _described(experiment, seen), any(dataset.scans[place].simulated for place in seen)
    fingerprints = dataset.fingerprints[seen]
    if settings.start:
        start = load_model(settings.start, CPU)
        verb = "fine-tuning" if settings.changes == "weights" else "recalibrating"
        trained_on += f", by {verb} {start.card.name}, which learned from {start.card.trained_on}"
        simulated |= start.card.simulated
        fingerprints = np.concatenate([each for each in (fingerprints, start.fingerprints) if each is not None])
    scores = {
        scorer: figures_of(each.probabilities, each.labels, experiment.classes)
        for scorer, each in experiment.scores.items()
    }
    card = ModelCard(
        name=name,
        architecture=settings.architecture.name,
        preset=settings.architecture.preset,
        classes=experiment.classes,
        tracers=tracers,
        groups=fit.groups,
        preprocessing=experiment.preprocessing,
        trained_on=trained_on,
        simulated=simulated,
        heatmap_thresholds=_heatmap_thresholds(experiment),
        figures={"method": experiment.splits.method, "scores": scores},
    )
    # Sorted, so that their order says nothing of the cohort's.
    return Model(card, fit.network, experiment.outlier_detector(final), np.unique(fingerprints, axis=0))


def _heatmap_thresholds(experiment: Experiment) -> dict[str, float]:
    """From the controls that were taken for controls, each in the fit that tested it. None, with no heatmaps."""
    control = experiment.classes.index(experiment.classes.control)
    peaks = [each for job in experiment.jobs for each in job.outcome()["control_peaks"]]
    if peaks:
        # Nearly a third of real controls are amyloid positive, and must not set the threshold above plaques.
        scored = experiment.scores[NETWORK]
        is_right = scored.probabilities[scored.labels == control].argmax(1) == control
        peaks = list(itertools.compress(peaks, is_right)) or peaks
    return dict(zip(experiment.classes, np.quantile(peaks, _QUIET_SHARE, 0).tolist(), strict=True)) if peaks else {}


def _described(experiment: Experiment, places: np.ndarray) -> str:
    entries = [experiment.dataset.entries[place] for place in places]
    simulated_count = sum(experiment.dataset.scans[place].simulated for place in places)
    simulated = {0: "", len(places): "simulated "}.get(simulated_count, "partly simulated ")
    by_class = ", ".join(f"{scans} {diagnosis}" for diagnosis, (_, scans) in counts(entries).items())
    return f"{len(entries)} {simulated}scans ({by_class}) of {len({entry.subject for entry in entries})} subjects"

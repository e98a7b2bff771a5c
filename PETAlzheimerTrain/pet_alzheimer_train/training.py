"""From a cohort to a model, with figures measured on subjects that each fit never saw."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from pet_alzheimer.networks.familiarity import Familiarity
from pet_alzheimer.networks.model import Card, Model
from pet_alzheimer.space.normalise import SCALED_BY, TARGET_FWHM_MM
from pet_alzheimer.tensors import to_array, to_tensor
from pet_alzheimer.tracers import tracer_named

from .baseline import linear_probabilities
from .cohort import Entry, counts
from .dataset import Dataset, prepare_cohort
from .fitting import Examples, Fit, FitSettings, fit_network, view_logits
from .metrics import figures_of
from .splits import Split, check_splittable, cross_validation, holding_out

NETWORK = "network"
LINEAR = "linear model on regional SUVR"


@dataclass(frozen=True, eq=False)
class Outcome:
    model: Model
    entries: list[Entry]
    excluded: list[tuple[Entry, str]]
    tested: np.ndarray  # places in `entries`
    folds: np.ndarray  # for each of those
    probabilities: np.ndarray  # likewise


def train(entries: Sequence[Entry], tracer: str | None, settings: FitSettings, folds: int, name: str) -> Outcome:
    """With one fold, the fit that is tested is the model. With more, the model is one more fit, to everyone."""
    check_splittable(entries, folds)
    with tempfile.TemporaryDirectory(prefix="pet-alzheimer-", ignore_cleanup_errors=True) as scratch:
        dataset = prepare_cohort(entries, tracer, settings.design.grid, Path(scratch))
        check_splittable(dataset.entries, folds)
        trainer = _Trainer(dataset, settings)
        splits = cross_validation(dataset.entries, folds, settings.seed)
        scores = []
        for number, split in enumerate(splits, 1):
            fit = trainer.fit(split, f"Fold {number} of {folds}")
            scores.append(trainer.test(fit, split))
        if folds > 1:
            split = holding_out(dataset.entries, np.empty(0, int), settings.seed)
            fit = trainer.fit(split, "Final fit")

    tested = np.concatenate([each.test for each in splits])
    pooled = {scorer: np.concatenate([each[scorer] for each in scores]) for scorer in scores[0]}
    figures = {
        "method": f"{folds}-fold cross-validation by subject" if folds > 1 else "a held-out fifth of the subjects",
        "scores": {
            scorer: figures_of(each, trainer.labels[tested], trainer.classes) for scorer, each in pooled.items()
        },
    }
    fold_numbers = np.concatenate([np.full(len(each.test), number) for number, each in enumerate(splits, 1)])
    familiarity = Familiarity.learned_from(dataset.regional_suvr[split.training])
    model = Model(_card(name, dataset, split, fit, figures), fit.network, familiarity)
    return Outcome(model, dataset.entries, dataset.excluded, tested, fold_numbers, pooled[NETWORK])


class _Trainer:
    def __init__(self, dataset: Dataset, settings: FitSettings) -> None:
        self._dataset, self._settings = dataset, settings
        self.classes = list(counts(dataset.entries))
        self.labels = np.array([self.classes.index(entry.diagnosis) for entry in dataset.entries])

    def fit(self, split: Split, title: str) -> Fit:
        training, validation = self._examples(split.training), self._examples(split.validation)
        with tqdm(desc=title, unit=" epochs", disable=None) as bar:
            return fit_network(training, validation, self.classes, self._settings, bar.update)

    def test(self, fit: Fit, split: Split) -> dict[str, np.ndarray]:
        logits = view_logits(fit.network, self._examples(split.test))
        return {
            NETWORK: to_array(fit.network.fuse(logits).exp()),
            **{
                f"{view} view": to_array(each.softmax(-1))
                for view, each in zip(fit.groups, logits.unbind(1), strict=True)
            },
            LINEAR: linear_probabilities(self._dataset.regional_suvr, self.labels, split),
        }

    def _examples(self, places: np.ndarray) -> Examples:
        return Examples(to_tensor(self._dataset.volumes), to_tensor(places), to_tensor(self.labels[places]))


def _card(name: str, dataset: Dataset, split: Split, fit: Fit, figures: dict) -> Card:
    design = fit.network.design
    seen = [dataset.entries[place] for place in (*split.training, *split.validation)]
    simulated = {0: "", len(dataset.entries): "simulated "}.get(dataset.simulated_count, "partly simulated ")
    by_class = ", ".join(f"{scans} {diagnosis}" for diagnosis, (_, scans) in counts(seen).items())
    return Card(
        name=name,
        architecture=design.architecture,
        preset=design.preset,
        classes=list(fit.network.classes),
        tracers=dataset.tracers,
        groups=fit.groups,
        preprocessing={
            "space": "MNI ICBM152 2009, affine",
            "shape": design.grid.shape,
            "spacing_mm": float(design.grid.spacing_mm[0]),
            "fwhm_mm": TARGET_FWHM_MM,
            "scaled_by": SCALED_BY[tracer_named(dataset.tracers[0]).kind],
        },
        trained_on=f"{len(seen)} {simulated}scans ({by_class}) of {len({entry.subject for entry in seen})} subjects",
        simulated=dataset.simulated_count > 0,
        figures=figures,
    )

"""One set of classes to tell apart: its jobs, and their scores once they are done."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pet_alzheimer.domain.classes import DECISION_RULES, INDETERMINATE, ClassSet, label_for
from pet_alzheimer.domain.preprocessing import Preprocessing
from pet_alzheimer.networks.model import load_model
from pet_alzheimer.networks.outliers import OutlierDetector
from pet_alzheimer.runtime.tensors import CPU

from ..baselines.linear import linear_probabilities
from ..baselines.networks import TITLES
from ..baselines.shuffled import SHUFFLES, shuffled_labels
from ..datasets.dataset import Dataset
from ..datasets.splits import Split, Splits
from ..datasets.workspace import Workspace
from ..fitting.examples import Examples
from ..fitting.settings import FitSettings
from .jobs import NETWORK, SHUFFLED_NETWORK, Job

LINEAR = "linear model on regional SUVR"


@dataclass(frozen=True, eq=False)
class Scored:
    probabilities: np.ndarray  # (tested scans, classes)
    labels: np.ndarray  # the true ones, or those of a shuffle


@dataclass(frozen=True, eq=False)
class Experiment:
    dataset: Dataset
    classes: ClassSet
    splits: Splits  # of the scans in those classes
    settings: FitSettings
    preprocessing: Preprocessing
    baselines: tuple[str, ...]
    heatmaps: bool
    threads: int | None
    device: str
    workspace: Workspace

    @property
    def learns(self) -> bool:
        return self.settings.changes != "nothing"

    @cached_property
    def labels(self) -> np.ndarray:
        """For the whole dataset; -1 for a scan of another class."""
        places = {name: place for place, name in enumerate(self.classes)}
        return np.array([places.get(entry.diagnosis, -1) for entry in self.dataset.entries])

    @cached_property
    def tested(self) -> np.ndarray:
        return np.concatenate([fold.test for fold in self.splits.folds])

    @cached_property
    def jobs(self) -> list[Job]:
        folds = [(number, fold) for number, fold in enumerate(self.splits.folds, 1) if len(fold.test)]
        jobs = [self._job(method, *fold) for method in (NETWORK, *self.baselines) for fold in folds]
        has_final = self.learns and not any(job.keeps_weights for job in jobs)
        return [*jobs, self._job(NETWORK, 0, self.splits.final)] if has_final else jobs

    @cached_property
    def scores(self) -> dict[str, Scored]:
        """Out of fold, in the order of `tested`."""
        parts: dict[str, list] = {}
        for job in self.jobs:
            for scorer, rows in job.outcome()["scores"].items():
                parts.setdefault(scorer, []).extend(rows)
        scores = {
            scorer: Scored(np.array(rows), self._labels_for(scorer == TITLES[SHUFFLED_NETWORK])[self.tested])
            for scorer, rows in parts.items()
        }
        return scores | {LINEAR: self._linear(self.labels)} if self.learns else scores

    def shuffles(self) -> Iterator[Scored]:
        """The linear model's scores, each time with other labels."""
        return (self._linear(self._shuffled(turn)) for turn in range(SHUFFLES if self.learns else 0))

    @cached_property
    def answers(self) -> list[str]:
        """What `classify` would say of each tested scan, with its fold's network."""
        card = load_model(self.settings.start, CPU).card if self.settings.start and not self.learns else None
        decide, scans = DECISION_RULES[card.decision_rule] if card else label_for, self.dataset.scans
        outliers: list[object] = []
        for fold in self.splits.folds:
            if card and card.defers_to_differential:
                outliers += [scans[place].is_look_alike for place in fold.test]
            else:
                detector = self.outlier_detector(fold)
                outliers += [detector.outlier_region(scans[place].regional_suvr) for place in fold.test]
        return [
            INDETERMINATE if is_outlier else decide(dict(zip(self.classes, row, strict=True)))
            for is_outlier, row in zip(outliers, self.scores[NETWORK].probabilities, strict=True)
        ]

    def outlier_detector(self, split: Split) -> OutlierDetector:
        if self.settings.start and not self.learns:
            return load_model(self.settings.start, CPU).outlier_detector
        return OutlierDetector.fitted_to(self.dataset.regional_suvr[split.training])

    def _job(self, method: str, number: int, split: Split) -> Job:
        labels = self._labels_for(method == SHUFFLED_NETWORK)
        training, validation, test = (
            Examples(
                tuple(self.dataset.scans[place].volume for place in part),
                tuple(labels[part].tolist()),
                tuple(self.dataset.soft_labels[place] for place in part) if self.dataset.soft_labels else (),
            )
            for part in (split.training, split.validation, split.test)
        )
        return Job(
            method=method,
            fold=number,
            classes=self.classes,
            training=training,
            validation=validation,
            test=test,
            settings=self.settings,
            heatmaps=self.heatmaps and method == NETWORK and number > 0,
            keeps_weights=self.learns and method == NETWORK and (number == 0 or len(self.splits.folds) == 1),
            threads=self.threads,
            device=self.device,
            fits=self.workspace.fits,
        )

    def _labels_for(self, is_shuffled: bool) -> np.ndarray:
        return self._shuffled(0) if is_shuffled else self.labels

    def _shuffled(self, turn: int) -> np.ndarray:
        subjects = [entry.subject for entry in self.dataset.entries]
        return shuffled_labels(subjects, self.labels, self.splits.folds, [self.settings.seed, turn, 2])

    def _linear(self, labels: np.ndarray) -> Scored:
        parts = [linear_probabilities(self.dataset.regional_suvr, labels, fold) for fold in self.splits.folds]
        return Scored(np.concatenate(parts), labels[self.tested])

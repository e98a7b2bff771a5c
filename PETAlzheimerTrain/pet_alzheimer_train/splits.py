"""Splits by subject, with the classes spread evenly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pet_alzheimer.errors import Refusal

from .cohort import Entry

HOLD_OUT_PARTS = 5
# With ten folds this gives the first paper's 8 : 1 : 1.
VALIDATION_PARTS = 9
LEAST_SUBJECTS_PER_CLASS = 4


@dataclass(frozen=True, eq=False)
class Split:
    """Places in the cohort. No subject is in two of these."""

    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def check_splittable(entries: Sequence[Entry], folds: int) -> None:
    subjects = _subjects_by_class(entries, np.arange(len(entries)))
    sizes = {name: len(subjects.get(name, ())) for name in {entry.diagnosis for entry in entries}}
    if len(sizes) < 2 or min(sizes.values()) < LEAST_SUBJECTS_PER_CLASS:
        found = ", ".join(f"{count} {name}" for name, count in sorted(sizes.items()))
        raise Refusal(
            f"Training needs two classes or more, of {LEAST_SUBJECTS_PER_CLASS} subjects each; there are {found}."
        )
    if folds > sum(sizes.values()):
        raise Refusal(f"{sum(sizes.values())} subjects cannot fill {folds} folds.")


def cross_validation(entries: Sequence[Entry], folds: int, seed: int) -> list[Split]:
    """One fold holds out a fifth of the subjects, once."""
    everyone = np.arange(len(entries))
    fold_of = _dealt(entries, everyone, folds if folds > 1 else HOLD_OUT_PARTS, np.random.default_rng(seed))
    return [holding_out(entries, everyone[fold_of == fold], seed) for fold in range(folds)]


def holding_out(entries: Sequence[Entry], test: np.ndarray, seed: int) -> Split:
    rest = np.setdiff1d(np.arange(len(entries)), test)
    random = np.random.default_rng([seed, 1])
    validating = {
        subject
        for subjects in _subjects_by_class(entries, rest).values()
        for subject in random.permutation(subjects)[: max(1, round(len(subjects) / VALIDATION_PARTS))]
    }
    validates = np.array([entries[place].subject in validating for place in rest])
    return Split(rest[~validates], rest[validates], test)


def _dealt(entries: Sequence[Entry], places: np.ndarray, parts: int, random: np.random.Generator) -> np.ndarray:
    """The part of each scan, when the subjects are shuffled within their class and dealt out in turn."""
    order = [
        subject for subjects in _subjects_by_class(entries, places).values() for subject in random.permutation(subjects)
    ]
    part_of = {subject: turn % parts for turn, subject in enumerate(order)}
    return np.array([part_of[entries[place].subject] for place in places])


def _subjects_by_class(entries: Sequence[Entry], places: np.ndarray) -> dict[str, list[str]]:
    """Someone whose diagnosis changes counts under their first."""
    first = {entries[place].subject: entries[place].diagnosis for place in places[::-1]}
    return {name: sorted(each for each in first if first[each] == name) for name in sorted(set(first.values()))}

"""Labels dealt out anew among the subjects. A model that does well on those has a leak."""

from collections.abc import Sequence

import numpy as np

from pet_alzheimer.runtime.errors import Refusal

from ..datasets.splits import Split

SHUFFLES = 20
# At a shuffle that leaves every class in every fold's training.
_MOST_TRIES = 10_000


def shuffled_labels(subjects: Sequence[str], labels: np.ndarray, folds: list[Split], seed: list[int]) -> np.ndarray:
    """Every scan of a subject gets the first label of another. A scan that is not in the task keeps its -1."""
    used = np.flatnonzero(labels >= 0)
    _, firsts, person = np.unique(np.array(subjects)[used], return_index=True, return_inverse=True)
    random, shuffled, pool = np.random.default_rng(seed), labels.copy(), labels[used[firsts]]
    for _ in range(_MOST_TRIES):
        shuffled[used] = random.permutation(pool)[person]
        if all(set(shuffled[fold.training]) == set(pool) for fold in folds):
            return shuffled
    raise Refusal("The split leaves too few subjects to train on.")

"""Labels dealt out anew among the subjects. A model that does well on those has a leak."""

from collections.abc import Sequence

import numpy as np

from ..splits import Split

SHUFFLES = 20


def shuffled_labels(subjects: Sequence[str], labels: np.ndarray, folds: list[Split], seed: list[int]) -> np.ndarray:
    """Every scan of a subject gets the first label of another. A scan that is not in the task keeps its -1."""
    used = np.flatnonzero(labels >= 0)
    _, firsts, person = np.unique(np.array(subjects)[used], return_index=True, return_inverse=True)
    random, shuffled, pool = np.random.default_rng(seed), labels.copy(), labels[used[firsts]]
    while True:
        shuffled[used] = random.permutation(pool)[person]
        # The true labels pass this, so some shuffle does.
        if all(set(shuffled[fold.training]) == set(pool) for fold in folds):
            return shuffled

import dataclasses

import numpy as np
import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer_train.baselines.shuffled import shuffled_labels
from pet_alzheimer_train.cohorts.cohort import Entry
from pet_alzheimer_train.datasets.splits import Splitting, split_cohort


def people(count, **columns):
    return [
        Entry(str(n), f"scan{n}", CLASSES.names[n % 3], None, **{name: value(n) for name, value in columns.items()})
        for n in range(count)
    ]


def sizes(splits):
    return {(len(each.training), len(each.validation), len(each.test)) for each in splits.folds}


@pytest.mark.parametrize("seed", range(10))
def test_no_subject_is_on_two_sides_of_any_split_and_folds_test_each_once(seed):
    random = np.random.default_rng(seed)
    firsts = people(random.integers(24, 60), site=lambda n: f"site{n % 4}")
    later = [dataclasses.replace(each, diagnosis=random.choice(CLASSES.names), site="site0") for each in firsts[::5]]
    entries = firsts + later
    for splitting in (Splitting(percentages=(70, 10, 20)), Splitting(test_sites=("SITE1",)), Splitting(2 + seed)):
        splits = split_cohort(entries, splitting, seed)
        for split in [*splits.folds, splits.final]:
            parts = [{entries[at].subject for at in part} for part in (split.training, split.validation, split.test)]
            assert sum(map(len, parts)) == len(set.union(*parts)) == len(firsts)
            assert {entries[place].diagnosis for place in split.training} == set(CLASSES)
    assert sorted(np.concatenate([split.test for split in splits.folds])) == list(range(len(entries)))


def test_the_papers_splits_have_the_papers_shares():
    assert sizes(split_cohort(people(300), Splitting(), 0)) == {(240, 30, 30)}
    assert sizes(split_cohort(people(300), Splitting(folds=1), 0)) == {(210, 30, 60)}


def test_a_held_out_site_is_the_test_and_takes_whoever_was_scanned_there():
    entries = people(30, site=lambda n: "far" if n < 6 else "near")
    entries.append(dataclasses.replace(entries[10], site="far"))
    splits = split_cohort(entries, Splitting(test_sites=("far",)), 0)
    assert splits.final.test.tolist() == [0, 1, 2, 3, 4, 5, 10, 30]
    assert splits.method == "a held-out site"


def test_a_tables_own_split_is_kept_unless_another_is_asked_for():
    named = people(30, split=lambda n: ["Test", "val", "train", "train", "train"][n // 6])
    (split,) = split_cohort(named, Splitting(), 0).folds
    assert (split.test.tolist(), split.validation.tolist()) == (list(range(6)), list(range(6, 12)))
    numbered = split_cohort(people(30, split=lambda n: str(10 - n // 10)), Splitting(), 0)
    assert [fold.test[0] for fold in numbered.folds] == [20, 10, 0]
    assert len(split_cohort(named, Splitting(folds=4), 0).folds) == 4


@pytest.mark.parametrize(
    ("entries", "splitting", "cause"),
    [
        (people(30, split=lambda n: "train") + people(1, split=lambda n: "test"), Splitting(), "0 in both"),
        (people(30, split=lambda n: "train" if n else None), Splitting(), "scan0 is blank"),
        (people(30, split=lambda n: "train"), Splitting(), "left to test"),
        (people(30, split=lambda n: "train" if n % 3 else "test"), Splitting(), "no NC subject is left to train"),
        (people(30, site=lambda n: "a"), Splitting(test_sites=("b",)), "Sites: a"),
        (people(12), Splitting(folds=13), "cannot fill"),
        (people(9), Splitting(), "4 subjects each"),
    ],
)
def test_a_split_that_cannot_work_is_refused(entries, splitting, cause):
    with pytest.raises(Refusal, match=cause):
        split_cohort(entries, splitting, 0)


def test_a_shuffle_moves_labels_between_subjects_and_keeps_a_subjects_scans_together():
    entries = people(60) * 2
    labels, folds = np.arange(120) % 3, split_cohort(entries, Splitting(), 0).folds
    shuffled = shuffled_labels([entry.subject for entry in entries], labels, folds, [0])
    assert (shuffled[:60] == shuffled[60:]).all() and sorted(shuffled) == sorted(labels)
    assert (shuffled == labels).mean() < 0.5

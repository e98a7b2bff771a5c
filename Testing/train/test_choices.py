"""Splits, and what is chosen on validation subjects."""

import numpy as np
import pytest
import torch

from pet_alzheimer.diagnoses import CLASSES
from pet_alzheimer_train.calibration import best_fusion, strong_groups
from pet_alzheimer_train.cohort import Entry
from pet_alzheimer_train.splits import cross_validation


@pytest.mark.parametrize("seed", range(10))
def test_no_subject_is_on_two_sides_of_a_split_and_each_is_tested_once(seed):
    random = np.random.default_rng(seed)
    people = [(str(number), CLASSES[number % 3]) for number in range(random.integers(12, 60))]
    visits = people + [(people[each][0], random.choice(CLASSES)) for each in random.integers(len(people), size=20)]
    entries = [Entry(subject, "", diagnosis, None) for subject, diagnosis in visits]
    splits = cross_validation(entries, int(random.integers(2, 11)), seed)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(entries)))
    for split in splits:
        parts = [{entries[place].subject for place in part} for part in (split.training, split.validation, split.test)]
        assert sum(map(len, parts)) == len(set.union(*parts)) == len(people)
        assert {entries[place].diagnosis for place in split.training} == set(CLASSES)


def test_ten_folds_split_eight_to_one_to_one():
    entries = [Entry(str(number), "", CLASSES[number % 3], None) for number in range(300)]
    assert {
        (len(each.training), len(each.validation), len(each.test)) for each in cross_validation(entries, 10, 0)
    } == {(240, 30, 30)}


def test_groups_that_are_no_better_than_chance_are_dropped():
    assert strong_groups([1.09, 0.7, 1.2, 0.8, 0.85, 0.75], class_count=3) == [1, 5, 3, 4]


def test_fusion_favours_the_informative_view_and_the_temperature_undoes_overconfidence():
    torch.manual_seed(0)
    true_logits = 1.5 * torch.randn(3000, 3)
    labels = torch.multinomial(true_logits.softmax(1), 1)[:, 0]
    weights, _ = best_fusion(torch.stack([torch.randn(3000, 3), true_logits, torch.randn(3000, 3)], 1), labels)
    assert weights.tolist() == pytest.approx([0.1, 0.8, 0.1])
    assert float(best_fusion(3 * true_logits[:, None], labels)[1]) == pytest.approx(3, rel=0.1)


def test_a_few_subjects_that_are_all_told_apart_do_not_make_it_certain():
    labels = torch.tensor([0, 0, 1, 1])
    logits = 4 * torch.nn.functional.one_hot(labels).float()
    assert float((logits / best_fusion(logits[:, None], labels)[1]).softmax(1).max()) == pytest.approx(0.75, abs=0.02)

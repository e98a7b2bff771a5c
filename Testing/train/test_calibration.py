"""What is chosen on validation subjects."""

import pytest
import torch

from pet_alzheimer_train.fitting.calibration import best_fusion, recalibration, strong_groups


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


def test_recalibration_undoes_a_sites_bias_and_a_few_scans_move_it_little():
    torch.manual_seed(0)
    true_logits = 1.5 * torch.randn(3000, 3)
    labels = torch.multinomial(true_logits.softmax(1), 1)[:, 0]
    biased = 2 * (true_logits + torch.tensor([0, 0, 1.5]))
    (temperature, offsets), (_, timid) = (
        recalibration(biased[:count], labels[:count], torch.ones(()), torch.zeros(3)) for count in (3000, 6)
    )
    assert (float(temperature), float(offsets[2] - offsets[0])) == pytest.approx((2, -1.5), rel=0.12)
    assert timid.abs().max() < 0.5

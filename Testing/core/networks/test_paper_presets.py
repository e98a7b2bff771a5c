"""The `paper` presets, layer by layer against the papers."""

import pytest
import torch
from torch import nn

from pet_alzheimer.networks import cnn_bgru, parallel_cnn
from pet_alzheimer.networks.batch_norm import BatchNorm
from pet_alzheimer.networks.slice_encoder import GroupedLinear


def shapes_through(encoder, side, kinds):
    shapes = []
    for layer in encoder.modules():
        if isinstance(layer, kinds):
            layer.register_forward_hook(
                lambda layer, _, out: shapes.append(tuple(out.shape[-1 if isinstance(layer, GroupedLinear) else 1 :]))
            )
    encoder.vote(encoder.eval()(torch.zeros(1, 1, 1, side, side)))
    return shapes


def size_of(*modules):
    return sum(parameter.numel() for module in modules for parameter in module.parameters())


def test_the_groups_are_15_slices_9_apart_and_the_last_ends_at_the_edge():
    groups = {view: cnn_bgru.PAPER.groups(view) for view in ("coronal", "sagittal", "axial")}
    assert [len(each) for each in groups.values()] == [20, 17, 18]
    assert [each[-1].slices for each in groups.values()] == [range(171, 186), range(138, 153), range(148, 163)]
    assert (groups["axial"][1].slices, groups["axial"][1].inference_slices) == (range(9, 24), (13, 15, 17, 19))
    assert {cnn_bgru.PAPER.plane(view) for view in groups} == {(150, 150)}


def test_each_group_has_the_cnn_of_table_2():
    first, second = cnn_bgru.PAPER.encoders(cnn_bgru.PAPER.groups("axial")[:2], class_count=2)
    assert shapes_through(first, 150, (nn.Conv2d, nn.MaxPool2d, GroupedLinear)) == [
        *[(16, 74, 74), (16, 72, 72), (16, 36, 36), (32, 34, 34), (32, 32, 32), (32, 16, 16), (64, 14, 14)],
        *[(512,), (256,), (2,)],
    ]
    assert size_of(first) == 6_589_746
    assert not set(first.parameters()) & set(second.parameters())


def test_the_features_feed_two_stacked_bgrus_of_256_and_two_dense_layers():
    combiner = cnn_bgru.PAPER.combiner(slice_count=72, class_count=3)
    gru = combiner.recurrent
    assert (gru.input_size, gru.hidden_size, gru.num_layers, gru.bidirectional) == (256, 256, 2, True)
    dense = [(layer.in_features, layer.out_features) for layer in combiner.dense if isinstance(layer, nn.Linear)]
    assert dense == [(72 * 512, 256), (256, 256), (256, 3)]


@pytest.mark.parametrize(("view", "count"), [("axial", 50), ("sagittal", 80), ("coronal", 80)])
def test_the_parallel_cnn_reads_the_middle_slices_at_160_by_160(view, count):
    (group,) = parallel_cnn.PAPER.groups(view)
    assert len(set(group.inference_slices)) == count and group.inference_slices[0] + group.inference_slices[-1] == 159
    assert parallel_cnn.PAPER.plane(view) == (160, 160)


def test_each_branch_has_eight_convolutions_four_poolings_and_1024_features():
    (encoder,) = parallel_cnn.PAPER.encoders(parallel_cnn.PAPER.groups("axial"), class_count=3)

    def blocks(width):
        sizes = [(width * 2**block, 160 // 2**block) for block in range(4)]
        return [(depth, side // by, side // by) for depth, side in sizes for by in (1, 1, 2)]

    assert shapes_through(encoder, 160, (nn.Conv2d, nn.MaxPool2d, GroupedLinear)) == [
        *blocks(64),
        *blocks(32),
        (1024,),
        (1024,),
        (3,),
    ]
    for (branch, dense), dilation, millions in zip(
        zip(encoder.branches.values(), encoder.dense, strict=True), (1, 2), (57, 27), strict=True
    ):
        block = [nn.Conv2d, BatchNorm, nn.ReLU] * 2 + [nn.MaxPool2d]
        assert [type(layer) for layer in branch] == block * 4 + [nn.Dropout]
        assert {layer.dilation for layer in branch if isinstance(layer, nn.Conv2d)} == {(dilation, dilation)}
        assert round(size_of(branch, dense) / 1e6) == millions


def test_a_subjects_answer_is_the_mean_of_its_slices_probabilities():
    slices = torch.tensor([[[0.9, 0.1], [0.3, 0.7]]])
    assert parallel_cnn.MeanVote()(slices.log()).exp()[0].tolist() == pytest.approx([0.6, 0.4])

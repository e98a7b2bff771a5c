import dataclasses
import itertools

import numpy as np
import pytest
import torch
from torch import nn

from pet_alzheimer import classify
from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.families import AMYLOID, METABOLISM
from pet_alzheimer.explain.coverage import unseen_map
from pet_alzheimer.explain.evidence import regional_evidence
from pet_alzheimer.explain.occlusion import Cubes, occlusion_maps
from pet_alzheimer.explain.paper_occlusion import paper_occlusion_maps
from pet_alzheimer.explain.patching import PatchedBranch, Patches
from pet_alzheimer.networks import cnn_bgru, parallel_cnn
from pet_alzheimer.networks.model import bundled_model_file, load_model
from pet_alzheimer.networks.network import Network
from pet_alzheimer.networks.votes import GroupVote, ViewVote
from pet_alzheimer.preprocessing.intensity import brain_mask, network_input
from pet_alzheimer.runtime.errors import Cancelled
from pet_alzheimer.runtime.tensors import CPU, to_array
from pet_alzheimer.space.atlas import MNI_GRID, load_atlas
from pet_alzheimer.space.grid import Grid
from pet_alzheimer.space.views import VIEW_AXES
from support.scans import lowered


@torch.no_grad()
def plain_occlusion(network, volume):
    """The whole network, once for each cube."""
    cubes = Cubes.on(network.architecture.grid)

    def odds(volumes):
        probabilities = network(volumes).double().exp()
        return (probabilities / (1 - probabilities)).log()

    total, count, before = torch.zeros(3, *volume.shape), torch.zeros(volume.shape), odds(volume[None])[0]
    for i, j in itertools.product(cubes.starts(0), cubes.starts(1)):
        row = [tuple(slice(start, start + cubes.side) for start in (i, j, k)) for k in cubes.starts(2)]
        occluded = volume.repeat(len(row), 1, 1, 1)
        for each, cube in zip(occluded, row, strict=True):
            each[cube] = network.control_mean[cube]
        for cube, after in zip(row, odds(occluded), strict=True):
            total[:, *cube] += (before - after)[:, None, None, None]
            count[cube] += 1
    return total / count


def assert_equal_within_a_thousandth_of_the_peak(fast, plain):
    assert plain.abs().max() > 1e-3
    assert (fast - plain).abs().max() < 0.001 * plain.abs().max()


@pytest.mark.parametrize(("family", "tracer"), [(METABOLISM, "fdg"), (AMYLOID, "amyloid")])
def test_the_fast_heatmap_of_each_bundled_model_equals_plain_occlusion(request, family, tracer):
    network = load_model(bundled_model_file(family), CPU).network
    scan = classify(request.getfixturevalue(tracer).scan, heatmap=False).scan
    volume = network_input(scan.registered, scan.tracer.family.preprocessing, None, network.architecture.grid, CPU)
    fast = occlusion_maps(network, volume, to_array(brain_mask(network.architecture.grid, CPU)))
    assert_equal_within_a_thousandth_of_the_peak(fast, plain_occlusion(network, volume))


def test_it_also_holds_with_a_cnn_for_each_group_and_cropped_slices():
    torch.manual_seed(0)
    small = {"grid": Grid.centred((55, 60, 57), 1.0, (0, 0, 0)), "crop": 52, "dense_widths": (16, 8), "hidden": 8}
    architecture = dataclasses.replace(cnn_bgru.PAPER, group_counts=(6, 6, 6), **small)
    network = Network(architecture, CLASSES, {view: architecture.groups(view)[::2] for view in VIEW_AXES}).eval()
    network.control_mean, volume = 30 * torch.rand(2, *architecture.grid.shape)
    fast = occlusion_maps(network, volume, np.ones(architecture.grid.shape, bool))
    assert_equal_within_a_thousandth_of_the_peak(fast, plain_occlusion(network, volume))


@pytest.mark.parametrize(
    "architecture", [cnn_bgru.PAPER, parallel_cnn.PAPER], ids=lambda architecture: architecture.name
)
@torch.no_grad()
def test_patching_equals_the_papers_branches_at_edges_and_corners(architecture):
    torch.manual_seed(0)
    side = architecture.plane("axial")[0]
    slices, values = torch.rand(2, side, side), torch.rand(4, 25, 25, 1)
    corners, owners = np.array([[0, 0], [side - 25, side - 25], [1, 67], [60, 31]]), np.array([0, 1, 1, 0])
    patched = slices[owners.tolist()]
    for each, value, (row, column) in zip(patched, values, corners, strict=True):
        each[row : row + 25, column : column + 25] = value[..., 0]
    for branch in architecture.encoders(architecture.groups("axial")[:1], 3)[0].eval().branches.values():
        for layer in branch:
            if isinstance(layer, nn.BatchNorm2d):
                nn.init.normal_(layer.bias, std=0.1)
        fast = PatchedBranch(branch, slices)(Patches(values, owners, corners))
        torch.testing.assert_close(fast, branch(patched[:, None]).permute(0, 2, 3, 1), atol=1e-5, rtol=1e-4)


def test_the_papers_mode_marks_only_the_best_group_and_measures_its_vote():
    architecture = cnn_bgru.COMPACT
    group = architecture.groups("axial")[6]
    network = Network(architecture, CLASSES, {"axial": architecture.groups("axial")}).eval().requires_grad_(False)
    volume, encoder = torch.rand(architecture.grid.shape), network.views[0].encoders[0]
    maps = paper_occlusion_maps(network, volume, {"axial": 6}, np.ones(volume.shape, bool), lambda: None)

    def odds(each):
        ad = (
            encoder.vote(encoder(network.slices(each[None], "axial", encoder.inference_slices)))[0, 6]
            .softmax(-1)
            .mean(0)[2]
        )
        return (ad / (1 - ad)).log()

    blacked = volume.clone()
    blacked[:6, :6] = 0
    assert float(maps[2, 0, 0, group.slices.start]) == pytest.approx(float(odds(volume) - odds(blacked)), abs=1e-5)
    assert maps.abs().sum((0, 1, 2)).nonzero().flatten().tolist() == list(group.slices)


def test_a_cancel_callback_can_stop_it():
    def cancel():
        raise Cancelled

    network = load_model(bundled_model_file(METABOLISM), CPU).network
    with pytest.raises(Cancelled):
        occlusion_maps(network, network.control_mean, np.ones(network.architecture.grid.shape, bool), cancel)


def test_the_evidence_is_summed_over_named_regions_and_sides(fdg):
    scan = lowered(fdg.scan, fdg.template_to_scan, load_atlas().near("inferior parietal", side="right"), 0.35)
    evidence = regional_evidence(classify(scan).classification.heatmap)
    assert (evidence[0].side, evidence[0].region) == ("right", "inferior parietal")
    assert evidence[0].peak_mni_mm[0] > 30
    assert sum(each.towards + each.against for each in evidence) == pytest.approx(1, abs=1e-4)


def test_each_branch_of_the_parallel_cnn_has_its_own_activation_map(amyloid):
    plain, dilated = (classify(amyloid.scan).classification.activations[name] for name in ("plain", "dilated"))
    assert min(plain.min(), dilated.min()) >= 0 and min(plain.max(), dilated.max()) > 0.5
    assert np.abs(plain - dilated).max() > 0.05


def test_what_no_view_read_is_marked_as_unseen():
    def reading(view, weight, read_mm):
        return ViewVote(view, weight, {}, (GroupVote(0, read_mm, read_mm, {}),))

    unseen = unseen_map([reading("axial", 0.7, (20.0,)), reading("sagittal", 0.3, (-30.0,))])

    def at(x_mm, z_mm):
        return unseen[MNI_GRID.positions_mm(0) == x_mm, 60, MNI_GRID.positions_mm(2) == z_mm].item()

    assert [at(-30, 24), at(30, 20), at(-30, 40), at(30, 40)] == pytest.approx([0, 0.3, 0.7, 1])

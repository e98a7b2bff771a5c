import dataclasses
import importlib.util

import numpy as np
import pytest
import torch

from pet_alzheimer.apps.commands.train import BASELINES
from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.families import FAMILIES
from pet_alzheimer.networks import parallel_cnn
from pet_alzheimer.networks.model import bundled_model_file, load_model
from pet_alzheimer.networks.presets import architecture_named
from pet_alzheimer.runtime.tensors import CPU, to_array
from pet_alzheimer_train.baselines.networks import TITLES, baseline_scores
from pet_alzheimer_train.baselines.slice_models import BACKBONES
from pet_alzheimer_train.fitting import examples, stages
from pet_alzheimer_train.fitting.adapting import for_classes
from pet_alzheimer_train.fitting.examples import EncoderSlices, Examples
from pet_alzheimer_train.fitting.network import Fitter, view_logits
from pet_alzheimer_train.fitting.settings import FitSettings
from pet_alzheimer_train.fitting.stages import Trainer

COMPACT = architecture_named("cnn-bgru", "compact")


def planted(folder, grid, count, seed):
    """Noise, with a block that is darker in the second class."""
    volumes = 1 + 0.1 * torch.randn(count, *grid.shape, generator=torch.Generator().manual_seed(seed))
    volumes[1::2, 8:33, 8:20, 17:29] -= 0.3
    files = tuple(folder / f"{seed}-{number}.npy" for number in range(count))
    for file, volume in zip(files, volumes, strict=True):
        np.save(file, to_array(volume.half()))
    return Examples(files, tuple(number % 2 for number in range(count)))


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    return [planted(folder, COMPACT.grid, count, seed) for seed, count in enumerate((40, 8, 20))]


def fitter_for(parts, architecture=COMPACT, epochs=8, views=("coronal",), **trainer):
    return Fitter(
        *parts[:2],
        CLASSES.subset(["NC", "AD"]),
        FitSettings(architecture, CPU, epochs=epochs, views=views),
        Trainer(**trainer),
    )


def called(network, test):
    return tuple(network.fuse(view_logits(network, test)).argmax(1).tolist())


@pytest.mark.parametrize("name", ["cnn-bgru", "parallel-cnn"])
def test_a_network_learns_a_planted_difference(parts, name):
    fit, test = fitter_for(parts, architecture_named(name, "compact")).fit(), parts[2]
    assert called(fit.network, test) == test.classes
    volumes = torch.stack([test.volume(place) for place in range(len(test))])
    torch.testing.assert_close(fit.network(volumes), fit.network.fuse(view_logits(fit.network, test)))
    assert name != "cnn-bgru" or set(fit.groups["coronal"][:3]) == {2, 3, 4}


def test_a_cohort_that_is_too_large_for_memory_is_learned_a_block_at_a_time(parts, monkeypatch):
    monkeypatch.setattr(examples, "BLOCK_BYTES", 1)
    sizes, load = [], examples.Blocks._loaded
    monkeypatch.setattr(examples.Blocks, "_loaded", lambda self, scans: sizes.append(len(scans)) or load(self, scans))
    assert called(fitter_for(parts).fit().network, parts[2]) == parts[2].classes
    assert max(sizes) <= 16


@pytest.mark.skipif(torch.__version__ < "2.3", reason="this torch has no float16 autocast on the CPU")
def test_mixed_precision_learns_too(parts):
    few = [Examples(each.files[:8], each.classes[:8]) for each in parts]
    fitter = fitter_for(few, epochs=12, mixed_precision=True)
    assert called(fitter.fit().network, few[2]) == few[2].classes


@pytest.mark.parametrize("view", ["sagittal", "axial"])
def test_a_mirrored_example_is_the_scan_with_left_and_right_swapped(parts, view):
    network = fitter_for(parts, views=(view,)).untrained()
    encoder = network.views[0].encoders[0]
    encoder.keep(encoder.groups[1:3])
    mirrored = next(EncoderSlices(network, encoder, parts[1]).for_inference(mirror=True))
    torch.testing.assert_close(
        mirrored[:1], network.slices(parts[1].volume(0).flip(0)[None], view, encoder.inference_slices)
    )


@pytest.mark.parametrize(("count", "size"), [(1, 40), (41, 40), (4590, 100), (1351, 20), (63, 30)])
def test_an_epoch_takes_every_example_once_in_batches_of_nearly_one_even_size(count, size):
    batches = examples.shuffled_batches(count, size)
    sizes = [len(batch) for batch in batches]
    assert sorted(torch.cat(batches).tolist()) == list(range(count))
    assert max(sizes) - min(sizes) <= 3 and max(sizes) <= size + 1 and not any(each % 2 for each in sizes[:-1])


def test_the_parallel_cnn_learns_from_the_very_slices_that_it_reads(parts):
    architecture = dataclasses.replace(parallel_cnn.COMPACT, mirrored=False)
    network = fitter_for(parts, architecture).untrained()
    slices = EncoderSlices(network, network.views[0].encoders[0], Examples(parts[0].files[:1], (0,)))
    ((training_slices, _, _),), (read,) = slices.batches(100), slices.for_inference()
    assert torch.equal(*(each.flatten(0, 2).unique(dim=0) for each in (training_slices, read)))


@pytest.mark.parametrize("stopped_at", [0.3, 0.85])
def test_a_fit_that_is_stopped_within_a_stage_goes_on_to_the_same_weights(parts, tmp_path, monkeypatch, stopped_at):
    monkeypatch.setattr(stages, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    done, steps, step = [], [], stages.Stepper.step

    def stop(share):
        done.append(share)
        if sum(done) > stopped_at:
            raise KeyboardInterrupt

    def fit(**trainer):
        steps.clear()
        return fitter_for(parts, epochs=3, views=("axial", "coronal"), **trainer).fit().network.state_dict(), len(steps)

    monkeypatch.setattr(stages.Stepper, "step", lambda *arguments: steps.append(1) or step(*arguments))
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoints=tmp_path, on_progress=stop)
    (resumed, steps_left), (whole, all_steps) = fit(checkpoints=tmp_path), fit()
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
    assert 0 < steps_left < all_steps


@pytest.mark.parametrize(
    "architecture",
    [
        dataclasses.replace(architecture_named("cnn-bgru", "paper"), group_counts=(2, 2, 2)),
        dataclasses.replace(parallel_cnn.PAPER, plain_width=2, dilated_width=2, dense_width=8),
    ],
    ids=lambda architecture: architecture.name,
)
def test_the_papers_schedules_run_on_the_papers_grids(architecture, tmp_path):
    two = planted(tmp_path, architecture.grid, 2, seed=0)
    network = fitter_for([two, two], architecture, epochs=1, views=("axial",)).fit().network
    assert float(network(two.volume(0)[None]).exp().sum()) == pytest.approx(1)


def test_the_command_offers_every_baseline():
    assert list(BASELINES) == list(TITLES)


@pytest.mark.parametrize("name", ["2d-cnn", "3d-cnn", "plain-branch", "dilated-branch", "sparse-autoencoder"])
def test_a_baseline_learns_a_planted_difference(parts, name, tmp_path):
    if name == "sparse-autoencoder":  # It would learn the noise of so few by heart.
        parts = [parts[0] + planted(tmp_path, COMPACT.grid, 80, seed=3), *parts[1:]]
    scores = baseline_scores(name, fitter_for(parts, epochs=12 if name == "3d-cnn" else 5), parts[2])
    assert tuple(scores.argmax(1).tolist()) == parts[2].classes


@pytest.mark.skipif(not importlib.util.find_spec("timm"), reason="timm is not installed")
@pytest.mark.parametrize("name", BACKBONES)
def test_a_timm_baseline_lowers_its_training_loss(parts, name):
    few = [Examples(each.files[:4], each.classes[:4]) for each in parts]
    fitter = fitter_for(few, epochs=5, views=("axial",))
    assert baseline_scores(name, fitter, few[2]).sum(1).tolist() == pytest.approx([1] * 4)
    ((_, curve),) = fitter.trainer.curves
    assert curve[-1][0] < curve[0][0]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_cut_to_two_classes_keeps_its_opinion_of_those(parts, family):
    network = load_model(bundled_model_file(family), CPU).network
    volume = network.control_mean[None] * torch.linspace(0.9, 1.1, 49)[:, None]
    whole, cut = (each.views[0].encoders[0] for each in (network, for_classes(network, CLASSES.subset(["NC", "AD"]))))
    slices = network.slices(volume, network.views[0].name, whole.inference_slices)
    torch.testing.assert_close(cut.vote(cut(slices)), whole.vote(whole(slices))[..., [0, 2]])

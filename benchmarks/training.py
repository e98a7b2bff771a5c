"""Training beside a plain PyTorch loop: the time to the same validation AUC, and the throughput.

python benchmarks/training.py CACHE_FOLDER

Both fit the same `compact` network, in one view, to the same slices on all cores. The plain loop has torch's own
layers, channels-last and Xavier's first weights, a DataLoader over scans held in memory, and a constant rate. It is
charged nothing for validating, and is stopped at the very epoch at which it gets there; the trainer is charged for its
whole default run, with the ninth of the subjects that it stops and calibrates on.
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from cohorts import examples_of, measures_on, part_of
from torch import nn
from torch.utils.data import DataLoader, Dataset, TensorDataset

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.tracers import FDG, FLORBETABEN
from pet_alzheimer.networks.network import Network
from pet_alzheimer.networks.presets import architecture_named
from pet_alzheimer.runtime.tensors import CPU, to_array
from pet_alzheimer_train.bundle.models import simulated_cohort
from pet_alzheimer_train.evaluation.metrics import point_measures
from pet_alzheimer_train.fitting.examples import Examples
from pet_alzheimer_train.fitting.network import Fitter, sequences
from pet_alzheimer_train.fitting.settings import FitSettings
from pet_alzheimer_train.fitting.stages import Trainer

VIEW = "coronal"
TRAINING, STOPPING, VALIDATION = 270, 30, 270
SEEDS = (1, 2, 3, 4, 5)
CASES = (("cnn-bgru", FDG), ("parallel-cnn", FDG), ("parallel-cnn", FLORBETABEN))
# No schedule was chosen on this cohort.
COHORT_SEED = 22
# An AUC this near counts as the same.
SLACK = 0.005
GIVES_UP_AT = 10  # times the trainer's time
BGRU_EPOCHS = 20
OPTIMISERS = {
    "cnn-bgru": (partial(torch.optim.SGD, lr=1e-4, momentum=0.9, weight_decay=1e-6), 40),
    "parallel-cnn": (partial(torch.optim.SGD, lr=1e-3, momentum=0.9, weight_decay=0.06, nesterov=True), 30),
}


class Slices(Dataset):
    """One slice from each group, mirrored half of the time."""

    def __init__(self, network: Network, examples: Examples) -> None:
        self.network, self.labels, self.groups = network, examples.classes, network.views[0].groups
        self.volumes = [examples.volume(place).float() for place in range(len(examples))]

    def __len__(self) -> int:
        return len(self.volumes) * len(self.groups[0].training_slices)

    def __getitem__(self, number: int) -> tuple[torch.Tensor, int]:
        scan, depth = divmod(number, len(self.groups[0].training_slices))
        volume = self.volumes[scan].flip(0) if torch.rand(()) < 0.5 else self.volumes[scan]
        indices = torch.tensor([[group.training_slices[depth]] for group in self.groups])
        return self.network.slices(volume[None], VIEW, indices)[0], self.labels[scan]


def plain_epochs(part: nn.Module, forward: Callable, loader: DataLoader, optimiser: Callable) -> Iterator[float]:
    """Yields the seconds spent so far after each epoch."""
    steps, spent = optimiser(part.parameters()), 0.0
    while True:
        started = time.perf_counter()
        part.train()
        for inputs, labels in loader:
            steps.zero_grad()
            logits = forward(inputs).reshape(len(labels), -1, len(CLASSES))
            nn.functional.cross_entropy(logits.mT, labels[:, None].expand(-1, logits.shape[1])).backward()
            steps.step()
        part.eval()
        spent += time.perf_counter() - started
        yield spent


def plain_attempts(
    fitter: Fitter, validation: Examples, optimiser: Callable, batch: int, limit: float
) -> Iterator[tuple[float, float, float]]:
    """The seconds, the validation AUC, and the seconds of a CNN epoch. A BGRU is trained afresh after 1, 2, 4 and so
    on epochs of the CNN, and only the one that gets there is charged."""
    network = fitter.untrained()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.__class__, layer.momentum = nn.BatchNorm2d, 0.1
    view, truth = network.views[0], np.array(validation.classes)
    encoder, loader = view.encoders[0], DataLoader(Slices(network, fitter.training), batch, shuffle=True)
    for epoch, seconds in enumerate(plain_epochs(encoder, lambda x: encoder.vote(encoder(x)), loader, optimiser), 1):
        if network.architecture.combiner_schedule is None:
            yield seconds, measures_on(network, validation)["auc"], seconds / epoch
        elif epoch & (epoch - 1) == 0 or seconds > limit:
            view.keep(view.groups)  # starts the BGRU afresh
            features, held_out = (sequences(network, view, each) for each in (fitter.training, validation))
            rows = DataLoader(TensorDataset(features, fitter.training.labels(CPU)), 40, shuffle=True)
            for more in itertools.islice(
                plain_epochs(view.combiner, view.combiner, rows, torch.optim.Adam), BGRU_EPOCHS
            ):
                auc = point_measures(to_array(view.combiner(held_out).softmax(-1)), truth)["auc"]
                yield seconds + more, auc, seconds / epoch
        if seconds > limit:
            return


def compare(architecture: str, training: Examples, stopping: Examples, validation: Examples) -> None:
    ratios: dict[str, list[float]] = {"the paper's optimiser": [], "Adam": [], "throughput": []}
    for seed in SEEDS:
        settings = FitSettings(architecture_named(architecture, "compact"), CPU, seed, views=(VIEW,))
        steps: list[float] = []
        trainer = Trainer(seed, on_progress=lambda share, steps=steps: share > 0 and steps.append(time.perf_counter()))
        fitter, started = Fitter(training, stopping, CLASSES, settings, trainer), time.perf_counter()
        network = fitter.fit().network
        ours, goal = time.perf_counter() - started, measures_on(network, validation)["auc"]
        our_epoch = statistics.median(np.diff(steps)) * len(steps) / len(trainer.curves[0][1])
        print(f"{architecture}, seed {seed}: AUC {goal:.3f} in {ours:.1f} s", flush=True)
        optimiser, batch = OPTIMISERS[architecture]
        for name, plain in [("the paper's optimiser", optimiser), ("Adam", torch.optim.Adam)]:
            best = 0.0
            for seconds, auc, epoch_seconds in plain_attempts(fitter, validation, plain, batch, GIVES_UP_AT * ours):  # noqa: B007
                if (best := max(best, auc)) >= goal - SLACK:
                    break
            outcome = "there" if best >= goal - SLACK else f"at most {best:.3f}, and given up"
            print(f"  {name}: {outcome} after {seconds:.1f} s, {seconds / ours:.1f}x", flush=True)
            ratios[name].append(seconds / ours)
        ratios["throughput"].append(epoch_seconds / our_epoch)
    print(architecture, "medians:", ", ".join(f"{name} {statistics.median(r):.1f}x" for name, r in ratios.items()))


if __name__ == "__main__":
    torch.optim.AdamW([torch.zeros(1, requires_grad=True)])  # The first optimiser imports much of torch.
    for name, tracer in CASES:
        print(f"{name} on {tracer.name}")
        cohort = simulated_cohort((tracer,), TRAINING + STOPPING + VALIDATION, COHORT_SEED)
        scans = examples_of(cohort, Path(sys.argv[1]), tracer.family)
        compare(
            name,
            part_of(scans, 0, TRAINING),
            part_of(scans, TRAINING, STOPPING),
            part_of(scans, TRAINING + STOPPING, VALIDATION),
        )

"""Learning curves at a simulated site that differs from the bundled FDG model's simulation.

python benchmarks/fine_tuning.py CACHE_FOLDER

Its patients lose more in the frontal and medial temporal lobes and less in the parietal, and its scanner reads the
back and top of the head low. Every fit is tested on the same subjects.
"""

import dataclasses
import statistics
import sys
from functools import partial
from pathlib import Path

import numpy as np
from cohorts import examples_of, measures_on, part_of

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.dementias import ANTERIOR_TEMPORAL, FRONTAL, Form
from pet_alzheimer.domain.families import AD_SIGNATURE, METABOLISM
from pet_alzheimer.io.scan import Acquisition, Scan
from pet_alzheimer.networks.model import bundled_model_file, load_model
from pet_alzheimer.runtime.devices import on_threads
from pet_alzheimer.runtime.processes import in_processes
from pet_alzheimer.runtime.tensors import CPU, to_tensor
from pet_alzheimer.simulate.anatomy import draw_anatomy, paint
from pet_alzheimer.simulate.disease import draw_disease
from pet_alzheimer.simulate.fdg import draw_fdg_uptake
from pet_alzheimer.simulate.scanner import acquire, draw_session
from pet_alzheimer.simulate.subjects import diagnosis_of
from pet_alzheimer.space.atlas import MNI_GRID
from pet_alzheimer_train.cohorts.cohort import Entry
from pet_alzheimer_train.fitting.adapting import adapted
from pet_alzheimer_train.fitting.examples import Examples
from pet_alzheimer_train.fitting.network import Fitter
from pet_alzheimer_train.fitting.settings import FitSettings
from pet_alzheimer_train.fitting.stages import Trainer

SIZES = (15, 30, 60, 120, 240)
POOL, TEST, DRAWS = 480, 300, 2
WAYS = {"recalibrated": "calibration", "fine-tuned": "weights", "from scratch": None}
LOCAL_FORM = Form("local", 1, dict.fromkeys(AD_SIGNATURE, 0.4) | dict.fromkeys((*FRONTAL, *ANTERIOR_TEMPORAL), 1.3))


def site_scan(number: int) -> Scan:
    random = np.random.default_rng([31, number])
    disease = dataclasses.replace(draw_disease(diagnosis_of(number), random), form=LOCAL_FORM)
    anatomy, uptake = draw_anatomy(disease, random), draw_fdg_uptake(disease, random)
    bias = 1 + 0.0012 * (MNI_GRID.positions_mm(1)[:, None] - 0.7 * MNI_GRID.positions_mm(2))
    session = draw_session(random)
    voxels = acquire(paint(anatomy, uptake, random) * to_tensor(bias), anatomy, session, uptake.noise, random)
    return Scan(voxels, session.grid.voxel_to_ras, Acquisition("fdg", simulated=True))


def fitted_and_tested(changes: str | None, scans: Examples, test: Examples, seed: int) -> dict[str, float]:
    start, held = bundled_model_file(METABOLISM), 3 * max(1, round(len(scans) / 27))
    model = load_model(start, CPU)
    settings = FitSettings(model.network.architecture, CPU, seed, start=changes and start, changes=changes or "weights")
    fitter = Fitter(part_of(scans, held, len(scans)), part_of(scans, 0, held), CLASSES, settings, Trainer(seed))
    with on_threads(1):
        return measures_on((adapted(model, fitter) if changes else fitter.fit()).network, test)


def cell(draws: list[dict[str, float]]) -> str:
    return "{:.3f}, {:.2f}".format(*(statistics.mean(each[m] for each in draws) for m in ("auc", "balanced_accuracy")))


if __name__ == "__main__":
    entries = [Entry(str(n), str(n), diagnosis_of(n), partial(site_scan, n)) for n in range(POOL + TEST)]
    site = examples_of(entries, Path(sys.argv[1]))
    test = part_of(site, POOL, TEST)
    print(f"AUC, balanced accuracy on {len(test)} subjects")
    print("unchanged:", cell([measures_on(load_model(bundled_model_file(METABOLISM), CPU).network, test)]))
    for size in SIZES:
        for way, changes in WAYS.items():
            calls = [(changes, part_of(site, draw * POOL // DRAWS, size), test, draw) for draw in range(DRAWS)]
            print(
                f"{size} subjects, {way}:", cell(list(in_processes(fitted_and_tested, calls, None, DRAWS))), flush=True
            )

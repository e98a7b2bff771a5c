"""From a cohort to finished experiments: training, fine-tuning, recalibration and evaluation all come this way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.preprocessing import Preprocessing
from pet_alzheimer.networks.model import load_model
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.processes import most_processes, progress_bar
from pet_alzheimer.runtime.tensors import CPU

from ..baselines.slice_models import BACKBONES, check_timm
from ..cohorts.cohort import Cohort, Entry, counts
from ..datasets.dataset import Dataset, prepare_cohort, unseen_by
from ..datasets.splits import Split, Splits, Splitting, split_cohort
from ..datasets.workspace import Workspace
from ..fitting.settings import FitSettings
from .experiments import Experiment
from .jobs import Job, run_job

_SCANS_EVALUATED_IN_A_JOB = 32


@dataclass(frozen=True, kw_only=True)
class Plan:
    settings: FitSettings
    preprocessing: Preprocessing  # that of the starting model, if there is one
    tracer: str | None = None  # with none, each scan states its own
    splitting: Splitting = field(default_factory=Splitting)
    baselines: tuple[str, ...] = ()
    binary: bool = False  # separate networks for AD/NC and MCI/NC as well
    heatmaps: bool = True
    device: str = "auto"  # for the workers of a cluster


def checked_splits(entries: Sequence[Entry], plan: Plan, fold: int | None = None) -> Splits:
    """Refuses a plan that the cohort cannot carry, which is worth knowing before any scan is prepared."""
    if plan.settings.changes == "nothing":
        nobody = np.empty(0, int)
        parts = np.array_split(np.arange(len(entries)), math.ceil(len(entries) / _SCANS_EVALUATED_IN_A_JOB))
        return Splits("an outside cohort", [Split(nobody, nobody, part) for part in parts], Split(*[nobody] * 3))
    if set(plan.baselines) & set(BACKBONES):
        check_timm()
    if plan.binary and len(counts(entries)) < 3:
        raise Refusal("--binary splits three classes into two tasks, and the cohort has only two.")
    classes = load_model(plan.settings.start, CPU).card.classes if plan.settings.start else CLASSES
    if classes.control not in counts(entries):
        raise Refusal(
            f"The cohort has no controls ({classes.control}). A model needs them: its heatmaps are made with their "
            "mean image, and the other classes are tested against them."
        )
    splits = split_cohort(entries, plan.splitting, plan.settings.seed)
    if fold is not None and fold > len(splits.folds):
        raise Refusal(f"There is no fold {fold} in {splits.method}.")
    return splits


def prepare_study(cohort: Cohort, plan: Plan, workspace: Workspace, fold: int | None = None) -> Dataset:
    """The jobs of an array each start at another place, so that between them they prepare a scan about once."""
    fold_count = len(checked_splits(cohort.entries, plan, fold).folds)
    first = len(cohort.entries) * (fold or 0) // (fold_count + 1)
    dataset = prepare_cohort(cohort, plan.tracer, plan.preprocessing, plan.settings.architecture.grid, workspace, first)
    return unseen_by(load_model(plan.settings.start, CPU), dataset) if plan.settings.start else dataset


def experiments_of(dataset: Dataset, plan: Plan, workspace: Workspace) -> list[Experiment]:
    """The first has all the classes."""
    settings, splits = plan.settings, checked_splits(dataset.entries, plan)
    as_it_is = settings.start if settings.changes == "nothing" else None
    known = load_model(settings.start, CPU).card.classes if settings.start else CLASSES
    classes = known if as_it_is else known.subset(counts(dataset.entries))
    threads = 1 if _side_by_side(settings) and len(splits.folds) > 1 else None
    device = plan.device if workspace.cluster else settings.device.type
    experiments = []
    for wanted in [classes, *(classes.pairs() if plan.binary else [])]:
        among = np.array([entry.diagnosis in wanted for entry in dataset.entries])
        own = Splits(splits.method, [fold.among(among) for fold in splits.folds], splits.final.among(among))
        if not as_it_is and not (
            all(len(each.validation) for each in own.folds) and any(len(each.test) for each in own.folds)
        ):
            raise Refusal(f"With {splits.method}, {' against '.join(wanted)} has nobody to validate or to test on.")
        heatmaps = plan.heatmaps and wanted is classes
        experiments.append(
            Experiment(
                dataset, wanted, own, settings, plan.preprocessing, plan.baselines, heatmaps, threads, device, workspace
            )
        )
    return experiments


def run_jobs(jobs: Sequence[Job], workspace: Workspace) -> None:
    """Those that are not done."""
    jobs = [job for job in jobs if not job.is_done]
    if not jobs:
        return
    title = "Testing" if jobs[0].settings.changes == "nothing" else "Fitting"
    if workspace.cluster or processes_for_jobs(jobs) > 1:
        list(workspace.spread(run_job, [(job,) for job in jobs], title, processes_for_jobs(jobs)))
        return
    with progress_bar(title, len(jobs)) as bar:
        for done, job in enumerate(jobs, 1):
            run_job(job, lambda share, done=done: bar.update(min(share, done - bar.n)))  # type: ignore[misc]
            bar.update(done - bar.n)


def processes_for_jobs(jobs: Sequence[Job]) -> int:
    """Small networks go faster side by side, a core each, than one after another on all cores."""
    return min(len(jobs), most_processes()) if jobs[0].threads == 1 else 1


def _side_by_side(settings: FitSettings) -> bool:
    return settings.architecture.fits_share_a_machine and settings.device.type == "cpu"

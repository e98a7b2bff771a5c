"""What a study will cost: a few scans are prepared and a few steps of each stage are timed."""

import contextlib
import dataclasses
import itertools
import math
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from pet_alzheimer.networks.model import weights_of
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.processes import processes_for

from ..cohorts.cohort import Cohort
from ..datasets.dataset import Dataset, prepare_cohort
from ..datasets.workspace import Workspace
from ..fitting.examples import Examples
from ..fitting.stages import Stage, Stepper, Trainer, epoch_count
from .jobs import Job, fit_and_test, summed_heatmaps
from .plan import Plan, checked_splits, experiments_of, processes_for_jobs

_SAMPLE_SCANS = 4
_SECONDS_TO_TIME_A_STAGE = 0.3
# Of the three passes of a training step, validation makes only the first.
_FORWARD_SHARE = 0.3


@dataclass(frozen=True)
class Cost:
    method: str
    fit_count: int
    preparing_seconds: float
    fitting_seconds: float
    disk_bytes: float


def estimate(cohort: Cohort, plan: Plan) -> Cost:
    """For this machine and an empty cache, and with no stage stopping early."""
    checked_splits(cohort.entries, plan)
    with tempfile.TemporaryDirectory(prefix="pet-alzheimer-", ignore_cleanup_errors=True) as scratch:
        workspace, count = Workspace(Path(scratch)), len(cohort.entries)
        scan_seconds, sample = _prepare_sample(cohort, plan, workspace)
        scan_bytes = sum(file.stat().st_size for file in workspace.prepared.iterdir()) / len(sample.scans)
        stand_ins = Dataset(cohort, list(itertools.islice(itertools.cycle(sample.scans), count)))
        experiments = experiments_of(stand_ins, plan, workspace)
        jobs = [job for experiment in experiments for job in experiment.jobs]
        costs = {
            kind: _time_in_advance(job) for kind, job in {(job.method, job.classes): job for job in jobs[::-1]}.items()
        }
    processes = processes_for_jobs(jobs)
    seconds = sum(costs[job.method, job.classes][0] for job in jobs) / len(jobs) * math.ceil(len(jobs) / processes)
    # A fit's checkpoints, for as long as it runs; and each model, in the cache and beside the report.
    weight_bytes = max(size for _, size in costs.values()) * (2 * processes + 2 * len(experiments))
    return Cost(
        experiments[0].splits.method,
        len(jobs),
        scan_seconds * count / processes_for(count),
        seconds,
        scan_bytes * count + weight_bytes,
    )


def _prepare_sample(cohort: Cohort, plan: Plan, workspace: Workspace) -> tuple[float, Dataset]:
    """The first scan, which also loads the atlas, is prepared beforehand."""
    entries = cohort.entries[:: max(1, len(cohort.entries) // _SAMPLE_SCANS)][:_SAMPLE_SCANS]
    grid = plan.settings.architecture.grid
    with contextlib.suppress(Refusal):
        prepare_cohort(Cohort(entries[:1]), plan.tracer, plan.preprocessing, grid, workspace)
    started = time.perf_counter()
    sample = prepare_cohort(Cohort(entries), plan.tracer, plan.preprocessing, grid, workspace)
    return (time.perf_counter() - started) / max(1, len(entries) - 1), sample


def _time_in_advance(job: Job) -> tuple[float, int]:
    """The job's seconds, and the bytes of its weights."""
    few = Examples(job.training.files[:1] * 2 * len(job.classes), tuple(range(len(job.classes))) * 2)
    one = Examples(few.files[:1], (0,))
    small = dataclasses.replace(job, training=few, validation=one, test=one)
    timer = _TimingTrainer(scale=len(job.training) / len(few), validation_share=len(job.validation) / len(job.training))
    _, fit = fit_and_test(small, timer)
    if fit and job.heatmaps:
        started = time.perf_counter()
        summed_heatmaps(small, fit)
        timer.seconds += (time.perf_counter() - started) * len(job.test)
    return timer.seconds, sum(each.nbytes for each in weights_of(fit.network).values()) if fit else 0


@dataclass(eq=False, kw_only=True)
class _TimingTrainer(Trainer):
    scale: float  # the job's training scans over those at hand
    validation_share: float
    seconds: float = 0.0
    example_seconds: dict[str, float] = dataclasses.field(default_factory=dict)

    def train(self, stage: Stage) -> None:
        if stage.kind not in self.example_seconds:
            self.example_seconds[stage.kind] = _time_an_example(stage)
        self.curves.append((stage.kind, [(0.0, 0.0)]))
        examples = round(stage.example_count * self.scale)
        passes = epoch_count(stage.schedule, examples) * (1 + _FORWARD_SHARE * self.validation_share) + _FORWARD_SHARE
        self.seconds += passes * examples * self.example_seconds[stage.kind]


def _time_an_example(stage: Stage) -> float:
    """The quickest of a few full batches."""
    inputs, labels, weights = next(stage.batches(stage.schedule.batch))
    rows = [row % len(inputs) for row in range(stage.schedule.batch)]
    stepper, times = Stepper(stage, inputs.is_cuda), list[float]()
    stage.part.train()
    while len(times) < 2 or sum(times) < _SECONDS_TO_TIME_A_STAGE:
        started = time.perf_counter()
        stepper.step((inputs[rows], labels[rows], weights[rows]), progress=0).item()
        times.append(time.perf_counter() - started)
    stage.part.eval().zero_grad()
    return min(times) / len(rows)

"""Runs what `train`, `recalibrate` or `evaluate` was asked for, and says what came of it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.tracers import tracer_named
from ...space.views import VIEW_AXES
from .arguments import duration, say

if TYPE_CHECKING:
    from pet_alzheimer_train.cohorts.cohort import Cohort
    from pet_alzheimer_train.fitting.settings import Changes
    from pet_alzheimer_train.report.tables import Table
    from pet_alzheimer_train.study.plan import Plan


def run_study(cohort: "Cohort", arguments: argparse.Namespace, changes: "Changes") -> int:
    from pet_alzheimer_train.cohorts.summary import described, exclusions_counted, exclusions_listed
    from pet_alzheimer_train.datasets.splits import for_splitting
    from pet_alzheimer_train.datasets.workspace import Workspace
    from pet_alzheimer_train.study.plan import experiments_of, prepare_study, run_jobs

    from ...runtime.cluster import connected

    plan, out, fold = _plan(arguments, changes), arguments.out, arguments.fold
    if changes != "nothing":
        cohort = for_splitting(cohort, plan.splitting)
    say("\n".join([*described(cohort), *exclusions_counted(cohort)]))
    if arguments.dry_run:
        return _dry_run(cohort, plan, arguments.cache or out) or int(cohort.has_faults)
    cache = arguments.cache or out / "cache"
    with connected(arguments.scheduler, cache) as cluster:
        workspace = Workspace(cache, cluster)
        dataset = prepare_study(cohort, plan, workspace, fold)
        for line in exclusions_listed(dataset.cohort.excluded[len(cohort.excluded) :]):
            say(line)
        experiments = experiments_of(dataset, plan, workspace)
        run_jobs([job for each in experiments for job in each.jobs if fold in (None, job.fold)], workspace)
    if fold is None:
        from pet_alzheimer_train.report.outputs import write_study

        tables, notice = write_study(experiments, arguments.name or _usual_name(plan), out)
        _say_outcome(tables, experiments[0].splits.method)
        model = [f"Model: {out / 'model.safetensors'}"] if changes != "nothing" else []
        say("\n".join([notice, *model, f"Report: {out / 'report.html'}"]))
    else:
        say(f"Fold {fold} is done. When all are, the same command without --fold writes the model and the report.")
    return int(dataset.cohort.has_faults)


def _plan(arguments: argparse.Namespace, changes: "Changes") -> "Plan":
    from pet_alzheimer_train.datasets.splits import Splitting
    from pet_alzheimer_train.fitting.settings import FitSettings
    from pet_alzheimer_train.study.plan import Plan

    from ...networks.model import bundled_model_file, load_model
    from ...networks.presets import architecture_named
    from ...runtime.devices import choose_device
    from ...runtime.tensors import CPU

    tracer, start = arguments.tracer and tracer_named(arguments.tracer), None
    if arguments.model:
        start = bundled_model_file(tracer.family) if arguments.model == "bundled" else Path(arguments.model).absolute()
        model = load_model(start, CPU)
        if tracer:
            model.check_made_for(tracer)
        architecture, views = model.network.architecture, tuple(model.card.groups)
        preprocessing = model.card.preprocessing
    else:
        architecture = architecture_named(
            arguments.architecture or tracer.family.architecture, arguments.preset or "compact"
        )
        views = tuple(view for view in VIEW_AXES if view in (arguments.views or VIEW_AXES))
        preprocessing = tracer.family.preprocessing
    device = choose_device(arguments.device)
    return Plan(
        settings=FitSettings(architecture, device, arguments.seed, arguments.epochs, views, start, changes),
        preprocessing=preprocessing,
        tracer=tracer.name if tracer else None,
        splitting=Splitting(arguments.folds, arguments.split, tuple(arguments.test_sites)),
        baselines=tuple(dict.fromkeys(arguments.baselines)),
        binary=arguments.binary,
        heatmaps=arguments.heatmap,
        device=arguments.device,
    )


def _usual_name(plan: "Plan") -> str:
    settings = plan.settings
    origin = "" if not settings.start else "-tuned" if settings.changes == "weights" else "-recalibrated"
    return f"{plan.tracer}-{settings.architecture.name}-{settings.architecture.preset}{origin}"


def _dry_run(cohort: "Cohort", plan: "Plan", folder: Path) -> int:
    import shutil

    from pet_alzheimer_train.study.estimate import estimate

    cost = estimate(cohort, plan)
    free = shutil.disk_usage(next(each for each in (folder, *folder.absolute().parents) if each.exists())).free
    say(f"Fits: {cost.fit_count}, for {cost.method}.")
    say(f"Time: about {duration(cost.preparing_seconds)} to prepare and {duration(cost.fitting_seconds)} to fit.")
    say(f"Disk: about {cost.disk_bytes / 1e6:,.0f} MB, of {free / 1e6:,.0f} MB free. Nothing was written.")
    return int(cost.disk_bytes > free)


def _say_outcome(tables: list["Table"], method: str) -> None:
    say(f"AUC with its 95% confidence interval, from {method}:")
    for table in tables:
        say(f"  {table.task}" + ("" if table.trained_for == table.task else f", from {table.trained_for}"))
        for line in table.lines:
            if line.scorer.partition(" ")[0] not in VIEW_AXES and (auc := line.figures["auc"]).value is not None:
                say(f"    {auc.value:.3f} ({auc.low:.3f} to {auc.high:.3f})  {line.scorer}")

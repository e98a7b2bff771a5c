"""The files that a study writes."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pet_alzheimer.domain.classes import CLASSES, INDETERMINATE
from pet_alzheimer.domain.notices import short_notice_for
from pet_alzheimer.io.nifti_writer import write_nifti
from pet_alzheimer.networks.model import Model, load_model, save_model
from pet_alzheimer.pipeline.classification import on_atlas
from pet_alzheimer.report.pages import write_page
from pet_alzheimer.runtime.files import write_table
from pet_alzheimer.runtime.tensors import CPU, to_tensor
from pet_alzheimer.space.atlas import MNI_GRID

from ..baselines.shuffled import SHUFFLES
from ..cohorts.summary import demographics
from ..evaluation.metrics import MEASURES, RESAMPLES
from ..study.experiments import Experiment
from ..study.jobs import NETWORK
from ..study.models import model_of
from . import figures, published
from .contact_sheet import TEMPLATES, write_contact_sheet
from .exports import exclusion_rows, measure_rows, prediction_rows
from .tables import THREE_CLASSES, Table, tables_of

_TASKS = ("", *(f"-{pair.target}-{pair.control}" for pair in CLASSES.pairs()))
_OURS = (
    *("report.html", "alignments.html"),
    *(f"model{task}.safetensors" for task in _TASKS),
    *(f"predictions{task}.csv" for task in _TASKS),
    *(f"tables/{name}.csv" for name in ("measures", "demographics", "excluded")),
    *(f"figures/{name}.svg" for name in ("roc", "confusion", "calibration", "learning", "heatmap")),
    *(f"figures/heatmap-{name}.nii.gz" for name in CLASSES),
)


def write_study(experiments: list[Experiment], name: str, out: Path) -> tuple[list[Table], str]:
    """All at once, when it is complete. Gives the tables, and the notice that they carry."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".draft") as draft:
        outcome = _write_all(experiments, name, Path(draft))
        _set_aside_earlier_run(out, keeps_models=not experiments[0].learns)
        _move(_present(Path(draft)), Path(draft), out)
    return outcome


def _write_all(experiments: list[Experiment], name: str, folder: Path) -> tuple[list[Table], str]:
    main, start = experiments[0], experiments[0].settings.start
    suffixes = ["", *(f"-{each.classes.target}-{each.classes.control}" for each in experiments[1:])]
    model = load_model(start, CPU) if start and not main.learns else model_of(main, name)
    notice = model.card.notice
    if main.dataset.simulated:
        notice += " These figures are from simulated scans, and are not clinical accuracy."
    for experiment, suffix in zip(experiments, suffixes, strict=True):
        if experiment.learns:
            save_model(model_of(experiment, name + suffix) if suffix else model, folder / f"model{suffix}.safetensors")
        _write_rows(folder / f"predictions{suffix}.csv", prediction_rows(experiment), notice)

    tables, cohort = [table for experiment in experiments for table in tables_of(experiment)], main.dataset.cohort
    _write_rows(folder / "tables/measures.csv", list(measure_rows(tables)), notice)
    _write_rows(folder / "tables/demographics.csv", by_class := demographics(cohort.entries), notice)
    _write_rows(folder / "tables/excluded.csv", exclusion_rows(cohort), notice)
    (folder / "figures").mkdir()
    drawn = {title: figures.as_svg(figure, notice) for title, figure in _figures(main, tables, model, folder) if figure}
    for title, svg in drawn.items():
        (folder / f"figures/{title}.svg").write_bytes(svg)
    write_contact_sheet(main.dataset, folder / "alignments.html")
    write_page(
        folder / "report.html",
        TEMPLATES / "study.html",
        experiment=main,
        model=model,
        notice=notice,
        tables=tables,
        drawn=drawn,
        cohort=cohort,
        demographics=by_class,
        indeterminate=main.answers.count(INDETERMINATE),
        papers=published,
        measures=MEASURES,
        resamples=RESAMPLES,
        shuffles=SHUFFLES,
    )
    return tables, notice


def _figures(main: Experiment, tables: list[Table], model: Model, folder: Path) -> Iterator[tuple]:
    yield "roc", figures.roc_figure([table for table in tables if table.task != THREE_CLASSES])
    yield "confusion", figures.confusion_figure(main)
    yield "calibration", figures.calibration_figure(main)
    yield "learning", figures.learning_figure(main)
    if main.heatmaps:
        means = _mean_heatmaps(main)
        for name, values in means.items():
            description = short_notice_for(model.card.simulated)
            write_nifti(folder / f"figures/heatmap-{name}.nii.gz", values, MNI_GRID, description)
        yield "heatmap", figures.heatmap_figure(means, main.classes.target)


def _mean_heatmaps(experiment: Experiment) -> dict[str, np.ndarray]:
    sums = sum(job.heatmap_sums() for job in experiment.jobs if job.heatmaps)
    counts = np.bincount(experiment.scores[NETWORK].labels, minlength=len(experiment.classes))
    return {
        name: on_atlas(to_tensor(total / count), experiment.settings.architecture.grid)
        for name, total, count in zip(experiment.classes, np.asarray(sums), counts, strict=True)
        if count
    }


def _write_rows(path: Path, rows: list[dict], notice: str) -> None:
    path.parent.mkdir(exist_ok=True)
    if rows:
        write_table(path, [*rows[0], "notice"], (row | {"notice": notice} for row in rows))


def _set_aside_earlier_run(out: Path, keeps_models: bool) -> None:
    """A model may have taken days, so nothing is overwritten. An evaluation leaves models where they are."""
    if earlier := [name for name in _present(out) if not (keeps_models and name.startswith("model"))]:
        _move(earlier, out, next(path for n in itertools.count(1) if not (path := out / f"earlier-{n}").exists()))


def _present(folder: Path) -> list[str]:
    return [name for name in _OURS if (folder / name).exists()]


def _move(names: list[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).rename(target / name)

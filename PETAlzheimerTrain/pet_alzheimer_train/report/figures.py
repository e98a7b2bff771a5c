"""The figures of a study, as SVG."""

import io
from collections import defaultdict

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from pet_alzheimer.domain.classes import DIAGNOSES
from pet_alzheimer.domain.maps import heatmap_name
from pet_alzheimer.report.colours import overlay_scale
from pet_alzheimer.report.figures import overlay_strip
from pet_alzheimer.report.pictures import SliceDrawer
from pet_alzheimer.space.atlas import load_atlas

from ..baselines.networks import TITLES
from ..evaluation.metrics import confusion_of
from ..study.experiments import LINEAR, Experiment
from ..study.jobs import NETWORK, UNCHANGED
from .tables import Table

_PRECUNEUS_XY_MM = (-4, -56)


def as_svg(figure: Figure, notice: str) -> bytes:
    """The same bytes each time, with text that stays text."""
    figure.supxlabel(notice, fontsize=7, color="#92400e", wrap=True)
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Description": notice})
    return svg.getvalue()


def roc_figure(tables: list[Table]) -> Figure:
    """Of the binary tasks: the network, and what it is compared with."""
    figure, panels = _panels(len(tables), columns=2, side=4.2)
    for axes, table in zip(panels, tables, strict=False):
        for line in table.lines:
            auc, scored = line.figures["auc"].value, table.scores.get(line.scorer)
            if scored and auc is not None and line.scorer in (NETWORK, LINEAR, UNCHANGED, *TITLES.values()):
                false, true, _ = roc_curve(scored.labels, scored.probabilities[:, 1])
                axes.plot(false, true, lw=2 if line.scorer == NETWORK else 1, label=f"{line.scorer} ({auc:.3f})")
        axes.plot([0, 1], [0, 1], ":", color="grey", lw=1, label="chance")
        title = table.task + ("" if table.trained_for == table.task else ", from three classes")
        axes.set(title=title, xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")
        axes.legend(fontsize=8, loc="lower right", frameon=False)
    return figure


def confusion_figure(experiment: Experiment) -> Figure:
    scored, classes = experiment.scores[NETWORK], experiment.classes
    counts = confusion_of(scored.probabilities, scored.labels)
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    figure, (axes,) = _panels(1, columns=1, side=4.2)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.55 else "black"
        axes.text(column + 0.5, row + 0.5, f"{counts[row, column]}\n{share:.0%}", ha="center", va="center", c=colour)
    ticks = np.arange(len(classes)) + 0.5
    axes.set(xticks=ticks, yticks=ticks, xticklabels=classes, yticklabels=classes, ylim=(len(classes), 0))
    axes.set(title="Confusion", xlabel="Leading score", ylabel="Diagnosis", aspect="equal")
    return figure


def calibration_figure(experiment: Experiment) -> Figure:
    """Scans are weighted so that the classes are equally common, as the scores assume."""
    scored = experiment.scores[NETWORK]
    weights = 1 / np.bincount(scored.labels)[scored.labels]
    figure, (axes,) = _panels(1, columns=1, side=4.2)
    for place, name in enumerate(experiment.classes):
        scores, truth = scored.probabilities[:, place], scored.labels == place
        bins = np.array_split(np.argsort(scores), min(10, max(1, len(scores) // 40)))
        said, found = ([np.average(values[each], weights=weights[each]) for each in bins] for values in (scores, truth))
        axes.plot(said, found, "o-", color=DIAGNOSES[name].colour, ms=4, label=name)
    axes.plot([0, 1], [0, 1], ":", color="grey", lw=1)
    axes.set(title="Calibration", xlabel="Score", ylabel="Share with that diagnosis", aspect="equal")
    axes.legend(frameon=False)
    return figure


def learning_figure(experiment: Experiment) -> Figure | None:
    """A panel for each kind of stage, with a line for each fit; for a view with many CNNs, their mean."""
    by_kind: dict[str, dict[int, list]] = defaultdict(lambda: defaultdict(list))
    for job in experiment.jobs:
        for kind, curve in job.outcome()["curves"] if job.method == NETWORK else []:
            by_kind[kind][job.fold].append(curve)
    if not by_kind:
        return None
    figure, panels = _panels(len(by_kind), columns=3, side=3.1)
    for axes, kind in zip(panels, sorted(by_kind, key=lambda kind: not kind.endswith("CNN")), strict=False):
        for curves in by_kind[kind].values():
            losses = np.mean([curve[: min(map(len, curves))] for curve in curves], 0)
            for values, colour in zip(losses.T, ("#0072b2", "#d55e00"), strict=True):
                axes.plot(np.arange(len(values)) + 1, values, ".-", color=colour, lw=0.8, ms=2, alpha=0.6)
        axes.set(title=kind, xlabel="Epoch", ylabel="Log loss")
        axes.locator_params("x", integer=True, min_n_ticks=1)
    panels[0].legend(["training", "validation"], frameon=False)
    return figure


def heatmap_figure(means: dict[str, np.ndarray], towards: str) -> Figure:
    """`means` are by diagnosis, on `MNI_GRID`. They are drawn on the atlas's grey matter, in one scale."""
    scale, drawer = (
        overlay_scale(heatmap_name(towards), np.stack(list(means.values())), {}),
        SliceDrawer(load_atlas().grey),
    )
    figure = Figure((10, 1.35 * len(means) + 0.6), layout="constrained")
    rows = figure.subplots(len(means), squeeze=False)[:, 0]
    for axes, (name, values) in zip(rows, means.items(), strict=True):
        pictures = overlay_strip(drawer, values, scale, *_PRECUNEUS_XY_MM).pictures
        images = [np.asarray(picture.marked(200)) for picture in pictures]
        edges = np.cumsum([0, *(image.shape[1] for image in images)])
        axes.imshow(np.hstack(images), interpolation="none")
        axes.set(yticks=[], xticks=[], ylabel=name)
    rows[-1].set_xticks((edges[1:] + edges[:-1]) / 2, [picture.caption for picture in pictures], fontsize=8)
    colours = LinearSegmentedColormap.from_list("", np.array(scale.colours) / 255)
    figure.colorbar(
        ScalarMappable(Normalize(scale.low, scale.high), colours), ax=list(rows), label=scale.unit, pad=0.01
    )
    return figure


def _panels(count: int, columns: int, side: float) -> tuple[Figure, list]:
    rows, columns = -(-count // columns), min(count, columns)
    figure = Figure((side * columns, side * rows + 0.2), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]

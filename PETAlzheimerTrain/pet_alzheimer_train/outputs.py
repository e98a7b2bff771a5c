"""The files that training writes."""

import itertools
from pathlib import Path

from pet_alzheimer.diagnoses import label_for
from pet_alzheimer.files import write_table, write_text
from pet_alzheimer.networks.model import save_model
from pet_alzheimer.report.pages import render

from .cohort import counts
from .training import Outcome

FILES = ("model.safetensors", "predictions.csv", "report.html")


def write_outcome(outcome: Outcome, out: Path) -> None:
    _set_aside_earlier_run(out)
    card = outcome.model.card
    save_model(outcome.model, out / "model.safetensors")
    rows = []
    for place, fold, scores in sorted(zip(outcome.tested, outcome.folds, outcome.probabilities.tolist(), strict=True)):
        entry, by_class = outcome.entries[place], dict(zip(card.classes, scores, strict=True))
        about = {"subject": entry.subject, "scan": entry.scan, "diagnosis": entry.diagnosis, "fold": fold}
        rows.append({**about, "label": label_for(by_class), **by_class, "notice": card.notice})
    write_table(out / "predictions.csv", list(rows[0]), rows)
    page = render(
        Path(__file__).parent / "templates" / "training.html",
        card=card,
        counts=counts(outcome.entries),
        excluded=outcome.excluded,
        weights=outcome.model.network.fusion_weights.tolist(),
        temperature=float(outcome.model.network.temperature),
    )
    write_text(out / "report.html", page)


def _set_aside_earlier_run(out: Path) -> None:
    """A model may have taken days, so it is never overwritten."""
    if earlier := [name for name in FILES if (out / name).exists()]:
        folder = next(path for number in itertools.count(1) if not (path := out / f"earlier-{number}").exists())
        folder.mkdir()
        for name in earlier:
            (out / name).rename(folder / name)

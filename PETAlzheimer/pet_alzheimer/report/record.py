"""The contents of `result.json`."""

import math
from dataclasses import asdict
from typing import Any

from .. import __version__
from ..explain.evidence import regional_evidence
from ..notices import SCORES_EXPLAINED
from ..results import Result
from ..space.masks import brain_tissue
from . import wording
from .dossier import Record
from .meanings import heatmap_meaning

FORMAT_VERSION = 1


def result_record(result: Result) -> Record:
    scan, measured, classification = result.scan, result.measurements, result.classification
    record: Record = {
        "format_version": FORMAT_VERSION,
        "scan": result.source,
        "status": "ok",
        "notice": result.notice,
        "findings": wording.findings(result),
        "cautions": wording.cautions(result),
        "tracer": scan.tracer.name,
        "minutes_after_injection": scan.acquisition.minutes_after_injection,
        "input_fwhm_mm": scan.acquisition.fwhm_mm,
        "suvr": measured.suvr,
        "amyloid": asdict(measured.burden) if measured.burden else None,
    }
    if classification:
        card, heatmap = classification.card, classification.heatmap
        evidence = regional_evidence(heatmap) if heatmap is not None and classification.occlusion == "control" else []
        record |= {
            "label": classification.label,
            "probabilities": classification.probabilities,
            "unfamiliar": classification.oddity is not None,
            "scores_explained": SCORES_EXPLAINED,
            "evidence_in_words": wording.evidence(evidence, card.classes[-1]) if evidence else None,
            "heatmap_meaning": classification.occlusion and heatmap_meaning(card.classes[-1], classification.occlusion),
            "model": {
                name: getattr(card, name)
                for name in ("name", "digest", "trained_on", "simulated", "architecture", "preset")
            },
            "device": classification.device,
            "views": [asdict(view) for view in classification.views],
            "evidence": [asdict(each) for each in evidence],
        }
    z_scores = measured.z_scores
    record |= {
        "template_to_scan": result.template_to_scan.tolist(),
        "alignment": {
            "explained": scan.aligned.alignment.explained,
            "scales": scan.aligned.alignment.scales.tolist(),
            "brain_in_view": scan.aligned.share_in_view(brain_tissue()),
        },
        "reference": measured.reference,
        "regions": [asdict(region) for region in measured.regions],
        "normals": asdict(z_scores.against) | {"adjusted_to_age": z_scores.age_years} if z_scores else None,
        "software_version": __version__,
    }
    return _without_nan(record)


def refusal_record(source: str | None, reason: str) -> Record:
    return {"format_version": FORMAT_VERSION, "scan": source, "status": "refused", "reason": reason}


def _without_nan(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _without_nan(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

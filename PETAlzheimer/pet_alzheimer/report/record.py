"""The contents of `result.json`."""

import math
from dataclasses import is_dataclass
from typing import Any

from ..domain.notices import SCORES_EXPLAINED
from ..domain.record import (
    FORMAT_VERSION,
    ClassificationRecord,
    NormalsRecord,
    PatternRecord,
    RefusalRecord,
    ResultRecord,
)
from ..explain.evidence import regional_evidence
from ..pipeline.analysis import Analysis
from ..pipeline.classification import Classification
from ..quantification.differential import Pattern
from ..quantification.normals import ZScores
from ..runtime.version import __version__
from ..space.masks import brain_tissue
from . import wording
from .cautions import cautions
from .meanings import heatmap_meaning
from .pattern_wording import DIFFERENTIAL_NOTE, findings_behind


def result_record(result: Analysis) -> ResultRecord:
    scan, measured = result.scan, result.measurements
    record: ResultRecord = {
        "format_version": FORMAT_VERSION,
        "scan": result.source,
        "status": "ok",
        "notice": result.notice,
        "findings": wording.findings(result),
        "cautions": cautions(result),
        "tracer": scan.tracer.name,
        "minutes_after_injection": scan.acquisition.minutes_after_injection,
        "input_fwhm_mm": scan.acquisition.fwhm_mm,
        "suvr": measured.suvr,
        "amyloid": _as_json(measured.burden),
        "pattern": _pattern_record(measured.pattern) if measured.pattern else None,
        **_classification_record(result.classification),
        "template_to_scan": result.template_to_scan.tolist(),
        "alignment": {
            "explained": scan.registered.registration.r_squared,
            "scales": scan.registered.registration.scales.tolist(),
            "brain_in_view": scan.registered.share_in_view(brain_tissue()),
        },
        "reference": measured.reference,
        "regions": _as_json(measured.regions),
        "normals": _normals_record(measured.z_scores) if measured.z_scores else None,
        "software_version": __version__,
    }
    return _as_json(record)


def refusal_record(source: str | None, reason: str) -> RefusalRecord:
    return {"format_version": FORMAT_VERSION, "scan": source, "status": "refused", "reason": reason}


def _classification_record(classification: Classification | None) -> ClassificationRecord:
    if not classification:
        return {}
    card, heatmap, occlusion = classification.card, classification.heatmap, classification.occlusion
    threshold = classification.heatmap_thresholds.get(card.classes.target, 0)
    evidence = regional_evidence(heatmap, threshold) if heatmap is not None and occlusion == "control" else []
    return {
        "label": classification.label,
        "probabilities": classification.probabilities,
        "unfamiliar": classification.is_outlier,
        "scores_explained": SCORES_EXPLAINED,
        "evidence_in_words": wording.evidence(evidence, card.classes.target) if evidence else None,
        "heatmap_meaning": occlusion and heatmap_meaning(card.classes.target, occlusion),
        "heatmap_thresholds": classification.heatmap_thresholds,
        "model": {
            "name": card.name,
            "digest": card.digest,
            "trained_on": card.trained_on,
            "simulated": card.simulated,
            "architecture": card.architecture,
            "preset": card.preset,
            "control": card.classes.control,
            "target": card.classes.target,
            "decision_rule": card.decision_rule,
            "priors": card.priors or dict.fromkeys(card.classes, 1 / len(card.classes)),
        },
        "device": classification.device,
        "views": _as_json(classification.views),
        "evidence": _as_json(evidence),
    }


def _pattern_record(pattern: Pattern) -> PatternRecord:
    return {
        "label": pattern.label,
        "scores": pattern.scores,
        "cingulate_island_ratio": pattern.cingulate_island_ratio,
        "findings": findings_behind(pattern),
        "note": DIFFERENTIAL_NOTE,
    }


def _normals_record(z_scores: ZScores) -> NormalsRecord:
    card = z_scores.against
    return {
        "tracer": card.tracer,
        "reference": card.reference,
        "fwhm_mm": card.preprocessing.fwhm_mm,
        "count": card.count,
        "ages": _as_json(card.ages),
        "adjusted_to_age": z_scores.age_years,
        "source": z_scores.source,
    }


def _as_json(value: Any) -> Any:
    """JSON has no dataclasses, tuples or NaN."""
    if is_dataclass(value):
        return _as_json(vars(value))
    if isinstance(value, dict):
        return {key: _as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

"""A result in words, the same in the panel, the terminal and every file."""

from ..domain.classes import DIAGNOSES, INDETERMINATE, leading_two
from ..domain.preprocessing import USUAL_FWHM_MM
from ..domain.tracers import find_tracer
from ..explain.evidence import RegionalEvidence
from ..pipeline.analysis import Analysis
from ..pipeline.classification import Classification
from ..space.masks import brain_tissue

_LEAST_SHARE_NAMED = 0.04


def findings(result: Analysis) -> list[str]:
    """The leading finding first: amyloid alone does not stage a person, so its burden comes before the class."""
    resemblance = [_resemblance(result.classification)] if result.classification else []
    if result.measurements.burden:
        return [_burden(result), *resemblance]
    return [*resemblance, f"{_suvr(result)}."]


def evidence(regions: list[RegionalEvidence], diagnosis: str) -> str:
    sentences = []
    for direction in ("towards", "against"):
        ranked = sorted(regions, key=lambda each: -getattr(each, direction))[:3]
        named = [
            f"{each.side} {each.region} ({getattr(each, direction):.0%})"
            for each in ranked
            if getattr(each, direction) >= _LEAST_SHARE_NAMED
        ]
        where = f"is strongest in {', '.join(named)}" if named else "gathers in no one region"
        sentences.append(f"Evidence {direction} {diagnosis} {where}.")
    return " ".join(sentences)


def cautions(result: Analysis) -> list[str]:
    scan, z_scores = result.scan, result.measurements.z_scores
    stated, start_min = scan.acquisition.tracer, scan.acquisition.minutes_after_injection
    family = scan.tracer.family
    notes = [*scan.acquisition.notes, *filter(None, [result.device_note])]
    if scan.acquisition.simulated:
        notes.append("This scan is simulated, not a person's.")
    if stated and find_tracer(stated) not in (None, scan.tracer):
        notes.append(f"The file states {stated}; the tracer was given as {scan.tracer.name}, which fits the image.")
    if not stated and not result.options.stated.tracer:
        notes.append(f"No tracer is stated. The image looks like {family.name}, and was read as that.")
    # A burden scale makes its own, stricter test of the time.
    if not family.burden_scale and start_min is not None and start_min < scan.tracer.late_window_min[0] - 10:
        notes.append(
            f"The scan starts {start_min:.0f} minutes after injection, before {family.name} uptake has settled."
        )
    if scan.registered.registration.has_defect:
        notes.append("A large part of one side has next to no uptake, and was left out of the registration.")
    if (seen := scan.registered.share_in_view(brain_tissue())) < 0.99:
        notes.append(f"{1 - seen:.0%} of the brain is out of view. It is not measured, and is filled in from nearby.")
    if (scan.acquisition.fwhm_mm or 0) > USUAL_FWHM_MM:
        notes.append(f"The scan is smoother than the {USUAL_FWHM_MM:.0f} mm that models and normal databases expect.")
    if z_scores and (ages := z_scores.against.ages):
        if z_scores.age_years is None:
            notes.append("The z-scores are not adjusted for age.")
        elif not ages.youngest <= z_scores.age_years <= ages.oldest:
            notes.append(f"The age lies outside the controls' range of {ages.youngest:.0f} to {ages.oldest:.0f}.")
    return notes


def _resemblance(classification: Classification) -> str:
    label, scores = classification.label, classification.probabilities
    if classification.outlier_region:
        return (
            "Indeterminate: the pattern is unlike those that the model learned, "
            f"with low {classification.outlier_region} uptake. It resembles none of the groups, whatever the scores."
        )
    if label == INDETERMINATE:
        first, second = leading_two(scores)
        return f"Indeterminate: the pattern resembles the {first} and {second} groups about equally."
    return f"The pattern resembles the {label} group ({DIAGNOSES[label].title})."


def _burden(result: Analysis) -> str:
    burden = result.measurements.burden
    if not burden or burden.centiloid is None:
        return f"Amyloid burden not graded, as the scan is outside the tracer's window: {_suvr(result)}."
    centiloids = f"{round(burden.centiloid)} Centiloids{' (estimate)' if burden.is_estimate else ''}"
    return f"Amyloid {burden.category}: {_suvr(result)}, {centiloids}."


def _suvr(result: Analysis) -> str:
    family = result.scan.tracer.family
    return f"SUVR {result.suvr:.2f} ({family.composite_title} over {family.reference.replace('-', ' ')})"

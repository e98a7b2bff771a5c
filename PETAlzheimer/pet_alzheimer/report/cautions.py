"""What a reader should know about the scan behind a result."""

from ..domain.preprocessing import USUAL_FWHM_MM
from ..domain.tracers import find_tracer
from ..pipeline.analysis import Analysis
from ..space.masks import brain_tissue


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

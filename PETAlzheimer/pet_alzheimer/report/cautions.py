"""What a reader should know about the scan behind a result."""

from ..domain.preprocessing import USUAL_FWHM_MM
from ..domain.tracers import is_generic, tracers_in
from ..io.facts import GIVEN
from ..pipeline.analysis import Analysis
from ..preprocessing.preparation import PreparedScan
from ..quantification.centiloid import in_window, when_taken
from ..space.masks import brain_tissue


def cautions(result: Analysis) -> list[str]:
    scan, z_scores = result.scan, result.measurements.z_scores
    notes = [*scan.acquisition.notes, *filter(None, [result.device_note])]
    if scan.acquisition.simulated:
        notes.append("This scan is simulated, not a person's.")
    notes += [*_of_tracer(scan, result.options.stated.tracer), *_of_time(scan)]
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


def _of_tracer(scan: PreparedScan, given: str | None) -> list[str]:
    stated, origin = scan.acquisition.tracer, scan.acquisition.tracer_origin
    if not stated or is_generic(stated):
        return (
            []
            if given
            else [f"No tracer is stated. The image looks like {scan.tracer.family.name}, and was read as that."]
        )
    if (found := tracers_in(stated)) and scan.tracer not in found:
        where = f" in {origin}" if origin else ""
        return [f"The file states {stated}{where}; the tracer was given as {scan.tracer.name}, which fits the image."]
    return [f"The tracer was taken from {origin}."] if scan.acquisition.tracer_is_hinted and not given else []


def _of_time(scan: PreparedScan) -> list[str]:
    acquisition, family, (opens, closes) = scan.acquisition, scan.tracer.family, scan.tracer.late_window_min
    notes = [acquisition.time_note] if acquisition.time_note else []
    if (start_min := acquisition.minutes_after_injection) is None:
        if family.burden_scale:
            notes.append(
                f"The time after injection is unknown, and the {family.burden_scale} value holds only for a scan from "
                f"{opens} to {closes} minutes."
            )
        return notes
    when = f"The scan {when_taken(acquisition)} after injection"
    if acquisition.time_origin:
        when += f", by {acquisition.time_origin}"
    advice = "" if acquisition.time_origin == GIVEN else " If that is wrong, give the minutes (--minutes)."
    if family.burden_scale and not in_window(scan.tracer, acquisition):
        notes.append(f"{when}, and {scan.tracer.name} is graded from {opens} to {closes}.{advice}")
    elif not family.burden_scale and start_min < opens - 10:
        notes.append(f"{when}. That is before {family.name} uptake has settled.{advice}")
    return notes

"""What a scan's files and its user state about it, weighed in one place."""

import dataclasses
from collections.abc import Sequence

from ..domain.options import StatedFacts
from ..domain.tracers import FDG, Tracer, family_named, is_generic, supported_tracers, tracer_named, tracers_in
from ..runtime.errors import Refusal
from .scan import Acquisition, Frames
from .statements import Stated, Statements
from .timing import Times, believed_times

GIVEN = "the minutes that were given"
_IN_MEMORY = "the scan"


def weighed(frames: Frames, beside: Statements) -> Frames:
    """With what its header states, and what its name and sidecars do, settled into its acquisition."""
    statements = beside + frames.statements
    times = _best_times(statements, frames.count)
    acquisition = _filled(frames.acquisition, statements, times)
    return dataclasses.replace(
        frames, acquisition=acquisition, starts_min=times.starts_min, durations_min=times.durations_min
    )


def acquisition_from(statements: Statements) -> Acquisition:
    """Of an image that is not read."""
    return _filled(Acquisition(), statements, _best_times(statements, None))


def with_given(acquisition: Acquisition, stated: StatedFacts) -> Acquisition:
    """What the user gives lies over what the file states."""
    given: dict = {"fwhm_mm": stated.input_fwhm, "age_years": stated.age}
    if stated.minutes is not None:
        given |= {"minutes_after_injection": stated.minutes, "time_origin": GIVEN}
        if (in_file := acquisition.minutes_after_injection) is not None and abs(in_file - stated.minutes) > 1:
            note = (
                f"The start was given as {stated.minutes:g} minutes after injection, "
                f"and is {in_file:.0f} by {acquisition.time_origin or _IN_MEMORY}."
            )
            given["time_note"] = " ".join(filter(None, [acquisition.time_note, note]))
    return dataclasses.replace(acquisition, **{name: value for name, value in given.items() if value is not None})


def uncorrected_by(statements: Statements) -> str | None:
    """The origin that says that the image is not corrected for attenuation, if one does."""
    plain = [each for each in statements.corrected if not each.is_hint]
    return next((each.origin for each in plain or statements.corrected if not each.value), None)


def stated_tracer(acquisition: Acquisition, name: str | None) -> Tracer | None:
    """The tracer, by the file and by the name that the user gives. The image has yet to bear it out.

    The user may overrule only a hint, or FDG, which scanners write by default.
    """
    given, text = tracer_named(name) if name else None, acquisition.tracer
    if not text or is_generic(text):
        return given
    by_file = f"{text!r}, by {acquisition.tracer_origin or _IN_MEMORY}"
    if family := family_named(text):
        if not given or given.family != family:
            raise Refusal(f"The tracer is {by_file}. Name the tracer, which must be of that family.")
        return given
    if not (found := tracers_in(text)):
        raise Refusal(f"The tracer is {by_file}, which is not supported and cannot be overruled. {supported_tracers()}")
    if len(found) > 1 and given not in found:
        raise Refusal(f"The tracer is {by_file}, which could be one of several. Name the tracer.")
    if given and given not in found and found != [FDG] and not acquisition.tracer_is_hinted:
        raise Refusal(f"The tracer was given as {given.name}, but is {by_file}.")
    return given or found[0]


def _filled(acquisition: Acquisition, statements: Statements, times: Times) -> Acquisition:
    if origin := uncorrected_by(statements):
        raise Refusal(f"The image is not corrected for attenuation, by {origin}. Choose the corrected one.")
    named = [each for each in statements.tracers if not is_generic(each.value)]
    if named:
        tracer = _decisive(named)
        found = tracers_in(tracer.value)
        notes = [
            f"The tracer is {tracer.value}, by {tracer.origin}, although {each.origin} says {each.value}."
            for each in named
            if found and tracers_in(each.value) != found and not family_named(each.value)
        ]
        acquisition = dataclasses.replace(
            acquisition.noting(*notes),
            tracer=tracer.value,
            tracer_origin=tracer.origin,
            tracer_is_hinted=tracer.is_hint,
        )
    return dataclasses.replace(
        acquisition,
        minutes_after_injection=times.after_injection_min,
        duration_min=times.span_min,
        time_origin=times.origin,
        time_note=times.note,
    )


def _decisive(named: Sequence[Stated[str]]) -> Stated[str]:
    """A tracer that is not supported, else any but FDG, else FDG. Plain statements of two others are refused."""
    plain = [each for each in named if not each.is_hint]
    specific = [each for each in plain if tracers_in(each.value) != [FDG] and not family_named(each.value)]
    # A hint counts only where nothing plain goes beyond a default or a family.
    candidates = specific or [each for each in named if tracers_in(each.value) != [FDG]] or named
    if unknown := [each for each in candidates if not tracers_in(each.value) and not family_named(each.value)]:
        return unknown[0]
    chosen = min(candidates, key=lambda each: (not tracers_in(each.value), len(tracers_in(each.value)), each.is_hint))
    for other in specific:
        if not set(tracers_in(other.value)) & set(tracers_in(chosen.value)):
            raise Refusal(
                f"The tracer is {chosen.value!r} by {chosen.origin}, but {other.value!r} by {other.origin}. "
                "Correct the one that is wrong."
            )
    return chosen


def _best_times(statements: Statements, frame_count: int | None) -> Times:
    """Of the first source that places the scan after its injection; failing that, of the one that tells most."""
    return max(
        (believed_times(timing, frame_count) for timing in statements.timings),
        key=lambda times: (times.after_injection_min is not None, times.span_min is not None, bool(times.doubts)),
        default=Times(),
    )

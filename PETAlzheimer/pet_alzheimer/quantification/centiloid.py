"""Amyloid burden on the Centiloid scale."""

from dataclasses import dataclass

from ..domain.families import AMYLOID
from ..domain.preprocessing import Preprocessing
from ..domain.tracers import Tracer
from ..io.scan import Acquisition

NEGATIVE_BELOW = 10
POSITIVE_ABOVE = 30


@dataclass(frozen=True)
class Equation:
    """Centiloids from the SUVR of the Centiloid cortex over the whole cerebellum."""

    tracer: str
    slope: float
    intercept: float
    source: str
    calibrated: bool = False  # whether it was made for this pipeline
    preprocessing: Preprocessing = AMYLOID.suvr_preprocessing  # of the SUVR that it takes


PUBLISHED = {
    equation.tracer: equation
    for equation in [
        Equation("pib", 100 / 1.067, -100 * 1.009 / 1.067, "Klunk 2015"),
        Equation("florbetaben", 153.4, -154.9, "Rowe 2017"),
        Equation("florbetapir", 175, -182, "Navitsky 2018"),
        Equation("flutemetamol", 121.42, -121.16, "Battle 2018"),
        Equation("nav4694", 100 / 1.174, -100 * 1.028 / 1.174, "Rowe 2016"),
    ]
}


@dataclass(frozen=True)
class Burden:
    category: str | None  # negative, intermediate or positive; None outside the tracer's window
    centiloid: float | None
    is_estimate: bool
    equation: str
    note: str


def amyloid_burden(suvr: float, tracer: Tracer, acquisition: Acquisition, equation: Equation) -> Burden:
    formula = f"{equation.slope:.5g} x SUVR {'-' if equation.intercept < 0 else '+'} {abs(equation.intercept):.5g}"
    window = "{} to {} minutes after injection".format(*tracer.late_window_min)
    if not in_window(tracer, acquisition):
        note = f"No Centiloid: the scan {when_taken(acquisition)}, and the {tracer.name} scale holds for {window}."
        return Burden(None, None, not equation.calibrated, formula, note)

    centiloid = equation.slope * suvr + equation.intercept
    category = (
        "negative" if centiloid < NEGATIVE_BELOW else "positive" if centiloid > POSITIVE_ABOVE else "intermediate"
    )
    if equation.calibrated:
        note = f"Centiloid = {formula}, {equation.source}."
    else:
        note = (
            f"Centiloid is an estimate: {formula} ({equation.source}) was made for an MRI-based pipeline, not this one."
        )
    if acquisition.minutes_after_injection is None:
        note += f" It holds for {window}, and the scan's time is unknown."
    return Burden(category, centiloid, not equation.calibrated, formula, note)


def in_window(tracer: Tracer, acquisition: Acquisition) -> bool:
    """A scan whose time is unknown gets the benefit of the doubt."""
    start_min = acquisition.minutes_after_injection
    return start_min is None or tracer.window_holds(start_min, acquisition.end_minutes_after_injection)


def when_taken(acquisition: Acquisition) -> str:
    start_min, end_min = acquisition.minutes_after_injection, acquisition.end_minutes_after_injection
    if end_min is None:
        return f"starts at {start_min:.0f} minutes"
    return f"runs from {start_min:.0f} to {end_min:.0f} minutes"

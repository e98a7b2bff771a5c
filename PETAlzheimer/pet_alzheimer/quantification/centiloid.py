"""Amyloid burden on the Centiloid scale."""

from dataclasses import dataclass

from ..domain.families import AMYLOID
from ..domain.preprocessing import Preprocessing
from ..domain.tracers import Tracer
from ..io.scan import Acquisition

NEGATIVE_BELOW = 10
POSITIVE_ABOVE = 30
# A scan that starts this little too early still lies mostly in the window.
_EARLY_START_MIN = 5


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
    start_min = acquisition.minutes_after_injection
    formula = f"{equation.slope:.5g} x SUVR {'-' if equation.intercept < 0 else '+'} {abs(equation.intercept):.5g}"
    window = "{} to {} minutes after injection".format(*tracer.late_window_min)
    if not in_window(tracer, start_min):
        note = (
            f"No Centiloid: the scan starts at {start_min:.0f} minutes, and the {tracer.name} scale holds for {window}."
        )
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
    if start_min is None:
        note += f" It holds for {window}, and the scan's time is not stated."
    return Burden(category, centiloid, not equation.calibrated, formula, note)


def in_window(tracer: Tracer, start_min: float | None) -> bool:
    """A scan whose time is not stated gets the benefit of the doubt."""
    opens, closes = tracer.late_window_min
    return start_min is None or opens - _EARLY_START_MIN <= start_min <= closes

"""A Centiloid equation for this pipeline, from scans whose standard Centiloid values are published."""

import dataclasses
import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..domain.notices import MEASUREMENT_NOTICE
from ..domain.preprocessing import preprocessing_of_release_0_1
from ..domain.tracers import Tracer
from ..preprocessing.intensity import stored_preprocessing
from ..preprocessing.preparation import PreparedScan
from ..runtime.errors import Refusal
from ..runtime.files import check_format, write_text
from .centiloid import Equation, in_window
from .suvr import composite_suvr

FORMAT_VERSION = 2
LEAST_YOUNG_CONTROLS = 10
LEAST_OTHERS = 15


@dataclass(frozen=True)
class Calibration:
    equation: Equation
    scans: int
    # The regression of this pipeline's Centiloids on the published ones.
    slope: float
    intercept: float
    r_squared: float

    @property
    def accepted(self) -> bool:
        """The replication test of Klunk 2015."""
        return 0.98 <= self.slope <= 1.02 and abs(self.intercept) <= 2 and self.r_squared > 0.98

    def __str__(self) -> str:
        return (
            f"slope {self.slope:.3f} (0.98 to 1.02), intercept {self.intercept:.2f} (-2 to 2), "
            f"R squared {self.r_squared:.4f} (above 0.98)"
        )


def reference_suvr(scan: PreparedScan) -> float:
    if scan.acquisition.simulated or not in_window(scan.tracer, scan.acquisition):
        raise Refusal("the scan is simulated, or lies outside the tracer's window.")
    return composite_suvr(scan, scan.tracer.family.suvr_preprocessing)


def check_groups(young: np.ndarray) -> None:
    if young.sum() < LEAST_YOUNG_CONTROLS or (~young).sum() < LEAST_OTHERS:
        raise Refusal(
            f"Calibration needs {LEAST_YOUNG_CONTROLS} young controls (group YC) and {LEAST_OTHERS} other subjects; "
            f"there are {young.sum()} and {(~young).sum()}."
        )


def calibrate(tracer: Tracer, suvr: np.ndarray, published: np.ndarray, young: np.ndarray) -> Calibration:
    """Anchors the scale on the means of the two groups, then tests it on every scan.

    A line fitted to all the scans would pass the slope and intercept tests by construction.
    """
    check_groups(young)
    suvr_gap, published_gap = (values[~young].mean() - values[young].mean() for values in (suvr, published))
    if suvr_gap <= 0 or published_gap <= 0:
        raise Refusal("The young controls have no less amyloid than the others. Check the table's groups.")
    slope = float(published_gap / suvr_gap)
    intercept = float(published[young].mean() - slope * suvr[young].mean())
    source = f"calibrated on {len(suvr)} reference scans"
    equation = Equation(tracer.name, slope, intercept, source, True, tracer.family.suvr_preprocessing)
    line = np.polyfit(published, slope * suvr + intercept, 1)
    return Calibration(
        equation, len(suvr), float(line[0]), float(line[1]), float(np.corrcoef(published, suvr)[0, 1] ** 2)
    )


def save_calibration(calibration: Calibration, path: Path) -> None:
    stored = {"format_version": FORMAT_VERSION, "notice": MEASUREMENT_NOTICE, **dataclasses.asdict(calibration)}
    write_text(path, json.dumps(stored, indent=2) + "\n")


def load_equation(path: Path) -> Equation:
    try:
        stored = json.loads(path.read_bytes())
        check_format(path, "calibration", stored["format_version"], FORMAT_VERSION)
        if stored["format_version"] == 1:
            preprocessing = preprocessing_of_release_0_1(("whole-cerebellum",), fwhm_mm=0)
        else:
            preprocessing = stored_preprocessing(stored["equation"]["preprocessing"])
        equation = Equation(**stored["equation"] | {"preprocessing": preprocessing})
        if not math.isfinite(equation.slope + equation.intercept):
            raise ValueError("its equation is not a number")
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise Refusal(f"{path} cannot be read as a Centiloid calibration: {error}") from error
    return equation

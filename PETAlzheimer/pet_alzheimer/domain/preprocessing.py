"""The preprocessing that a model, a normal database or a calibration was made with, and is always used with."""

from dataclasses import dataclass

TEMPLATE = "MNI ICBM152 2009"
REGISTRATIONS = ("affine",)
USUAL_FWHM_MM = 8.0
USUAL_INPUT_FWHM_MM = 6.0


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    scaled_by: tuple[str, ...]  # intensity is divided by the mean of these ROIs' means
    fwhm_mm: float = USUAL_FWHM_MM  # the resolution that a scan is smoothed to; 0 for no smoothing
    assumed_input_fwhm_mm: float = USUAL_INPUT_FWHM_MM  # of a scan that does not state its own
    template: str = TEMPLATE
    registration: str = "affine"

    def __post_init__(self) -> None:
        if self.template != TEMPLATE or self.registration not in REGISTRATIONS:
            raise ValueError(f"this release has no {self.registration} registration to the template {self.template}")
        if not (self.scaled_by and 0 <= self.fwhm_mm < 100 and 0 < self.assumed_input_fwhm_mm < 100):
            raise ValueError("its preprocessing names no reference region, or an impossible resolution")


def preprocessing_of_release_0_1(scaled_by: tuple[str, ...], fwhm_mm: float) -> Preprocessing:
    """For the files of that release, which recorded no more. These values must not follow the defaults above."""
    return Preprocessing(
        scaled_by=scaled_by,
        fwhm_mm=fwhm_mm,
        assumed_input_fwhm_mm=6.0,
        template="MNI ICBM152 2009",
        registration="affine",
    )

"""What a user can choose about the analysis of a scan."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from .quantify.references import REFERENCES

DEVICES = ("auto", "cpu", "cuda")
OCCLUSIONS = ("control", "paper")
MNI_SPACES = ("spm", "icbm2009")
FWHM_RANGE_MM = (1, 20)
AGE_RANGE_YEARS = (1, 120)
MINUTES_RANGE = (0, 600)

File = str | os.PathLike


def checked_axes(text: str) -> str:
    """Where a file's three axes point."""
    if len(text) != 3 or not all(set(pair) & set(text.upper()) for pair in ("LR", "AP", "SI")):
        raise ValueError(
            f"Expected axes such as LAS or RAS, with one each of L or R, A or P, and S or I; got {text!r}."
        )
    return text.upper()


@dataclass(frozen=True, kw_only=True)
class Options:
    """The command line's options, under the same names. Where one is None, the scan's file or tracer decides."""

    tracer: str | None = None
    input_fwhm: float | None = None
    minutes: float | None = None
    age: float | None = None
    axes: str | None = None  # such as "LAS", for a file that does not say how it lies
    device: str = "auto"

    model: File | None = None
    heatmap: bool = True
    occlusion: str = "control"

    reference: str | None = None
    calibration: File | None = None
    normals: File | None = None
    masks: Sequence[File] = ()
    aligned: bool = False
    save_aligned: bool = False
    mni_space: str = "spm"

    anonymous: bool = False
    dicom_report: bool = False

    start: Sequence[Sequence[float]] | None = None  # a `template_to_scan` for the alignment to set out from

    def __post_init__(self) -> None:
        if self.anonymous and self.dicom_report:
            raise ValueError("A DICOM report is filed under its patient, so it cannot be anonymous.")
        if self.axes is not None:
            checked_axes(self.axes)
        choices = {"device": DEVICES, "occlusion": OCCLUSIONS, "mni_space": MNI_SPACES, "reference": REFERENCES}
        for name, allowed in choices.items():
            if getattr(self, name) not in (*allowed, getattr(Options, name)):
                raise ValueError(f"Expected {name} to be one of {', '.join(allowed)}; got {getattr(self, name)!r}.")
        for name, (low, high) in {
            "input_fwhm": FWHM_RANGE_MM,
            "age": AGE_RANGE_YEARS,
            "minutes": MINUTES_RANGE,
        }.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise ValueError(f"Expected {name} to lie from {low} to {high}; got {value}.")

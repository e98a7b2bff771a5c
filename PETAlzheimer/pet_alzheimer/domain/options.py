"""What a user can say about an analysis: facts of the scan, resources to use, and outputs to make."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from .families import REFERENCES

DEVICES = ("auto", "cpu", "cuda")
OCCLUSIONS = ("control", "paper")
MNI_SPACES = {"spm": "SPM's MNI space", "icbm2009": "the ICBM 2009 MNI space"}
DEFAULT_MNI_SPACE = "spm"
FWHM_RANGE_MM = (1, 20)
AGE_RANGE_YEARS = (1, 120)
MINUTES_RANGE = (0, 600)

type File = str | os.PathLike


def checked_axes(text: str) -> str:
    """Where a file's three axes point."""
    if len(text) != 3 or not all(set(pair) & set(text.upper()) for pair in ("LR", "AP", "SI")):
        raise ValueError(
            f"Expected axes such as LAS or RAS, with one each of L or R, A or P, and S or I; got {text!r}."
        )
    return text.upper()


@dataclass(frozen=True, kw_only=True)
class StatedFacts:
    """What the user states about one scan. Where a fact is None, the scan's file decides."""

    tracer: str | None = None
    input_fwhm: float | None = None
    minutes: float | None = None  # from injection to the start of the scan
    age: float | None = None
    axes: str | None = None  # such as "LAS", for a file that does not say how it lies
    aligned: bool = False  # whether the scan is in MNI space already
    mni_space: str | None = None  # which one; None leaves that to the fit
    start: Sequence[Sequence[float]] | None = None  # a `template_to_scan` for the registration to start from

    def __post_init__(self) -> None:
        if self.mni_space is not None:
            _check_choice("mni_space", self.mni_space, MNI_SPACES)
        if self.axes is not None:
            checked_axes(self.axes)
        limits = {"input_fwhm": FWHM_RANGE_MM, "age": AGE_RANGE_YEARS, "minutes": MINUTES_RANGE}
        for name, (low, high) in limits.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise ValueError(f"Expected {name} to lie from {low} to {high}; got {value}.")


@dataclass(frozen=True, kw_only=True)
class Resources:
    """The files and the device that serve every scan of a run."""

    model: File | None = None
    normals: File | None = None
    calibration: File | None = None
    masks: Sequence[File] = ()
    mni_space: str = DEFAULT_MNI_SPACE  # of the masks
    device: str = "auto"

    def __post_init__(self) -> None:
        _check_choice("mni_space", self.mni_space, MNI_SPACES)
        _check_choice("device", self.device, DEVICES)
        if isinstance(self.masks, str | os.PathLike):
            object.__setattr__(self, "masks", (self.masks,))

    @property
    def files(self) -> dict[str, File]:
        """Those that were given, by their field's name. The masks are not among them."""
        return {name: file for name in ("model", "normals", "calibration") if (file := getattr(self, name))}


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What is computed and written."""

    heatmap: bool = True
    occlusion: str = "control"
    reference: str | None = None  # of the regional SUVR
    save_aligned: bool = False
    mni_space: str = DEFAULT_MNI_SPACE  # of that image
    anonymous: bool = False
    dicom_report: bool = False

    def __post_init__(self) -> None:
        _check_choice("mni_space", self.mni_space, MNI_SPACES)
        _check_choice("occlusion", self.occlusion, OCCLUSIONS)
        if self.reference is not None:
            _check_choice("reference", self.reference, REFERENCES)
        if self.anonymous and self.dicom_report:
            raise ValueError("A DICOM report is filed under its patient, so it cannot be anonymous.")


@dataclass(frozen=True)
class Options:
    stated: StatedFacts = field(default_factory=StatedFacts)
    resources: Resources = field(default_factory=Resources)
    outputs: Outputs = field(default_factory=Outputs)

    @classmethod
    def from_keywords(cls, **keywords: Any) -> Self:
        """Sorts the keyword arguments of `classify`, which are also the command line's options, into the parts."""
        if unknown := keywords.keys() - KEYWORDS:
            raise TypeError(f"There is no option {min(unknown)!r}. The options are {', '.join(sorted(KEYWORDS))}.")
        if keywords.get("mni_space") is None:
            keywords.pop("mni_space", None)

        def part[Part: (StatedFacts, Resources, Outputs)](kind: type[Part]) -> Part:
            return kind(**{each.name: keywords[each.name] for each in fields(kind) if each.name in keywords})

        return cls(part(StatedFacts), part(Resources), part(Outputs))


KEYWORDS = frozenset(each.name for part in (StatedFacts, Resources, Outputs) for each in fields(part))


def _check_choice(name: str, value: str, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise ValueError(f"Expected {name} to be one of {', '.join(allowed)}; got {value!r}.")

"""Tracer families: all that the tracers of one target share. ROIs are named as `space.masks.roi_mask` takes them."""

import math
from dataclasses import dataclass
from typing import Literal

from .preprocessing import Preprocessing

REFERENCES = ("pons", "whole-cerebellum", "cerebellar-grey")
AD_SIGNATURE = ("inferior parietal", "lateral temporal", "precuneus", "posterior cingulate")
SPARED_IN_AD = ("sensorimotor", "medial occipital", "putamen", "cerebellum")


@dataclass(frozen=True)
class UptakeRatio:
    """The brightest of some ROIs over the brightest of others, so that disease in any one of them does not move it."""

    of: tuple[str, ...]
    over: tuple[str, ...]
    least: float = 0
    most: float = math.inf


@dataclass(frozen=True, kw_only=True)
class TracerFamily:
    name: str
    composite: tuple[str, ...]  # the ROI of a result's `suvr`
    composite_title: str
    reference: str  # its reference region
    preprocessing: Preprocessing  # of the input of a network that is trained from scratch
    architecture: str  # of that network, by default
    white_over_grey: tuple[float, float]  # the range of uptake ratios by which an image is recognised
    appearance: str  # that range in words
    anatomy: tuple[UptakeRatio, ...]  # what holds in health and in disease; an image that breaks one is refused
    burden_scale: Literal["Centiloid"] | None = None
    has_differential: bool = False  # whether the bundled real groups, and so z-scores and a pattern, apply
    caveats: tuple[str, ...] = ()

    @property
    def suvr_preprocessing(self) -> Preprocessing:
        return Preprocessing(scaled_by=(self.reference,), fwhm_mm=0)


_BRIGHT_WITH_FDG = ("sensorimotor", "medial occipital", "cerebellar-grey")
_MYELINATED = ("deep-white-matter", "pons")
_BRIGHT_WITH_AMYLOID = (*_MYELINATED, "centiloid-cortex")

METABOLISM = TracerFamily(
    name="FDG",
    composite=AD_SIGNATURE,
    composite_title="parietotemporal cortex, precuneus and posterior cingulate",
    reference="pons",
    # The pons varies between scanners by as much as the disease does, so the network's input is not scaled by it.
    preprocessing=Preprocessing(scaled_by=SPARED_IN_AD),
    architecture="cnn-bgru",
    white_over_grey=(-math.inf, 1.05),  # Scans lie near 0.7.
    appearance="grey matter is brighter than white, as it also is in the first minutes of an amyloid scan",
    anatomy=(
        UptakeRatio(("putamen",), _BRIGHT_WITH_FDG, most=1.65),  # Scans lie near 1.0,
        UptakeRatio(("thalamus",), _BRIGHT_WITH_FDG, most=1.4),  # 0.7,
        UptakeRatio(("pons",), _BRIGHT_WITH_FDG, least=0.3),  # 0.65
        UptakeRatio(("medial temporal",), (*_BRIGHT_WITH_FDG, "putamen"), most=0.89),  # and 0.65.
    ),
    has_differential=True,
)
AMYLOID = TracerFamily(
    name="amyloid",
    composite=("centiloid-cortex",),
    composite_title="Centiloid cortex",
    reference="whole-cerebellum",
    preprocessing=Preprocessing(scaled_by=("whole-cerebellum",)),
    architecture="parallel-cnn",
    white_over_grey=(1.05, math.inf),  # Scans lie near 1.6.
    appearance="white matter is bright",
    anatomy=(
        UptakeRatio(("putamen",), _BRIGHT_WITH_AMYLOID, most=1.7),  # Scans lie near 0.75,
        UptakeRatio(("thalamus",), _BRIGHT_WITH_AMYLOID, most=1.2),  # 0.5,
        UptakeRatio(("medial temporal",), _BRIGHT_WITH_AMYLOID, most=1.0),  # 0.55,
        UptakeRatio(_MYELINATED, ("centiloid-cortex",), least=0.42),  # 1.3,
        UptakeRatio(_MYELINATED, ("cerebellar-grey",), least=1.3, most=4.5),  # 2.0
        UptakeRatio(("pons",), ("cerebellar-grey",), least=1.16),  # and 1.85.
    ),
    burden_scale="Centiloid",
    caveats=("A positive amyloid scan does not establish AD.",),
)
FAMILIES = (METABOLISM, AMYLOID)

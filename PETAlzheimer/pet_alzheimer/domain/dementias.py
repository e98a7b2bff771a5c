"""The regional patterns of hypometabolism in dementia, which the simulator draws from and the differential tests for.

A figure with no source beside it is an assumption.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

FRONTAL = ("prefrontal", "orbitofrontal", "anterior cingulate")
PARIETAL = ("inferior parietal", "superior parietal", "precuneus", "posterior cingulate")
OCCIPITAL = ("lateral occipital", "medial occipital")
ANTERIOR_TEMPORAL = ("temporal pole", "medial temporal", "insula")
POSTERIOR_TEMPORAL = ("lateral temporal", "superior temporal", "fusiform")


@dataclass(frozen=True)
class Form:
    """One presentation of a disease."""

    name: str
    share: float  # of its patients
    gains: Mapping[str, float] = field(default_factory=dict)  # by region, over the disease's mean loss
    asymmetry: float = 0.0  # the worse side loses this share more than the mean of both, and the other this less


def _each(regions: tuple[str, ...], value: float) -> dict[str, float]:
    return dict.fromkeys(regions, value)


AD_FORMS = (
    Form("typical", 0.38),
    Form("temporoparietal", 0.12, _each((*FRONTAL, *ANTERIOR_TEMPORAL, *OCCIPITAL, "sensorimotor"), 0.25)),
    Form("limbic", 0.1, _each(ANTERIOR_TEMPORAL, 1.7) | _each(FRONTAL, 1.1) | _each((*PARIETAL, *OCCIPITAL), 0.65)),
    Form("frontal", 0.1, _each(FRONTAL, 1.8) | _each(OCCIPITAL, 0.3)),
    Form("posterior", 0.1, _each(OCCIPITAL, 3.0) | _each(PARIETAL, 1.3) | _each((*FRONTAL, *ANTERIOR_TEMPORAL), 0.5)),
    Form("one-sided", 0.2, asymmetry=0.5),
)

# The share lost over the whole cerebellum, in the mean of 111 patients against 30 controls: the group maps of
# rogeau/fdg-pet-intensitynorm-dlb-ae.
DLB_LOSS = {
    **{"inferior parietal": 0.20, "superior parietal": 0.18, "precuneus": 0.19, "posterior cingulate": 0.16},
    **{"lateral temporal": 0.14, "superior temporal": 0.11, "fusiform": 0.09},
    **{"medial temporal": 0.04, "temporal pole": 0.06, "insula": 0.03},
    **{"prefrontal": 0.10, "orbitofrontal": 0.05, "anterior cingulate": 0.10, "sensorimotor": 0.05},
    **{"lateral occipital": 0.15, "medial occipital": 0.13, "putamen": 0.02, "caudate": 0.27, "thalamus": 0.14},
}
DLB_FORMS = (
    Form("typical", 0.65),
    Form("occipital", 0.25, _each(OCCIPITAL, 1.6) | _each((*FRONTAL, "posterior cingulate"), 0.6)),
    Form("one-sided", 0.1, asymmetry=0.3),
)

FTD_LOSS = {
    **{"prefrontal": 0.22, "orbitofrontal": 0.22, "anterior cingulate": 0.24},
    **{"temporal pole": 0.22, "medial temporal": 0.11, "insula": 0.13},
    **{"lateral temporal": 0.08, "superior temporal": 0.05, "fusiform": 0.04},
    **{"posterior cingulate": 0.05, "inferior parietal": 0.04, "caudate": 0.22, "thalamus": 0.1, "putamen": 0.04},
}
_SEMANTIC = _each(FRONTAL, 0.3) | _each((*ANTERIOR_TEMPORAL, *POSTERIOR_TEMPORAL), 1.6)
FTD_FORMS = (
    Form("frontotemporal", 0.35),
    Form("frontal", 0.2, _each((*ANTERIOR_TEMPORAL, *POSTERIOR_TEMPORAL, *PARIETAL), 0.2)),
    Form("one-sided", 0.2, asymmetry=0.7),
    Form("temporal", 0.1, _SEMANTIC),
    Form("one-sided temporal", 0.15, _SEMANTIC, asymmetry=0.6),
)

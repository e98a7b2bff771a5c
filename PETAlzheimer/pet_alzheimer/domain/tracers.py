"""The supported tracers, under all the names they go by."""

import re
from dataclasses import dataclass
from typing import Literal

from ..runtime.errors import Refusal
from .families import AMYLOID, METABOLISM, TracerFamily


@dataclass(frozen=True)
class Display:
    """The colours and the window in which a tracer is usually read."""

    palette: Literal["grey", "inverse grey", "rainbow", "heat"]
    at_90_percent: str | None = None  # the ROI that sets the window; otherwise the brain's highest uptake does

    @property
    def is_coloured(self) -> bool:
        return "grey" not in self.palette

    @property
    def description(self) -> str:
        return self.palette + (f", {self.at_90_percent.replace('-', ' ')} at 90%" if self.at_90_percent else "")


@dataclass(frozen=True)
class Tracer:
    name: str
    family: TracerFamily
    late_window_min: tuple[int, int]  # after injection
    other_names: tuple[str, ...]
    display: Display = Display("rainbow")


FDG = Tracer("fdg", METABOLISM, (30, 60), ("fluorodeoxyglucose", "fludeoxyglucose", "deoxyglucose", "glucose"))
FLORBETABEN = Tracer(
    "florbetaben", AMYLOID, (90, 110), ("fbb", "neuraceq", "av 1", "bay 94 9172"), Display("grey", "deep-white-matter")
)
FLORBETAPIR = Tracer("florbetapir", AMYLOID, (50, 70), ("av 45", "fbp", "amyvid"), Display("inverse grey"))
FLUTEMETAMOL = Tracer(
    "flutemetamol", AMYLOID, (90, 110), ("flute", "flut", "fmm", "vizamyl", "ge 067"), Display("rainbow", "pons")
)
PIB = Tracer("pib", AMYLOID, (50, 70), ("pittsburgh",))
NAV4694 = Tracer("nav4694", AMYLOID, (50, 70), ("nav", "azd 4694", "flutafuranol"))
TRACERS = (FDG, FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL, PIB, NAV4694)

_UNSUPPORTED = (
    *("tau", "flortaucipir", "tauvid", "av 1451", "t 807", "ftp", "mk 6240", "florquinitau", "pi 2620", "ro 948"),
    *("gtp 1", "pbb 3", "thk", "florzolotau", "dopa", "fdopa", "fluorodopa", "fet", "methionine", "raclopride"),
    *("ucb j", "pbr 28", "pk 11195", "flumazenil", "psma", "dotatate", "dotatoc", "choline", "naf", "water", "h 2 o"),
)
_ISOTOPE = re.compile(r"(?<!\d)(18f|11c)(?=f[a-z]{2}|av|pib|nav)")


def find_tracer(text: str) -> Tracer | None:
    """The one tracer that free text such as "[18F]AV-45" names. Refuses one that is known and not supported."""
    if _mentions(text, _UNSUPPORTED):
        raise Refusal(f"The tracer {text!r} is not supported. {supported_tracers()}")
    named = [tracer for tracer in TRACERS if _mentions(text, (tracer.name, *tracer.other_names))]
    return named[0] if len(named) == 1 else None


def tracer_named(text: str) -> Tracer:
    tracer = find_tracer(text)
    if tracer is None:
        raise Refusal(f"The tracer {text!r} is not known. {supported_tracers()}")
    return tracer


def tracers_of(family: TracerFamily) -> list[Tracer]:
    return [tracer for tracer in TRACERS if tracer.family == family]


def supported_tracers() -> str:
    return f"Supported: {', '.join(tracer.name for tracer in TRACERS)}."


def _mentions(text: str, names: tuple[str, ...]) -> bool:
    words = _words(_ISOTOPE.sub(" ", text.lower()))
    return any(_words(name) in words for name in names)


def _words(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z]+|[0-9]+', text))} "

"""The supported tracers, under all the names they go by."""

import re
from dataclasses import dataclass
from typing import Literal

from .errors import Refusal

Kind = Literal["FDG", "amyloid"]


@dataclass(frozen=True)
class Tracer:
    name: str
    kind: Kind
    other_names: tuple[str, ...]

    def __str__(self) -> str:
        return "FDG" if self.kind == "FDG" else self.name


FDG = Tracer("fdg", "FDG", ("fluorodeoxyglucose", "fludeoxyglucose", "deoxyglucose", "deoxy d glucose"))
FLORBETABEN = Tracer("florbetaben", "amyloid", ("fbb", "neuraceq", "av 1", "bay 94 9172"))
FLORBETAPIR = Tracer("florbetapir", "amyloid", ("av 45", "fbp", "amyvid"))
FLUTEMETAMOL = Tracer("flutemetamol", "amyloid", ("flute", "fmm", "fmt", "vizamyl", "ge 067"))
TRACERS = (FDG, FLORBETABEN, FLORBETAPIR, FLUTEMETAMOL)

_ISOTOPE = re.compile(r"18\W*f(?!l|dg|b|m)|f\W*18|11\W*c|c\W*11")


def find_tracer(text: str) -> Tracer | None:
    """The one tracer that free text such as "[18F]AV-45" or "FDG -- fluorodeoxyglucose" names."""
    words = _words(_ISOTOPE.sub(" ", text.lower()))
    named = [
        tracer for tracer in TRACERS if any(f" {name} " in words for name in (tracer.name, *tracer.other_names))
    ]
    return named[0] if len(named) == 1 else None


def tracer_named(text: str) -> Tracer:
    tracer = find_tracer(text)
    if tracer is None:
        raise Refusal(f"The tracer {text!r} is not supported. Supported: {', '.join(t.name for t in TRACERS)}.")
    return tracer


def _words(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z]+|[0-9]+', text))} "

"""The supported tracers, under all the names they go by."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ..runtime.errors import Refusal
from .families import AMYLOID, FAMILIES, METABOLISM, TracerFamily

_LEAST_SHARE_IN_WINDOW = 0.7
# Where only its start is known, a scan is taken to last as the usual protocols do: 10 to 20 minutes.
_EARLY_START_MIN = 5
_SHORTEST_SCAN_MIN = 10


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

    def window_holds(self, start_min: float, end_min: float | None) -> bool:
        """Whether a scan lies in the late window, but for a few minutes at either end."""
        opens, closes = self.late_window_min
        if end_min is None:
            return opens - _EARLY_START_MIN <= start_min <= closes - _SHORTEST_SCAN_MIN
        inside = min(end_min, closes) - max(start_min, opens)
        return inside >= _LEAST_SHARE_IN_WINDOW * (end_min - start_min) - 1e-6


FDG = Tracer(
    "fdg", METABOLISM, (30, 60), ("deoxyglucose", "glucose", "efdege", "gluscan", "glucotrace", "metatrace", "steripet")
)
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
# In a series' description these are as likely to be a reconstruction, a site or a plain word.
_EVERYDAY = ("fbp", "ftp", "nav", "flut", "flute", "av 1", "pittsburgh", "glucose", "water", "h 2 o", "fet", "thk")
# What is written where the tracer was not entered: an isotope, a dose or a placeholder.
_GENERIC = re.compile(
    r"(?> ((\d+ ){1,2}(mbq|mci)|f|c|18|11|0|fluor(ine)?|carbon|solution|injection|iv|pet|brain|beta|research"
    r"|compound|(radio)?(tracer|pharmaceutical|nuclide)|isotope|others?|unknown|unk|none|null|nan|na|n a|no|not|x+"
    r"|default|empty|(un)?(specified|defined|stated)|known|listed|available|applicable|set|user|value|removed"
    r"|anon(ymous|ymi[sz]ed)?|(de ?)?identified|andere|sonstiges?|unbekannt|autre|inconnu|otro|desconocido|altro"
    r")(?= ))* *"
)
_LONGEST_TEXT = 200
_ISOTOPE = re.compile(r"(?<!\d)(18f|11c)")
# The same names in other languages, and their commonest misspellings.
_SPELLINGS = (
    (re.compile(r"(fl[uo]+r?o?)?des?o(x|ss)[iy]?-?(d-)?gl[ui][ck]os(io|e|a)?"), " deoxyglucose "),
    (re.compile(r"fl[uo]+r[ob]+eta(pir|ben)[eo]?\b"), r"florbeta\1"),
    (re.compile(r"flutemetamol[eo]\b"), "flutemetamol"),
)


def tracers_in(text: str) -> list[Tracer]:
    """Those that free text such as "[18F]AV-45" names. None, if it also names one that is not supported."""
    if _mentioned(text, _UNSUPPORTED):
        return []
    return [tracer for tracer in TRACERS if _mentioned(text, (tracer.name, *tracer.other_names))]


def find_tracer(text: str) -> Tracer | None:
    """The one tracer that free text names. Refuses one that is known and not supported."""
    if _mentioned(text, _UNSUPPORTED):
        raise Refusal(f"The tracer {text!r} is not supported. {supported_tracers()}")
    return named[0] if len(named := tracers_in(text)) == 1 else None


def is_generic(text: str) -> bool:
    """Whether text such as "Other" or "F-18" states no tracer at all."""
    return bool(_GENERIC.fullmatch(_words(text)))


def family_named(text: str) -> TracerFamily | None:
    """For text such as "18F amyloid", which names a family and none of its tracers."""
    for family in FAMILIES:
        before, name, after = _words(text).partition(f" {family.name.lower()} ")
        if name and is_generic(f"{before} {after}") and not tracers_in(text):
            return family
    return None


def tracer_hinted_by(description: str) -> str | None:
    """The one tracer, supported or not, that text written for another purpose clearly names."""

    def found(names: tuple[str, ...]) -> list[str]:
        return _mentioned(description, tuple(name for name in names if name not in _EVERYDAY))

    supported = [tracer for tracer in TRACERS if found((tracer.name, *tracer.other_names))]
    # A protocol that several tracers share is named after them all.
    if unsupported := found(_UNSUPPORTED):
        return None if supported or _mentioned(description, (AMYLOID.name,)) else unsupported[0]
    return supported[0].name if len(supported) == 1 else None


def tracer_named(text: str) -> Tracer:
    tracer = find_tracer(text)
    if tracer is None:
        raise Refusal(f"The tracer {text!r} is not known. {supported_tracers()}")
    return tracer


def tracers_of(family: TracerFamily) -> list[Tracer]:
    return [tracer for tracer in TRACERS if tracer.family == family]


def supported_tracers() -> str:
    return f"Supported: {', '.join(tracer.name for tracer in TRACERS)}."


def _mentioned(text: str, names: tuple[str, ...]) -> list[str]:
    """The F of 18FDG belongs to the name, and that of 18FMK6240 to the isotope."""
    spellings = (_words(text), _words(_ISOTOPE.sub(" ", text.lower())))
    return [name for name in names if any(_words(name) in words for words in spellings)]


@lru_cache(maxsize=1024)
def _words(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text[:_LONGEST_TEXT]).lower()
    plain = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    for spelling, usual in _SPELLINGS:
        plain = spelling.sub(usual, plain)
    return f" {' '.join(re.findall(r'[a-z]+|[0-9]+|[^\W_a-z0-9]+', plain))} "

"""What a source says about a scan, as it says it. Readers collect these, and `facts.py` alone weighs them.

An origin names a field and never a file, a series or a site, since it goes into cautions and refusals.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..domain.tracers import is_generic, tracer_hinted_by

_NAC = r"nac|non?[\W_]?(?:ct)?ac"
# At the start and before a number, NAC is a subject's code.
_NAC_IN_NAME = re.compile(rf"(?<![a-z])(?!^nac[\W_]?\d)({_NAC})(?![a-z])", re.IGNORECASE)
_NAC_IN_DESCRIPTION = re.compile(rf"(?<![a-z])(({_NAC})(?![cqh])|uncorr|no[nt]?[\W_]?atten)", re.IGNORECASE)
_NO_METHOD = re.compile(
    rf"^\W*(none|no|false|off|0|{_NAC}|uncorrected|not? (applied|performed|done|used|corrected|correction))\W*$"
    rf"|^\W*(none|{_NAC}|uncorrected|(no|not|non|without)[\W_](corrected for )?attenuation)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stated[Value]:
    value: Value
    origin: str  # such as "the sidecar's TracerName"
    is_hint: bool = False  # from text that was written for another purpose, so any plain statement outweighs it


@dataclass(frozen=True)
class Timing:
    """Minutes on one clock, whatever its zero. NaN stands for a value that is there and is not a number."""

    origin: str
    injection_min: float | None = None
    starts_min: Sequence[float] = ()  # of each frame, or of the scan alone
    durations_min: Sequence[float] = ()
    is_gated: bool = False  # whether the frames share one stretch of time
    doubts: tuple[str, ...] = ()  # of what the reader has left out


@dataclass(frozen=True)
class Statements:
    tracers: tuple[Stated[str], ...] = ()
    corrected: tuple[Stated[bool], ...] = ()  # for attenuation
    timings: tuple[Timing, ...] = ()

    def __add__(self, other: "Statements") -> "Statements":
        return Statements(self.tracers + other.tracers, self.corrected + other.corrected, self.timings + other.timings)


def in_fields(fields: Mapping[str, Any], origins: Mapping[str, str]) -> Statements:
    """Of tracer and attenuation. `fields` are named by DICOM's keywords, or by those that BIDS adds."""
    return Statements(tuple(_tracers(fields, origins)), tuple(_corrections(fields, origins)))


def in_dicom_fields(fields: Mapping[str, Any]) -> Statements:
    filled = {key: value for key, value in fields.items() if value}
    return in_fields(filled, {key: f"DICOM's {key}" for key in filled})


def in_name(stem: str, entities: Mapping[str, str]) -> Statements:
    """BIDS reserves the rec- labels that begin with nac. Before it had trc-, the tracer went into acq-."""
    tracers, corrected = [], []
    if "trc" in entities:
        tracers.append(Stated(entities["trc"], "the trc- entity of the file's name"))
    if name := tracer_hinted_by(entities.get("acq", "")):
        tracers.append(Stated(name, "the acq- entity of the file's name", is_hint=True))
    if re.match(_NAC, entities.get("rec", ""), re.IGNORECASE):
        corrected.append(Stated(False, "the rec- entity of the file's name"))
    if _NAC_IN_NAME.search(re.sub(r"(sub|ses|task)-[^_]*", "", stem)):
        corrected.append(Stated(False, "the file's name", is_hint=True))
    return Statements(tuple(tracers), tuple(corrected))


def _tracers(fields: Mapping[str, Any], origins: Mapping[str, str]) -> Iterator[Stated[str]]:
    # Operators pick from the scanner's short list, and a dataset's curator then names what was injected.
    is_curated = not is_generic(str(fields.get("TracerName", "")))
    for key in ("TracerName", "Radiopharmaceutical", "RadiopharmaceuticalCodeSequence"):
        names = fields.get(key, [])
        for name in names if isinstance(names, list) else [names]:
            yield Stated(str(name).strip(), origins[key], is_hint=is_curated and key != "TracerName")
    if name := tracer_hinted_by(str(fields.get("SeriesDescription", ""))):
        yield Stated(name, origins["SeriesDescription"], is_hint=True)


def _corrections(fields: Mapping[str, Any], origins: Mapping[str, str]) -> Iterator[Stated[bool]]:
    """Scanners name the study's method in its uncorrected series too, so a method outweighs no description."""
    texts = {key: str(value) for key, value in fields.items()}
    is_listed = "CorrectedImage" in texts or "AttenuationCorrected" in texts
    if "CorrectedImage" in texts:
        yield Stated("ATTN" in texts["CorrectedImage"].upper(), origins["CorrectedImage"])
    for key in ("AttenuationCorrected", "AttenuationCorrection", "AttenuationCorrectionMethod"):
        if _NO_METHOD.search(texts.get(key, "")):
            yield Stated(False, origins[key])
        elif key != "AttenuationCorrectionMethod" and not is_generic(texts.get(key, "")):
            yield Stated(True, origins[key])
    if not is_listed and _NAC_IN_DESCRIPTION.search(texts.get("SeriesDescription", "")):
        yield Stated(False, origins["SeriesDescription"])

"""The record of a result, as `result.json` and a saved scene hold it. Its keys are public, and are never renamed.

Those that are not required were added after release 0.1.
"""

from typing import Literal, NotRequired, TypedDict

from .classes import CLASSES, ClassSet, Scores
from .filing import Filing

FORMAT_VERSION = 1
# Older ages are rare enough to tell a person by.
OLDEST_STATED_YEARS = 90


class BurdenRecord(TypedDict):
    category: str | None
    centiloid: float | None
    is_estimate: bool
    equation: str
    note: str


class RegionRecord(TypedDict):
    region: str
    side: str | None
    suvr: float | None
    asymmetry_percent: float | None
    z: float | None
    normal_range: NotRequired[list[float] | None]


class EvidenceRecord(TypedDict):
    region: str
    side: str
    towards: float
    against: float
    peak_mni_mm: list[float]


class GroupRecord(TypedDict):
    number: int
    slices_mm: list[float]
    read_mm: list[float]  # the inference slices
    probabilities: Scores | None


class ViewRecord(TypedDict):
    view: str
    weight: float
    probabilities: Scores
    groups: list[GroupRecord]


class ModelRecord(TypedDict):
    name: str
    digest: str
    trained_on: str
    simulated: bool
    architecture: str
    preset: str
    control: NotRequired[str]
    target: NotRequired[str]
    decision_rule: NotRequired[str]
    priors: NotRequired[Scores]


class RegistrationRecord(TypedDict):
    explained: float  # R squared
    scales: list[float]
    brain_in_view: float


class NormalsRecord(TypedDict):
    tracer: str
    reference: str
    fwhm_mm: float
    count: int
    ages: dict[str, float] | None
    adjusted_to_age: float | None
    source: NotRequired[str]


class PatternRecord(TypedDict):
    label: str
    scores: Scores
    cingulate_island_ratio: float
    findings: list[str]
    note: str


class RefusalRecord(Filing):
    format_version: int
    scan: str | None
    status: Literal["refused"]
    reason: str


class ClassificationRecord(TypedDict, total=False):
    """A result that was only measured has none of these keys."""

    label: str
    probabilities: Scores
    unfamiliar: bool  # whether the scan is an outlier
    scores_explained: str
    evidence_in_words: str | None
    heatmap_meaning: str | None
    heatmap_thresholds: dict[str, float]
    model: ModelRecord
    device: str
    views: list[ViewRecord]
    evidence: list[EvidenceRecord]


class ResultRecord(Filing, ClassificationRecord):
    format_version: int
    scan: str | None
    status: Literal["ok"]
    notice: str
    findings: list[str]
    cautions: list[str]
    tracer: str
    minutes_after_injection: float | None
    input_fwhm_mm: float | None
    suvr: float
    amyloid: BurdenRecord | None
    pattern: NotRequired[PatternRecord | None]
    template_to_scan: list[list[float]]
    alignment: RegistrationRecord
    reference: str
    regions: list[RegionRecord]
    normals: NormalsRecord | None
    software_version: str


type Record = ResultRecord | RefusalRecord


def classes_of(record: ResultRecord) -> ClassSet | None:
    """None for a scan that was only measured."""
    if not (model := record.get("model")):
        return None
    if "target" not in model:
        return CLASSES.subset(record["probabilities"])
    return ClassSet(tuple(record["probabilities"]), model["control"], model["target"])

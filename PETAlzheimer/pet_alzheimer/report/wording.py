"""A result in words, the same in the panel, the terminal and every file."""

from ..domain.classes import DIAGNOSES, INDETERMINATE, leading_two
from ..explain.evidence import RegionalEvidence
from ..pipeline.analysis import Analysis
from ..pipeline.classification import Classification
from .pattern_wording import pattern_in_words
from .uptake_wording import burden_in_words, suvr_in_words

_LEAST_SHARE_NAMED = 0.04


def findings(result: Analysis) -> list[str]:
    """The leading finding first: amyloid alone does not stage a person, so its burden comes before the class."""
    resemblance = [_resemblance(result.classification)] if result.classification else []
    if result.measurements.burden:
        return [burden_in_words(result), *resemblance]
    pattern = result.measurements.pattern
    is_named = result.classification and result.classification.look_alike
    differential = [f"The regional pattern {pattern_in_words(pattern)}."] if pattern and not is_named else []
    return [*resemblance, f"{suvr_in_words(result)}.", *differential]


def evidence(regions: list[RegionalEvidence], diagnosis: str) -> str:
    if not any(each.towards or each.against for each in regions):
        return f"No region shows more evidence towards or against {diagnosis} than controls do."
    sentences = []
    for direction in ("towards", "against"):
        ranked = sorted(regions, key=lambda each: -getattr(each, direction))[:3]
        named = [
            f"{each.side} {each.region} ({getattr(each, direction):.0%})"
            for each in ranked
            if getattr(each, direction) >= _LEAST_SHARE_NAMED
        ]
        where = f"is strongest in {', '.join(named)}" if named else "gathers in no one region"
        sentences.append(f"Evidence {direction} {diagnosis} {where}.")
    return " ".join(sentences)


def _resemblance(classification: Classification) -> str:
    label, scores = classification.label, classification.probabilities
    if look_alike := classification.look_alike:
        return f"Indeterminate: the regional pattern {pattern_in_words(look_alike)}. The scores have no group for it."
    if classification.outlier_region:
        return (
            "Indeterminate: the pattern is unlike those that the model learned, "
            f"with low {classification.outlier_region} uptake. It resembles none of the groups, whatever the scores."
        )
    if label == INDETERMINATE:
        first, second = leading_two(scores)
        return f"Indeterminate: the pattern resembles the {first} and {second} groups about equally."
    return f"The pattern resembles the {label} group ({DIAGNOSES[label].title})."

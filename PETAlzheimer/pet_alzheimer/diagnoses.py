"""The classes, and how scores become an answer."""

from .tables import squeezed

CLASSES = ("NC", "MCI", "AD")
INDETERMINATE = "indeterminate"
GROUP_NAMES = {"NC": "normal control", "MCI": "mild cognitive impairment", "AD": "Alzheimer's disease"}

CLOSE_CALL = 0.1

_SPELLINGS = {
    "NC": (
        *("nc", "cn", "hc", "cu", "nl", "smc"),
        *("normal", "control", "normalcontrol", "healthycontrol", "cognitivelynormal"),
    ),
    "MCI": ("mci", "emci", "lmci", "amci", "pmci", "smci", "mildcognitiveimpairment"),
    "AD": ("ad", "dementia", "alzheimer", "alzheimers", "alzheimersdisease", "alzheimerdisease"),
}


def leading_two(probabilities: dict[str, float]) -> list[str]:
    return sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:2]


def label_for(probabilities: dict[str, float]) -> str:
    """The leading class, unless it leads by less than `CLOSE_CALL`."""
    first, second = leading_two(probabilities)
    return first if probabilities[first] - probabilities[second] >= CLOSE_CALL else INDETERMINATE


def diagnosis_named(text: str) -> str | None:
    """The class that a table's label stands for."""
    letters = squeezed(text)
    return next((name for name, spellings in _SPELLINGS.items() if letters in spellings), None)

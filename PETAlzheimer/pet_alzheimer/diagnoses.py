"""The classes, and how scores become an answer."""

CLASSES = ("NC", "MCI", "AD")
INDETERMINATE = "indeterminate"
GROUP_NAMES = {"NC": "normal control", "MCI": "mild cognitive impairment", "AD": "Alzheimer's disease"}

CLOSE_CALL = 0.1


def label_for(probabilities: dict[str, float]) -> str:
    """The leading class, unless it leads by less than `CLOSE_CALL`."""
    first, second = sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:2]
    return first if probabilities[first] - probabilities[second] >= CLOSE_CALL else INDETERMINATE

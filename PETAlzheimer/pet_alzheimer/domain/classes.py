"""The diagnostic classes, sets of them, and how scores become a label."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ..runtime.text import alphanumeric

type Scores = dict[str, float]

INDETERMINATE = "indeterminate"
CLOSE_CALL = 0.1


@dataclass(frozen=True)
class Diagnosis:
    name: str
    title: str
    colour: str  # legible on black and on white
    spellings: tuple[str, ...]  # in users' tables, as letters and digits alone


DIAGNOSES = {
    diagnosis.name: diagnosis
    for diagnosis in (
        Diagnosis(
            "NC",
            "normal control",
            "#2f9bdb",
            (
                *("nc", "cn", "hc", "cu", "nl", "smc"),
                *("normal", "control", "normalcontrol", "healthycontrol", "cognitivelynormal"),
            ),
        ),
        Diagnosis(
            "MCI",
            "mild cognitive impairment",
            "#e6a800",
            ("mci", "emci", "lmci", "amci", "pmci", "smci", "mildcognitiveimpairment"),
        ),
        Diagnosis(
            "AD",
            "Alzheimer's disease",
            "#e5483c",
            ("ad", "dementia", "alzheimer", "alzheimers", "alzheimersdisease", "alzheimerdisease"),
        ),
    )
}


@dataclass(frozen=True)
class ClassSet:
    """The classes that a model tells apart, in the order of its outputs.

    The mean image of the `control` class is what occlusion fills in, and the other classes are evaluated against it.
    The main heatmap is the evidence for the `target`.
    """

    names: tuple[str, ...]
    control: str
    target: str

    def __post_init__(self) -> None:
        if self.control == self.target or not {self.control, self.target} <= set(self.names):
            raise ValueError(f"Expected a control and a target among {self.names}; got {self.control}, {self.target}.")

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str) -> int:
        return self.names.index(name)

    def subset(self, present: Collection[str]) -> "ClassSet":
        """Where the control or the target is missing, the first or the last of the others takes its place."""
        names = tuple(name for name in self.names if name in present)
        control = self.control if self.control in names else next(name for name in names if name != self.target)
        target = self.target if self.target in names else next(name for name in reversed(names) if name != control)
        return ClassSet(names, control, target)

    def pairs(self) -> list["ClassSet"]:
        """Each other class against the control, the target first."""
        others = sorted((name for name in self.names if name != self.control), key=lambda name: name != self.target)
        return [ClassSet((self.control, name), self.control, name) for name in others]


CLASSES = ClassSet(tuple(DIAGNOSES), control="NC", target="AD")


def leading_two(probabilities: Scores) -> list[str]:
    return sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:2]


def label_for(probabilities: Scores) -> str:
    """The leading class, unless it leads by less than `CLOSE_CALL`."""
    first, second = leading_two(probabilities)
    return first if probabilities[first] - probabilities[second] >= CLOSE_CALL else INDETERMINATE


def median_class(probabilities: Scores) -> str:
    """Of classes in the order of their severity. It leaves no scan undecided, and is the label that errs by least."""
    totals = zip(probabilities, itertools.accumulate(probabilities.values()), strict=True)
    return next(name for name, total in totals if total >= sum(probabilities.values()) / 2)


DECISION_RULES = {"leading": label_for, "median": median_class}


def diagnosis_named(text: str) -> str | None:
    """The class that a table's label stands for."""
    letters = alphanumeric(text)
    return next((each.name for each in DIAGNOSES.values() if letters in each.spellings), None)

"""From the labels in a table to the classes."""

import dataclasses
from collections import Counter
from collections.abc import Mapping

from pet_alzheimer.domain.classes import CLASSES, diagnosis_named
from pet_alzheimer.io.tables import Row
from pet_alzheimer.runtime.text import alphanumeric, casefolded

from .cohort import Cohort, Entry


class Labels:
    """The usual meanings, and over them the user's."""

    def __init__(self, mapping: Mapping[str, str | None]) -> None:
        self._mapping = {_key(label): name for label, name in mapping.items()}

    def class_of(self, label: str) -> str | None:
        """None for a label that is left out. A choice made for MCI holds for EMCI too, unless that has its own."""
        usual = diagnosis_named(label)
        return self._mapping.get(_key(label), self._mapping.get(_key(usual or ""), usual))

    def in_row(self, row: Row) -> str:
        """The row's label, which must mean something; empty if it has none."""
        label = row.cells.get("diagnosis", "")
        if label and _key(label) not in self._mapping and diagnosis_named(label) is None:
            raise row.refusal(
                f"the diagnosis {label!r} is none of {', '.join(CLASSES)}. "
                f"Say what it means with --map LABEL=CLASS, or leave it out with --map LABEL=exclude."
            )
        return label

    def applied(self, cohort: Cohort) -> Cohort:
        def classed(entry: Entry) -> Entry | str:
            if not entry.diagnosis:
                return "It has no diagnosis."
            name = self.class_of(entry.diagnosis)
            return dataclasses.replace(entry, diagnosis=name) if name else f"{entry.diagnosis} is mapped to no class."

        used = Counter(casefolded(entry.diagnosis).strip(".").upper() for entry in cohort.entries if entry.diagnosis)
        shown = [
            f"{label} as {self.class_of(label) or 'excluded'} ({count})"
            for label, count in sorted(used.items())
            if label != self.class_of(label)
        ]
        return cohort.filtered(classed, f"Labels: {', '.join(shown)}." if shown else None)


def _key(label: str) -> str:
    """CN and NC are one label, and 1.0 is 1. The signs in "Aβ+" and "Aβ-" count."""
    label = label.strip()
    return {"cn": "nc", "dementia": "ad"}.get(key := alphanumeric(label.removesuffix(".0")), key) + "".join(
        sign for sign in label[:1] + label[-1:] if sign in "+-"
    )

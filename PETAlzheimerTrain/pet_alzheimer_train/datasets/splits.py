"""Splits by subject, with the classes spread evenly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pet_alzheimer.runtime.errors import Refusal

from ..cohorts.cohort import Cohort, Entry

USUAL_FOLDS = 10
# With ten folds this gives the 8 : 1 : 1 of the CNN-BGRU's paper.
_VALIDATION_SHARE = 1 / 9
LEAST_SUBJECTS_PER_CLASS = 4
_NOBODY = np.empty(0, int)
_PARTS = {
    **dict.fromkeys(("train", "training"), "training"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}


@dataclass(frozen=True, eq=False)
class Split:
    """Places in the cohort. No subject is in two of these."""

    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    def among(self, wanted: np.ndarray) -> "Split":
        """`wanted` says yes or no for every place."""
        return Split(*(part[wanted[part]] for part in (self.training, self.validation, self.test)))


@dataclass(frozen=True, eq=False)
class Splits:
    method: str  # a model's card repeats it, so it names no site
    folds: list[Split]
    final: Split  # of the model that is kept: the only fold, or else everyone


@dataclass(frozen=True)
class Splitting:
    """At most one is set. With none, the table's own split counts if it has one, and else ten folds."""

    folds: int | None = None
    percentages: tuple[int, int, int] | None = None
    test_sites: tuple[str, ...] = ()


def for_splitting(cohort: Cohort, splitting: Splitting) -> Cohort:
    """Where the table's own split counts, without the rows that it gives no place."""
    if splitting.test_sites:
        return cohort.noted(f"Held out for testing: the site {', '.join(splitting.test_sites)}.")
    if splitting != Splitting() or not any(map(_part_of, cohort.entries)):
        return cohort
    return cohort.filtered(lambda entry: entry if _part_of(entry) else _no_part(entry), is_fault=True)


def split_cohort(entries: Sequence[Entry], splitting: Splitting, seed: int) -> Splits:
    _check_class_sizes(entries)
    if splitting.test_sites:
        count = len({name.casefold() for name in splitting.test_sites})
        method, folds = (
            "a held-out site" if count == 1 else f"{count} held-out sites",
            [_by_site(entries, splitting, seed)],
        )
    elif splitting.percentages or splitting.folds == 1:
        shares = splitting.percentages or (70, 10, 20)
        method, folds = f"a {'/'.join(map(str, shares))} split by subject", [_by_shares(entries, shares, seed)]
    elif not splitting.folds and any(entry.split for entry in entries):
        method, folds = "the table's own split", _as_listed(entries, seed)
    else:
        count = splitting.folds or min(USUAL_FOLDS, len({entry.subject for entry in entries}))
        method, folds = f"{count}-fold cross-validation by subject", cross_validation(entries, count, seed)
    for split in folds:
        _check_usable(entries, split, method)
    return Splits(method, folds, folds[0] if len(folds) == 1 else _holding_out(entries, _NOBODY, seed))


def cross_validation(entries: Sequence[Entry], folds: int, seed: int) -> list[Split]:
    """The subjects are shuffled within their class, and dealt out in turn."""
    random = np.random.default_rng(seed)
    order = [subject for subjects in _subjects_by_class(entries).values() for subject in random.permutation(subjects)]
    if folds > len(order):
        raise Refusal(f"{len(order)} subjects cannot fill {folds} folds.")
    return [_holding_out(entries, _places_of(entries, set(order[fold::folds])), seed) for fold in range(folds)]


def _by_shares(entries: Sequence[Entry], percentages: tuple[int, int, int], seed: int) -> Split:
    training, validation, test = percentages
    tested = _drawn(entries, test / 100, np.random.default_rng(seed))
    return _holding_out(entries, _places_of(entries, tested), seed, validation / (training + validation))


def _by_site(entries: Sequence[Entry], splitting: Splitting, seed: int) -> Split:
    """Someone who was scanned there even once is a test subject."""
    sites = {entry.site.casefold(): entry.site for entry in entries if entry.site}
    for name in splitting.test_sites:
        if name.casefold() not in sites:
            raise Refusal(f"No scan is from the site {name}. Sites: {', '.join(sorted(sites.values())) or 'none'}.")
    wanted = {name.casefold() for name in splitting.test_sites}
    subjects = {entry.subject for entry in entries if (entry.site or "").casefold() in wanted}
    return _holding_out(entries, _places_of(entries, subjects), seed)


def _as_listed(entries: Sequence[Entry], seed: int) -> list[Split]:
    """Numbers are folds. Otherwise the parts are named, and validation is drawn from training if there is none."""
    part_of: dict[str, str] = {}
    for entry in entries:
        if (part := _part_of(entry)) is None:
            raise Refusal(_no_part(entry))
        if part_of.setdefault(entry.subject, part) != part:
            raise Refusal(f"The table puts {entry.subject} in both {part_of[entry.subject]} and {part}.")
    places = {
        part: _places_of(entries, {subject for subject in part_of if part_of[subject] == part})
        for part in set(part_of.values())
    }
    if folds := sorted(filter(str.isdecimal, places), key=int):
        if len(folds) < len(places):
            raise Refusal("The table's split mixes numbered folds with named parts.")
        return [_holding_out(entries, places[fold], seed) for fold in folds]
    if "validation" not in places:
        return [_holding_out(entries, places.get("test", _NOBODY), seed)]
    return [Split(*(places.get(part, _NOBODY) for part in ("training", "validation", "test")))]


def _part_of(entry: Entry) -> str | None:
    text = (entry.split or "").casefold().removesuffix(".0")
    return str(int(text)) if text.isdecimal() else _PARTS.get(text)


def _no_part(entry: Entry) -> str:
    return f"The split of {entry.scan} is {entry.split or 'blank'}: not train, validation, test or a number."


def _holding_out(entries: Sequence[Entry], test: np.ndarray, seed: int, share: float = _VALIDATION_SHARE) -> Split:
    rest = np.setdiff1d(np.arange(len(entries)), test)
    validation = _places_of(entries, _drawn([entries[each] for each in rest], share, np.random.default_rng([seed, 1])))
    return Split(np.setdiff1d(rest, validation), validation, test)


def _drawn(entries: Sequence[Entry], share: float, random: np.random.Generator) -> set[str]:
    """That share of each class's subjects, and at least one."""
    return {
        subject
        for subjects in _subjects_by_class(entries).values()
        for subject in random.permutation(subjects)[: max(1, round(len(subjects) * share))]
    }


def _places_of(entries: Sequence[Entry], subjects: set[str]) -> np.ndarray:
    return np.flatnonzero([entry.subject in subjects for entry in entries])


def _subjects_by_class(entries: Sequence[Entry]) -> dict[str, list[str]]:
    """Someone whose diagnosis changes counts under their first."""
    first = {entry.subject: entry.diagnosis for entry in reversed(entries)}
    return {name: sorted(each for each in first if first[each] == name) for name in sorted(set(first.values()))}


def _check_class_sizes(entries: Sequence[Entry]) -> None:
    subjects = _subjects_by_class(entries)
    sizes = {name: len(subjects.get(name, ())) for name in {entry.diagnosis for entry in entries}}
    if len(sizes) < 2 or min(sizes.values()) < LEAST_SUBJECTS_PER_CLASS:
        found = ", ".join(f"{count} {name}" for name, count in sorted(sizes.items()))
        raise Refusal(
            f"Training needs two classes or more, of {LEAST_SUBJECTS_PER_CLASS} subjects each; there are {found}."
        )


def _check_usable(entries: Sequence[Entry], split: Split, method: str) -> None:
    if lacking := {entry.diagnosis for entry in entries} - {entries[place].diagnosis for place in split.training}:
        raise Refusal(f"With {method}, no {' or '.join(sorted(lacking))} subject is left to train on.")
    if not len(split.test):
        raise Refusal(f"With {method}, no subject is left to test on.")

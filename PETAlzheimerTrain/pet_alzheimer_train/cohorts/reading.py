"""One way in for every layout of cohort."""

import dataclasses
import filecmp
from collections import defaultdict
from pathlib import Path

from pet_alzheimer.io.tables import NoSuchHeader
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.text import subject_key

from . import adni, bids
from .cohort import Cohort, Entry, Selection
from .labels import Labels
from .plain import read_plain
from .visits import at_baseline, without_early_runs


def read_cohort(given: Path, selection: Selection) -> Cohort:
    """From a plain table, ADNI's collection table, `participants.tsv`, or the folder of either of the last two."""
    labels = Labels(selection.mapping)
    cohort = labels.applied(_once_each(_listed(given, selection, labels), labels))
    cohort = without_early_runs(cohort, selection.tracer)
    if not selection.all_visits:
        cohort = at_baseline(cohort, selection.tracer)
    if not cohort.entries:
        telling = [each for each in cohort.excluded if each.is_fault][:1] or cohort.excluded[-1:]
        causes = [f"{each.scan}: {each.reason}" for each in telling]
        raise Refusal(" ".join([f"{given} leaves no scan to use.", *causes, *cohort.notes[:1]]))
    _check_no_copies(cohort.entries)
    return cohort.filtered(
        lambda entry: dataclasses.replace(entry, fwhm_mm=entry.fwhm_mm or selection.fwhm_mm, axes=selection.axes)
    )


def check_same_owner(one: Entry, other: Entry) -> None:
    """Of two entries that are one image."""
    if one.subject != other.subject:
        raise Refusal(f"{one.scan} and {other.scan} are one image, under two subjects: {one.subject}, {other.subject}.")
    if one.diagnosis != other.diagnosis:
        raise Refusal(
            f"{one.scan} and {other.scan} are one image, with two diagnoses: {one.diagnosis}, {other.diagnosis}."
        )


def _listed(given: Path, selection: Selection, labels: Labels) -> Cohort:
    if (given / bids.PARTICIPANTS).exists():
        given /= bids.PARTICIPANTS
    tables = adni.tables_in(given) if given.is_dir() else [given]
    if listings := [rows for table in tables if (rows := adni.collection_rows(table))]:
        return adni.read_adni(listings, selection)
    if given.is_dir():
        raise Refusal(f"{given} holds neither ADNI's table of images nor {bids.PARTICIPANTS}. Name the table.")
    try:
        return read_plain(given, selection, labels)
    except NoSuchHeader:
        if given.stem != Path(bids.PARTICIPANTS).stem:
            raise
        return bids.read_bids(given, selection, labels)


def _once_each(cohort: Cohort, labels: Labels) -> Cohort:
    # "sub-01" and "Sub-01" are one person, and must not land on both sides of a split.
    spellings: dict[str, str] = {}
    firsts: dict[object, Entry] = {}

    def first_mention(entry: Entry) -> Entry | str:
        entry = dataclasses.replace(entry, subject=spellings.setdefault(subject_key(entry.subject), entry.subject))
        classed = dataclasses.replace(entry, diagnosis=labels.class_of(entry.diagnosis) or entry.diagnosis or "none")
        if (first := firsts.setdefault(entry.source, classed)) is classed:
            return entry
        check_same_owner(first, classed)
        return "It is listed twice."

    kept = cohort.filtered(first_mention)
    respelt = {each.subject: spellings[subject_key(each.subject)] for each in cohort.entries}
    joined = [f"{first} and {other}" for other, first in respelt.items() if other != first]
    return kept.noted(f"Taken as one subject: {'; '.join(joined)}.") if joined else kept


def _check_no_copies(entries: list[Entry]) -> None:
    """Reads little. A copy in another format shows only once the scans are prepared."""
    alike = defaultdict(list)
    for entry in entries:
        if isinstance(path := entry.source, Path) and path.is_file():
            with path.open("rb") as file:
                file.seek((size := path.stat().st_size) // 2)
                alike[size, hash(file.read(1 << 16))].append((path, entry))
    for (first_path, first), *others in alike.values():
        for path, other in others:
            if filecmp.cmp(first_path, path, shallow=False):
                check_same_owner(first, other)

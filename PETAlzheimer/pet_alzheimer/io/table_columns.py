"""Which of a table's columns is which. What the headings leave open is refused, never guessed."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..runtime.errors import Refusal
from ..runtime.text import alphanumeric, casefolded, subject_key
from .headings import may_identify, names_a_person, ranks_of

type Candidates = dict[str, dict[int, int]]  # for each column, the places that may hold it, and their ranks
type Values = Sequence[str]  # down one column, empty where blank

_SUBJECT_IN_PATH = re.compile(r"\bsub-[a-z0-9]+|\d{3}_s_\d{4,}")


def candidates_in(headings: Sequence[str], wanted: Sequence[str]) -> Candidates:
    """A heading that is one wanted column's own name is no other's."""
    names = [alphanumeric(heading) for heading in headings]
    found = {
        column: {at: rank for at, rank in ranks_of(column, headings).items() if names[at] not in set(wanted) - {column}}
        for column in wanted
    }
    return {column: ranks for column, ranks in found.items() if ranks}


def chosen_places(
    table: Path, headings: Sequence[str], candidates: Candidates, values: Sequence[Values]
) -> dict[str, int]:
    """Of the headings that may mean a column, the best that has anything under it."""
    places = {}
    for column, ranks in candidates.items():
        ranks = {at: rank for at, rank in ranks.items() if any(values[at])} or ranks
        first, *rivals = (at for at, rank in ranks.items() if rank == min(ranks.values()))
        for rival in rivals:
            if not _agree(column, values[first], values[rival]):
                raise Refusal(
                    f"The table {table} has more than one column that may be the {column}: {headings[first]!r} and "
                    f"{headings[rival]!r}, which differ. Remove or rename one."
                )
        places[column] = first
    if "subject" in places:
        _check_subjects(table, headings, places, values)
    return places


def _agree(column: str, one: Values, other: Values) -> bool:
    if column == "subject":
        return not _joins(one, other) and not _joins(other, one)
    return all(casefolded(a) == casefolded(b) for a, b in zip(one, other, strict=True))


def _check_subjects(table: Path, headings: Sequence[str], places: Mapping[str, int], values: Sequence[Values]) -> None:
    """Were the rows' numbers taken for the subjects, one person could be both trained and tested on."""
    heading, subjects = headings[places["subject"]], values[places["subject"]]
    filled = [subject_key(each) for each in subjects if each]
    counts_rows = any(filled == [str(n) for n in range(first, first + len(filled))] for first in (0, 1))
    is_vague = not names_a_person(heading) and len(set(filled)) == len(filled)
    if alphanumeric(heading) == "subject" and not counts_rows:
        return
    others = {
        f"the column {name!r}": values[at]
        for at, name in enumerate(headings)
        # A yes or no names nobody.
        if at not in places.values() and len(set(values[at]) - {""}) > 2
        # Two people may share a name, but not a number.
        if (names_a_person(name) and (counts_rows or "name" not in name.lower()))
        or (is_vague and (counts_rows or may_identify(name)))
    }
    if is_vague and "scan" in places:
        in_paths = (_SUBJECT_IN_PATH.search(casefolded(path)) for path in values[places["scan"]])
        others["the scans' paths"] = [match[0] if match else "" for match in in_paths]
    for name, other in others.items():
        if _joins(other, subjects):
            raise Refusal(
                f"In {table} it is not clear who is who: rows that differ in {heading!r} are alike in {name}. "
                "Give the heading 'subject' to the column that names each person, and remove any other that seems to."
            )


def _joins(one: Values, other: Values) -> bool:
    """Whether rows that are alike in the one differ in the other."""
    pairs = {(subject_key(a), subject_key(b)) for a, b in zip(one, other, strict=True) if a and b}
    return len(pairs) > len({a for a, _ in pairs})

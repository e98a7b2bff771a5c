"""A BIDS dataset. A scan's row says more than its session's, and that more than its participant's."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pet_alzheimer.io.tables import Row, columns_used, read_table
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.text import subject_key

from .bids_images import BidsImage, best_first, bids_image, image_files, visit_order
from .cells import Dates, demographics_in, reading_notes
from .cohort import Cohort, Entry, Exclusion, Selection, read_rows
from .labels import Labels
from .plain import DESCRIPTIVE, with_dated_diagnoses

PARTICIPANTS = "participants.tsv"
_COLUMNS = ("diagnosis", *DESCRIPTIVE)


class _Table:
    """Its rows by the name in one column, and their dates if those are ever asked for."""

    def __init__(self, path: Path, column: str) -> None:
        self.rows = read_table(path, [column], _COLUMNS)
        self._column = column

    @cached_property
    def dates(self) -> Dates:
        return Dates(self.rows)

    def row_for(self, name: str) -> Row | None:
        found = [row for row in self.rows if _key(row.cells.get(self._column, "")) == _key(name)]
        if other := next((row for row in found if row.cells != found[0].cells), None):
            raise other.refusal(f"{name} is on line {found[0].line} too, with other values.")
        return found[0] if found else None


def read_bids(table: Path, selection: Selection, labels: Labels) -> Cohort:
    participants = _Table(table, "participantid")
    folders = {folder.name: folder for folder in sorted((selection.scans or table.parent).glob("sub-*/"))}
    # A spreadsheet turns the label 007 into 7.
    named = {subject_key(name): folder for name, folder in folders.items()} | folders
    outcomes: list[Entry | Exclusion] = []
    notes, listed = reading_notes(participants.rows), set()

    def read(row: Row) -> None:
        name = row.text("participantid")
        folder = named.get(f"sub-{name.removeprefix('sub-')}") or named.get(subject_key(name))
        listed.add(folder)
        if folder and image_files(folder):
            participant = _Participant(folder, participants, row, selection, labels)
            if participant.sessions and not any("_sessions" in note for note in notes):
                notes.append(columns_used(participant.sessions.rows))
            outcomes.extend(participant.outcomes())
        elif "diagnosis" in row.cells:
            outcomes.append(Exclusion(name, f"line {row.line}", "The participant has no PET."))

    _, faults = read_rows((row for row in participants.rows if row.cells.keys() & {"participantid", "diagnosis"}), read)
    unlisted = [
        Exclusion(name, name, f"The subject is in no usable row of {table.name}.")
        for name, folder in folders.items()
        if folder not in listed
    ]
    entries = [each for each in outcomes if isinstance(each, Entry)]
    excluded = [each for each in outcomes if isinstance(each, Exclusion)]
    return with_dated_diagnoses(Cohort(entries, excluded + unlisted + faults, notes), selection, labels)


class _Participant:
    def __init__(self, folder: Path, table: _Table, row: Row, selection: Selection, labels: Labels) -> None:
        self._folder, self._table, self._row, self._selection, self._labels = folder, table, row, selection, labels
        sessions = folder / f"{folder.name}_sessions.tsv"
        self.sessions = _Table(sessions, "sessionid") if sessions.exists() else None
        if self.sessions and any("diagnosis" in each.cells for each in self.sessions.rows):
            # A diagnosis that changes is not carried to a session that has none.
            self._row = dataclasses.replace(row, cells=row.cells | {"diagnosis": ""})

    def outcomes(self) -> Iterator[Entry | Exclusion]:
        images = []
        for path in image_files(self._folder):
            try:
                if isinstance(image := bids_image(path, self._selection), str):
                    yield self._left_out(path, image)
                else:
                    images.append(image)
            except Refusal as refusal:
                yield self._left_out(path, str(refusal), is_fault=True)
        has_visits = len({image.session for image in images}) > 1 and not self._selection.all_visits
        taken: dict[tuple, Path] = {}
        for image in sorted(best_first(images, self._selection), key=lambda image: image.session):
            try:
                entry = self._entry(image, needs_date=has_visits or bool(self._selection.diagnoses))
            except Refusal as refusal:
                yield self._left_out(image.path, str(refusal), is_fault=True)
                continue
            if reason := self._selection.why_not(entry.tracer):
                yield self._left_out(image.path, reason)
            elif taken.setdefault((image.session, entry.tracer or self._selection.tracer), image.path) != image.path:
                yield self._left_out(image.path, "Another image of the same scan was taken.")
            else:
                yield entry

    def _entry(self, image: BidsImage, needs_date: bool) -> Entry:
        rows = self._rows_about(image)

        def source_of(column: str) -> Row:
            return next((row for row in rows if column in row.cells), self._row)

        merged = dataclasses.replace(
            self._row,
            cells={column: cell for row in reversed(rows) for column, cell in row.cells.items()},
            headings={column: row.headings.get(column, "") for row in reversed(rows) for column in row.cells},
        )
        dated = source_of("date")
        is_timed = image.acquisition.minutes_after_injection is not None
        return Entry(
            self._folder.name,
            self._name_of(image.path),
            self._labels.in_row(source_of("diagnosis")),
            # Not resolved: git-annex links lead to files that have lost their names and sidecars.
            image.path.absolute(),
            fwhm_mm=source_of("fwhm").stated(["fwhm"]).get("input_fwhm"),
            minutes=None if is_timed else source_of("minutes").stated(["minutes"]).get("minutes"),
            tracer=image.tracer.name if image.tracer else source_of("tracer").tracer(),
            day=rows[dated].dates.day_in(dated) if needs_date else None,
            visit=visit_order(image.session),
            **demographics_in(merged),
        )

    def _rows_about(self, image: BidsImage) -> dict[Row, _Table]:
        """The most particular first."""
        listings = [
            (_Table(path, "filename"), f"pet/{image.path.name}")
            for path in image.path.parents[1].glob("sub-*_scans.tsv")
        ]
        listings += [(self.sessions, image.session)] if self.sessions else []
        rows = {row: table for table, name in listings if (row := table.row_for(name))}
        for row in rows:
            row.check()
        return rows | {self._row: self._table}

    def _left_out(self, path: Path, reason: str, is_fault: bool = False) -> Exclusion:
        return Exclusion(self._folder.name, self._name_of(path), reason, is_fault)

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self._folder.parent).as_posix()


def _key(name: str) -> str:
    return subject_key(name.lower().removeprefix("ses-").replace("\\", "/"))

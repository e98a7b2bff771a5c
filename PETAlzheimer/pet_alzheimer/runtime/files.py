"""Writing files so that a crash or a full disk never leaves half of one."""

import csv
import itertools
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import Refusal

PACKAGE_FOLDER = Path(__file__).parents[1]
DATA_FOLDER = PACKAGE_FOLDER / "data"


class Verbatim(str):
    """A cell that was read from the table that it is written back to, and so must not be escaped."""


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a draft with the same suffixes, which takes the place of `path` once it is complete."""
    draft = path.with_name(f".draft{secrets.token_hex(4)}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def drafts_of(path: Path) -> Iterator[Path]:
    """Those that a killed run has left. The name may be a pattern."""
    return path.parent.glob(f".draft????????-{path.name}")


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder for work that is then moved into `parent`. Whatever is left in it is removed."""
    draft = parent / f".draft-{secrets.token_hex(8)}"
    draft.mkdir()
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_draft_folders(parent: Path) -> None:
    """Those that killed runs have left. Only the holder of the parent's lock may do this."""
    for draft in parent.glob(f".draft-{'[0-9a-f]' * 16}"):
        shutil.rmtree(draft, ignore_errors=True)


def copy_aside(files: Iterable[Path], parent: Path, scratch: Path) -> Path:
    """Into `earlier-1`, or the next such folder, which appears whole or not at all. It is drafted in `scratch`."""
    with draft_folder(scratch) as draft:
        for file in files:
            shutil.copyfile(file, draft / file.name)
        return draft.rename(next(path for n in itertools.count(1) if not (path := parent / f"earlier-{n}").exists()))


def check_free_for(path: Path, load: Callable[[Path], object]) -> None:
    """Makes the file's folder, and refuses if the file exists and is not of the kind that `load` reads."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if path.exists():
            load(path)
    except Refusal as refusal:
        raise Refusal(f"{path} is something else, and would be overwritten. Give the name of a new file.") from refusal


def check_format(path: Path, kind: str, version: int, newest_known: int) -> None:
    if version > newest_known:
        raise Refusal(f"{path} has {kind} format {version}, which needs a newer PETAlzheimer.")


def write_bytes(path: Path, content: bytes) -> None:
    with written_whole(path) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with (
        written_whole(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        table = csv.DictWriter(file, columns)
        table.writeheader()
        table.writerows({column: _cell(value) for column, value in row.items()} for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}" if value == value else ""
    if isinstance(value, Verbatim):
        return value
    # A spreadsheet would run such text as a formula.
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

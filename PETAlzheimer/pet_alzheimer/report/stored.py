"""A result on disk: reading its record, and putting another in its place with nothing lost."""

import filecmp
import json
from pathlib import Path
from typing import cast

from ..domain.filing import Filing
from ..domain.record import FORMAT_VERSION, Record
from ..io.result_files import BESIDE_THE_RECORD, LATER_REFUSAL, RECORD_FILE
from ..runtime.errors import Refusal
from ..runtime.files import check_format, copy_aside, draft_folder, drafts_of, write_text
from .record import refusal_record

_STOPPED = "The run was stopped before this result was complete."


def read_record(folder: Path) -> Record | None:
    """None if the folder holds no result of ours."""
    try:
        record = json.loads((folder / RECORD_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError, ValueError):
        return None
    if not isinstance(record, dict) or not record.keys() >= {"format_version", "scan", "scan_id", "status"}:
        return None
    check_format(folder / RECORD_FILE, "result", record["format_version"], FORMAT_VERSION)
    return cast(Record, record)


def write_record(record: Record, folder: Path) -> None:
    write_text(folder / RECORD_FILE, json.dumps(record, indent=2, allow_nan=False) + "\n")


def is_complete(record: Record, folder: Path) -> bool:
    return record["status"] == "ok" and all((folder / name).is_file() for name in record.get("files", ()))


def later_refusal(folder: Path) -> str:
    file = folder / LATER_REFUSAL
    return file.read_text(encoding="utf-8", errors="replace").strip() if file.is_file() else ""


def note_later_refusal(folder: Path, reason: str | None) -> None:
    """None once a run has succeeded again."""
    if reason:
        write_text(folder / LATER_REFUSAL, f"This is an earlier run's result. The latest run was refused: {reason}\n")
    else:
        (folder / LATER_REFUSAL).unlink(missing_ok=True)


def put_in_place(draft: Path, folder: Path) -> Path | None:
    """Moves a whole result into `folder`. Gives the folder in which the earlier one is set aside, if that differed.

    All that needs room on the disk comes first. After that, a kill leaves the earlier result, a record that says
    that the run was stopped, or the new result.
    """
    if not folder.exists():
        draft.rename(folder)
        return None
    earlier, record = read_record(folder), read_record(draft)
    present = [file for pattern in (*BESIDE_THE_RECORD, RECORD_FILE) for file in folder.glob(pattern)]
    if present and not earlier:
        raise Refusal(f"{present[0]} is not a result's, and would be overwritten. Choose another folder.")
    is_only_a_refusal = earlier and earlier["status"] == "refused" and len(present) == 1
    aside = None
    with draft_folder(draft.parent) as scratch:
        assert record
        filing = cast(Filing, {key: value for key, value in record.items() if key in Filing.__annotations__})
        write_record({**refusal_record(record["scan"], _STOPPED), **filing}, scratch)
        if not is_only_a_refusal and not all(_are_equal(file, draft / file.name) for file in present):
            aside = copy_aside(present, folder, scratch)
        (scratch / RECORD_FILE).replace(folder / RECORD_FILE)
    note_later_refusal(folder, None)
    for pattern in BESIDE_THE_RECORD:
        for stale in [*folder.glob(pattern), *drafts_of(folder / pattern)]:
            stale.unlink()
    for file in sorted(draft.iterdir(), key=lambda file: file.name == RECORD_FILE):
        file.replace(folder / file.name)
    return aside


def _are_equal(file: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(file, other, shallow=False)

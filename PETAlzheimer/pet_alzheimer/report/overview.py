"""The tables and the index page of a folder of results."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import starmap
from pathlib import Path

from ..domain.classes import CLASSES, INDETERMINATE
from ..domain.notices import MEASUREMENT_NOTICE
from ..domain.record import Record
from ..io.result_files import THUMBNAIL
from ..runtime.errors import Refusal
from ..runtime.files import drafts_of, write_table
from .folder import read_record
from .pages import write_page

_TABLES = {
    "results.csv": (
        *("scan", "status", "label", *CLASSES, "suvr", "centiloid", "centiloid_is_estimate", "amyloid", "tracer"),
        *("model", "findings", "cautions", "reason", "folder", "notice"),
    ),
    "regions.csv": ("scan", "tracer", "region", "side", "reference", "suvr", "asymmetry_percent", "z", "notice"),
}
_INDEX = "index.html"
_TITLE = "PETAlzheimer results"
# By which a file is known to be ours.
_MARKS = {name: ",".join(columns[:3]) for name, columns in _TABLES.items()} | {_INDEX: f"<title>{_TITLE}</title>"}
OVERVIEW_FILES = tuple(_MARKS)
_POOR_FIT = 0.6


def check_overview_is_ours(out: Path) -> None:
    for name, mark in _MARKS.items():
        if (out / name).exists():
            with (out / name).open("rb") as file:
                if mark.encode() not in file.read(1024):
                    raise Refusal(f"{out / name} is another program's and would be overwritten. Choose another folder.")


def remove_overview(out: Path) -> None:
    for name in OVERVIEW_FILES:
        for file in (out / name, *drafts_of(out / name)):
            file.unlink(missing_ok=True)


def write_overview(out: Path, latest: list[str]) -> None:
    """Lists every result in `out`: those of earlier runs, then the folders of this one in its order."""
    earlier = sorted({folder.name for folder in out.iterdir() if not folder.name.startswith(".")} - set(latest))
    priorities: dict[str, tuple[int, float]] = {}
    counts, notices = Counter[str](), set[str]()

    def records(names: Iterable[str]) -> Iterator[tuple[str, Record]]:
        return ((name, record) for name in names if (record := read_record(out / name)))

    def noted(name: str, record: Record) -> dict[str, object]:
        priorities[name] = _review_priority(record)
        counts[record.get("label", "measured") if record["status"] == "ok" else "refused"] += 1
        notices.add(record["notice"] if record["status"] == "ok" else "")
        return _result_row(name, record)

    write_table(out / "results.csv", _TABLES["results.csv"], starmap(noted, records([*earlier, *latest])))
    regions = (row for _, each in records(priorities) for row in _region_rows(each))
    write_table(out / "regions.csv", _TABLES["regions.csv"], regions)
    results = (
        (name, record, (file := out / name / THUMBNAIL).is_file() and file.read_bytes(), priorities[name][0] < 4)
        for name, record in records(sorted(priorities, key=priorities.__getitem__))
    )
    notice = sorted(notices - {""}) or [MEASUREMENT_NOTICE]
    template = Path(__file__).parent / "templates" / _INDEX
    write_page(out / _INDEX, template, title=_TITLE, notices=notice, counts=sorted(counts.items()), results=results)


def _review_priority(record: Record) -> tuple[int, float]:
    """Refused, an outlier, poorly registered, a close call, then the rest; within each, the worst fit first."""
    if record["status"] == "refused":
        return 0, 0
    r_squared, amyloid = record["alignment"]["explained"], record["amyloid"]
    is_close = record.get("label") == INDETERMINATE or bool(amyloid and amyloid["category"] in (None, "intermediate"))
    return [False, record.get("unfamiliar", False), r_squared < _POOR_FIT, is_close, True].index(True), r_squared


def _result_row(folder: str, record: Record) -> dict[str, object]:
    row: dict[str, object] = {"scan": record["scan"], "status": record["status"], "folder": folder}
    if record["status"] == "refused":
        return row | {"reason": record["reason"]}
    if amyloid := record["amyloid"]:
        row |= {
            "centiloid": amyloid["centiloid"],
            "centiloid_is_estimate": amyloid["is_estimate"],
            "amyloid": amyloid["category"],
        }
    if "model" in record:
        row |= {"label": record["label"], **record["probabilities"], "model": record["model"]["name"]}
    words = {"findings": " ".join(record["findings"]), "cautions": " ".join(record["cautions"])}
    return row | words | {"suvr": record["suvr"], "tracer": record["tracer"], "notice": record["notice"]}


def _region_rows(record: Record) -> Iterator[dict[str, object]]:
    if record["status"] == "ok":
        for region in record["regions"]:
            yield {**region, **{name: record.get(name) for name in ("scan", "tracer", "reference", "notice")}}

"""The tables and the index page of a folder of results."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import starmap
from pathlib import Path

from ..domain.classes import CLASSES, INDETERMINATE
from ..domain.notices import MEASUREMENT_NOTICE
from ..domain.record import Record
from ..io.result_files import THUMBNAIL
from .overview_files import INDEX, TITLE, Table, check_ours, revised, versions_of, withdraw
from .pages import write_page
from .stored import later_refusal, read_record

_NORMAL_RANGE = ("normal_low", "normal_high")
_RESULTS = Table(
    "results.csv",
    (
        *("scan", "status", "label", *CLASSES, "pattern", "suvr", "centiloid", "centiloid_is_estimate", "amyloid"),
        *("tracer", "model", "findings", "cautions", "reason", "folder", "notice"),
    ),
    keys=[("scan", "folder"), ("folder",), ("scan",)],
)
_REGIONS = Table(
    "regions.csv",
    (
        "scan",
        "tracer",
        "region",
        "side",
        "reference",
        "suvr",
        "asymmetry_percent",
        "z",
        "notice",
        "folder",
        *_NORMAL_RANGE,
    ),
    keys=[(column, "region", "side") for column in ("folder", "scan")],
)
_NAMES = (_RESULTS.name, _REGIONS.name, INDEX)
OVERVIEW_FILES = tuple(version.name for name in _NAMES for version in versions_of(Path(name)))
_POOR_FIT = 0.6


def check_overview_is_ours(out: Path) -> None:
    check_ours(out, [_RESULTS, _REGIONS])


def withdraw_overview(out: Path) -> None:
    for name in _NAMES:
        withdraw(out / name)


def write_overview(out: Path, latest: list[str]) -> list[Path]:
    """Lists every result in `out`: those of earlier runs, then the folders of this one in its order.

    Gives the earlier files that were set aside, since they may hold a reader's edits.
    """
    earlier = sorted({folder.name for folder in out.iterdir() if not folder.name.startswith(".")} - set(latest))
    priorities: dict[str, tuple[int, float]] = {}
    counts, notices = Counter[str](), set[str]()

    def records(names: Iterable[str]) -> Iterator[tuple[str, Record]]:
        return ((name, record) for name in names if (record := read_record(out / name)))

    def noted(name: str, record: Record) -> dict[str, object]:
        refusal = later_refusal(out / name)
        priorities[name] = (0, 1) if refusal else _review_priority(record)
        counts[record.get("label", "measured") if record["status"] == "ok" else "refused"] += 1
        notices.add(record["notice"] if record["status"] == "ok" else "")
        return {"reason": refusal} | _result_row(name, record)

    def listed(name: str, record: Record) -> tuple[object, ...]:
        picture = (file := out / name / THUMBNAIL).is_file() and file.read_bytes()
        return name, record, picture, later_refusal(out / name), priorities[name][0] < 4

    with revised(out) as revision:
        revision.write_table(_RESULTS, starmap(noted, records([*earlier, *latest])))
        regions = (row | {"folder": name} for name, each in records(priorities) for row in _region_rows(each))
        revision.write_table(_REGIONS, regions)
        write_page(
            revision.drafts / INDEX,
            Path(__file__).parent / "templates" / INDEX,
            title=TITLE,
            notices=sorted(notices - {""}) or [MEASUREMENT_NOTICE],
            counts=sorted(counts.items()),
            results=starmap(listed, records(sorted(priorities, key=priorities.__getitem__))),
        )
    return revision.set_aside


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
    if pattern := record.get("pattern"):
        row["pattern"] = pattern["label"]
    words = {"findings": " ".join(record["findings"]), "cautions": " ".join(record["cautions"])}
    return row | words | {"suvr": record["suvr"], "tracer": record["tracer"], "notice": record["notice"]}


def _region_rows(record: Record) -> Iterator[dict[str, object]]:
    if record["status"] == "ok":
        for region in record["regions"]:
            cells = {name: value for name, value in region.items() if name != "normal_range"}
            cells |= zip(_NORMAL_RANGE, region.get("normal_range") or (), strict=False)
            yield cells | {name: record.get(name) for name in ("scan", "tracer", "reference", "notice")}

"""The tables of a folder of results."""

from collections.abc import Iterator
from pathlib import Path

from ..diagnoses import CLASSES
from ..errors import Refusal
from ..files import write_table
from .dossier import Record
from .folder import read_record

_TABLES = {
    "results.csv": (
        *("scan", "status", "label", *CLASSES, "suvr", "centiloid", "centiloid_is_estimate", "amyloid", "tracer"),
        *("model", "findings", "cautions", "reason", "folder", "notice"),
    ),
    "regions.csv": ("scan", "tracer", "region", "side", "reference", "suvr", "asymmetry_percent", "z", "notice"),
}


def check_tables_are_ours(out: Path) -> None:
    for name, columns in _TABLES.items():
        if (out / name).exists():
            with (out / name).open("rb") as table:
                if ",".join(columns[:3]).encode() not in table.readline(4096):
                    raise Refusal(f"{out / name} is another program's and would be overwritten. Choose another folder.")


def write_tables(out: Path, latest: list[str]) -> None:
    """Lists every result in `out`: those of earlier runs, then the folders of this one in its order."""
    earlier = sorted({folder.name for folder in out.iterdir() if folder.is_dir()} - set(latest))

    def records() -> Iterator[tuple[str, Record]]:
        return ((name, record) for name in [*earlier, *latest] if (record := read_record(out / name)))

    write_table(out / "results.csv", _TABLES["results.csv"], (_result_row(*each) for each in records()))
    write_table(
        out / "regions.csv", _TABLES["regions.csv"], (row for _, each in records() for row in _region_rows(each))
    )


def _result_row(folder: str, record: Record) -> Record:
    amyloid = record.get("amyloid") or {}
    return {
        **{name: record.get(name) for name in ("scan", "status", "label", "suvr", "tracer", "reason", "notice")},
        **record.get("probabilities", {}),
        "centiloid": amyloid.get("centiloid"),
        "centiloid_is_estimate": amyloid.get("is_estimate"),
        "amyloid": amyloid.get("category"),
        "model": record.get("model", {}).get("name"),
        "findings": " ".join(record.get("findings", [])),
        "cautions": " ".join(record.get("cautions", [])),
        "folder": folder,
    }


def _region_rows(record: Record) -> Iterator[Record]:
    for region in record.get("regions", []):
        yield region | {name: record[name] for name in ("scan", "tracer", "reference", "notice")}

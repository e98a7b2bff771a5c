"""The report of one scan as plain text, and the parts that every form of it shares."""

from ..domain.classes import Scores
from ..domain.record import ResultRecord
from ..domain.tracers import tracer_named
from .report_data import ReportData


def report_text(report_data: ReportData) -> str:
    parts = [
        summary(report_data),
        [" | ".join(row).rstrip(" |") for row in region_table(report_data.record)],
        closing(report_data),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def summary(report_data: ReportData) -> list[str]:
    record = report_data.record
    lines = [
        *report_data.heading,
        record["notice"],
        *record["findings"],
        scores_line(record.get("probabilities")),
        record["amyloid"]["note"] if record["amyloid"] else None,
        record.get("evidence_in_words"),
        *record["cautions"],
    ]
    return [line for line in lines if line]


def closing(report_data: ReportData) -> list[str]:
    signed = report_data.sign_off
    return [
        *limits(report_data.record),
        f"Reader: {signed.reader}",
        f"Visual read: {signed.visual_read}",
        f"Impression: {signed.impression}",
    ]


def scores_line(scores: Scores | None) -> str:
    return "   ".join(f"{name} {score:.2f}" for name, score in (scores or {}).items())


def limits(record: ResultRecord) -> list[str]:
    lines = list(tracer_named(record["tracer"]).family.caveats)
    if model := record.get("model"):
        lines += [
            f"Model {model['name']} ({model['architecture']}, {model['preset']}), trained on {model['trained_on']}.",
            record["scores_explained"],
            "The model knows no other disease: not Lewy body or frontotemporal dementia, stroke or tumour.",
        ]
    return lines


def region_table(record: ResultRecord) -> list[list[str]]:
    """A header, a row for each region with its two sides, then the regions that are not split."""
    with_z = record["normals"] is not None
    header = [f"SUVR over {record['reference'].replace('-', ' ')}", "Left", "Right", "L - R"]
    rows = [header + ["z left", "z right"] * with_z]
    sided = [each for each in record["regions"] if each["side"]]
    for left, right in zip(sided[::2], sided[1::2], strict=True):
        suvr = [number(each["suvr"], ".2f") for each in (left, right)]
        z_scores = [number(each["z"], "+.1f") for each in (left, right)] if with_z else []
        rows.append([left["region"], *suvr, number(left["asymmetry_percent"], "+.1f", "%"), *z_scores])
    whole = [[f"{each['region']}: {number(each['suvr'], '.2f')}"] for each in record["regions"] if not each["side"]]
    return rows + whole


def number(value: float | None, form: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{form}}{unit}"

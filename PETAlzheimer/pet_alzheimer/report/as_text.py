"""The report of one scan as plain text, and the parts that every form of it shares."""

from ..domain.classes import Scores
from ..domain.record import ModelRecord, RegionRecord, ResultRecord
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
        *pattern_lines(record),
        record.get("evidence_in_words"),
        *record["cautions"],
    ]
    return [line for line in lines if line]


def closing(report_data: ReportData) -> list[str]:
    signed = report_data.sign_off
    return [
        *filter(None, [normals_line(report_data.record)]),
        *limits(report_data.record),
        f"Reader: {signed.reader}",
        f"Visual read: {signed.visual_read}",
        f"Impression: {signed.impression}",
    ]


def scores_line(scores: Scores | None) -> str:
    return "   ".join(f"{name} {score:.2f}" for name, score in (scores or {}).items())


def pattern_lines(record: ResultRecord) -> list[str]:
    """The differential's scores, and the findings behind it."""
    pattern = record.get("pattern")
    return [f"Regional pattern:   {scores_line(pattern['scores'])}", *pattern["findings"]] if pattern else []


def normals_line(record: ResultRecord) -> str | None:
    """What the z-scores and the normal ranges were measured against."""
    if not (normals := record["normals"]):
        return None
    ages, source = normals["ages"], normals.get("source", "the site's own controls")
    aged = f", aged {ages['youngest']:.0f} to {ages['oldest']:.0f}" if ages else ""
    adjusted = "not adjusted for age" if normals["adjusted_to_age"] is None else "adjusted for age"
    return (
        f"The z-scores and normal ranges are against {source}: {normals['count']} people{aged}. They are scaled by "
        f"the {normals['reference'].replace('-', ' ')}, at {normals['fwhm_mm']:.0f} mm, and {adjusted}."
    )


def limits(record: ResultRecord) -> list[str]:
    lines = list(tracer_named(record["tracer"]).family.caveats)
    if pattern := record.get("pattern"):
        lines.append(pattern["note"])
    if model := record.get("model"):
        lines += [
            f"Model {model['name']} ({model['architecture']}, {model['preset']}), trained on {model['trained_on']}.",
            record["scores_explained"],
            *_decision_lines(model),
            "The model knows no other disease: not Lewy body or frontotemporal dementia, stroke or tumour.",
        ]
    return lines


def _decision_lines(model: ModelRecord) -> list[str]:
    if not (priors := model.get("priors")):
        return []
    shares = ", ".join(f"{share:.0%} {name}" for name, share in priors.items())
    is_median = model.get("decision_rule") == "median"
    return [f"The scores assume {shares}{', and the label is their median in that order' * is_median}."]


def region_table(record: ResultRecord) -> list[list[str]]:
    """A header, a row for each region with its two sides, then the regions that are not split."""
    with_z = record["normals"] is not None
    ranged = " (normal)" * any(each.get("normal_range") for each in record["regions"])
    header = [f"SUVR over {record['reference'].replace('-', ' ')}", f"Left{ranged}", f"Right{ranged}", "L - R"]
    rows = [header + ["z left", "z right"] * with_z]
    sided = [each for each in record["regions"] if each["side"]]
    for left, right in zip(sided[::2], sided[1::2], strict=True):
        suvr = [suvr_cell(each) for each in (left, right)]
        z_scores = [number(each["z"], "+.1f") for each in (left, right)] if with_z else []
        rows.append([left["region"], *suvr, number(left["asymmetry_percent"], "+.1f", "%"), *z_scores])
    for each in record["regions"]:
        if not each["side"]:
            z = "" if each["z"] is None else f", z {each['z']:+.1f}"
            rows.append([f"{each['region']}: {suvr_cell(each)}{z}"])
    return rows


def suvr_cell(region: RegionRecord) -> str:
    """With the normal range, where there is one."""
    limits = region.get("normal_range")
    return number(region["suvr"], ".2f") + (" ({:.2f}-{:.2f})".format(*limits) if limits else "")


def number(value: float | None, form: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{form}}{unit}"

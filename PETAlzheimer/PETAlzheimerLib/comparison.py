"""Two results side by side."""

from pet_alzheimer.report.as_text import number
from pet_alzheimer.report.dossier import Record


def settings_of(record: Record) -> dict[str, object]:
    """What must agree for two results to be compared."""
    amyloid = record["amyloid"]
    return {
        "tracer": record["tracer"],
        "model": record.get("model", {}).get("digest"),
        "reference region": record["reference"],
        "stated resolution": record["input_fwhm_mm"],
        "Centiloid equation": amyloid and amyloid["equation"],
    }


def differing_settings(one: Record, other: Record) -> list[str]:
    return [name for name, value in settings_of(one).items() if settings_of(other)[name] != value]


def comparison_rows(this: Record, other: Record) -> list[list[str]]:
    """What is measured, its value in the other result and in this one, and the change."""
    rows = [
        [
            f"{name} score",
            f"{other['probabilities'][name]:.2f}",
            f"{score:.2f}",
            f"{score - other['probabilities'][name]:+.2f}",
        ]
        for name, score in this.get("probabilities", {}).items()
    ]
    before, now = ((each["amyloid"] or {}).get("centiloid") for each in (other, this))
    if before is not None and now is not None:
        rows.append(["Centiloids", f"{before:.0f}", f"{now:.0f}", f"{now - before:+.0f}"])
    for earlier, region in zip(other["regions"], this["regions"], strict=False):
        before, now = earlier["suvr"], region["suvr"]
        change = 100 * (now / before - 1) if before and now else None
        name = " ".join(filter(None, (region["side"], region["region"])))
        rows.append([name, number(before, ".2f"), number(now, ".2f"), number(change, "+.1f", "%")])
    return rows

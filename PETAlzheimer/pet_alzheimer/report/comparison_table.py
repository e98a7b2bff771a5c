"""Two results side by side."""

from ..domain.record import ResultRecord
from .as_text import number


def comparison_rows(this: ResultRecord, other: ResultRecord) -> list[list[str]]:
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
    before, now = (each["amyloid"]["centiloid"] if each["amyloid"] else None for each in (other, this))
    if before is not None and now is not None:
        rows.append(["Centiloids", f"{before:.0f}", f"{now:.0f}", f"{now - before:+.0f}"])
    for earlier, region in zip(other["regions"], this["regions"], strict=False):
        before, now = earlier["suvr"], region["suvr"]
        change = 100 * (now / before - 1) if before and now else None
        name = " ".join(filter(None, (region["side"], region["region"])))
        rows.append([name, number(before, ".2f"), number(now, ".2f"), number(change, "+.1f", "%")])
    return rows

"""The names of the files in one scan's result."""

from fnmatch import fnmatchcase

RECORD_FILE = "result.json"
LATER_REFUSAL = "later-refusal.txt"  # why a rerun left the result as it was
THUMBNAIL = "thumbnail.jpg"
BESIDE_THE_RECORD = (
    *("report.html", "report.dcm", THUMBNAIL),
    *("heatmap.nii.gz", "zmap.nii.gz", "aligned.nii.gz", "activation-*.nii.gz"),
)


def without_results(names: list[str]) -> list[str]:
    """Of the files in one folder."""
    patterns = (RECORD_FILE, LATER_REFUSAL, *BESIDE_THE_RECORD) if RECORD_FILE in names else ()
    return [name for name in names if not any(fnmatchcase(name, pattern) for pattern in patterns)]

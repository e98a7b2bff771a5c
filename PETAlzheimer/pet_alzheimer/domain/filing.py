"""The keys that a folder of results adds to a record."""

from typing import TypedDict


class Filing(TypedDict, total=False):
    """What a folder of results knows a scan by."""

    scan_id: str | None
    input_digest: str | None
    files: list[str]

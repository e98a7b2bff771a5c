"""The keys that a folder of results adds to a record."""

from typing import TypedDict


class Filing(TypedDict, total=False):
    """What a folder of results knows a scan by. Release 0.1 wrote `scan_id`, `input_digest` and `files`."""

    scan_id: str | None  # a digest of its real path, or its pseudonym
    scan_places: list[str]  # digests of its path from the root, and from the folder of results
    scan_digest: str | None  # of its content
    input_digest: str | None  # of its content, the settings and the program
    anonymous: bool
    files: list[str]

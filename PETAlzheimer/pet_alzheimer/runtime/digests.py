"""Names for content, so that finished work is found again and stale work is not."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from .files import PACKAGE_FOLDER

_MOST_BYTES_READ = 2**30


def digest_of(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]


def content_digest(files: Iterable[Path]) -> str:
    """Of what the files hold, whatever their names and order. Past a size that few scans reach, of their sizes and
    times, so that one which is too large is refused at once."""
    statuses, digests = [(path, path.stat()) for path in files], []
    if sum(status.st_size for _, status in statuses) > _MOST_BYTES_READ:
        return digest_of(sorted((path.name, status.st_size, status.st_mtime_ns) for path, status in statuses))
    for path, _ in statuses:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest_of(sorted(digests))


@cache
def code_digest(*packages: Path) -> str:
    """Of the core's code and data, and of any other packages' that are named by their folders.

    Whole packages are taken, since a list of the modules that matter would fall behind the imports.
    """
    for package in packages:
        if not (package / "__init__.py").is_file():
            raise FileNotFoundError(f"There is no package at {package}.")
    files = (file for package in (PACKAGE_FOLDER, *packages) for file in package.rglob("*"))
    return content_digest(file for file in files if file.is_file() and "__pycache__" not in file.parts)

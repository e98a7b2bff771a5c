"""Whether two analyses had the same settings."""

import dataclasses
from pathlib import Path

from ..domain.options import Options
from ..io.formats import files_of
from ..runtime.digests import code_digest, content_digest, digest_of


def settings_digest(options: Options, classifies: bool) -> str:
    """Of the options, the program, and what the files that they name hold, wherever those have been moved."""
    resources = options.resources
    files = {name: content_digest([Path(file)]) for name, file in resources.files.items()}
    masks = [(mask.name, content_digest(files_of(mask))) for mask in map(Path, resources.masks)]
    values = dataclasses.asdict(options)
    values["resources"] |= files | {"masks": masks}
    return digest_of(values, classifies, code_digest())

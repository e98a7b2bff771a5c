"""The images of an ADNI download: where each lies, and what its description says."""

import contextlib
import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pet_alzheimer.domain.tracers import FDG, find_tracer
from pet_alzheimer.io.formats import is_image_file, walk
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.text import alphanumeric

SUBJECT = re.compile(r"(\d{3})_S_(\d{4,})", re.IGNORECASE)


@dataclass(frozen=True)
class Level:
    name: str
    mark: str  # in the description's letters and digits
    fwhm_mm: float | None = None


# Best first. The CNN-BGRU's paper used the first.
LEVELS = (
    Level("uniform 8 mm", "uniformresolution", 8),
    Level("uniform 6 mm", "uniform6mm", 6),
    Level("standardised grid", "standardized"),
    Level("averaged", "averaged"),
    Level("co-registered frames", "coregistered"),
    Level("original", ""),
)


@dataclass(frozen=True)
class Download:
    path: Path
    subject: str | None  # by its folders
    day: int | None  # likewise


def level_of(description: str) -> Level:
    return next(level for level in LEVELS if level.mark in alphanumeric(description))


def tracer_of(description: str, protocol: str = "") -> str | None:
    """ADNI names every tracer but FDG. None for one that is not supported, and for an amyloid scan's early frames."""
    if "early" in description.lower():
        return None
    in_protocol = re.search("Radiopharmaceutical=([^;]+)", protocol, re.IGNORECASE)
    # What stands before "Coreg" is a tracer's name.
    is_named = in_protocol or re.match(r"\W*\w.*\bco-?reg", description, re.IGNORECASE)
    with contextlib.suppress(Refusal):
        tracer = find_tracer(description) or (in_protocol and find_tracer(in_protocol[1]))
        return tracer.name if tracer else None if is_named else FDG.name
    return None


def describes_pet(description: str) -> bool:
    """By a tracer's name, a level of processing, or the word itself."""
    try:
        return bool(find_tracer(description) or level_of(description).mark or re.search("(?<![A-Z])PET", description))
    except Refusal:
        return True


def find_downloads(root: Path) -> dict[int, Download]:
    """By image ID: from a folder named I<id>, or from file names that end in _I<id>."""
    found: dict[int, Download] = {}
    for folder, names in walk(root):
        images = [name for name in names if not name.endswith(".dcm") and is_image_file(folder / name)]
        if (own := re.fullmatch(r"I(\d+)", folder.name)) and names:
            paths = {int(own[1]): folder / images[0] if len(images) == 1 else folder}
        else:
            named = ((name, re.search(r"_I(\d+)\.(?!xml)", name)) for name in images or names[:1])
            paths = {int(match[1]): folder / name if images else folder for name, match in named if match}
        for number, path in paths.items():
            found.setdefault(number, _download(path, path.relative_to(root)))
    return found


def _download(path: Path, inside: Path) -> Download:
    subject = next((part for part in inside.parts if SUBJECT.fullmatch(part)), None)
    day = next((part[:10] for part in inside.parts if re.match(r"\d{4}-\d\d-\d\d_", part)), None)
    return Download(path.resolve(), subject, date.fromisoformat(day).toordinal() if day else None)

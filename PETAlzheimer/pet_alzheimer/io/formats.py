"""What a scan's file is called, and which other files belong to it."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .result_files import without_results

NIFTI_SUFFIXES = (".nii", ".nii.gz")
PAIR_SUFFIXES = (".hdr", ".img", ".hdr.gz", ".img.gz")
ITK_SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd")
ECAT_SUFFIXES = (".v", ".v.gz")
ZIP_SUFFIX = ".zip"
_SUFFIXES = (*NIFTI_SUFFIXES, *PAIR_SUFFIXES, *ITK_SUFFIXES, *ECAT_SUFFIXES, ZIP_SUFFIX)

_ENTITIES = ("sub", "ses", "task", "acq", "trc", "rec", "run")
_HIDDEN = (".", "__MACOSX")
_DATA_FILE = re.compile(rb"^(?:data ?file:|ElementDataFile *=) *(.+?)\s*$", re.MULTILINE)


def suffix_of(path: Path) -> str:
    """In lower case. Empty for a file that could only be DICOM, which some scanners name .img."""
    suffix = next((each for each in _SUFFIXES if path.name.lower().endswith(each)), "")
    if suffix == ".img" and not any(path.with_suffix(header).exists() for header in (".hdr", ".HDR")):
        return ""
    return suffix


def is_image_file(path: Path) -> bool:
    """Of a pair, only the header counts."""
    return suffix_of(path) not in ("", ".img", ".img.gz")


def scan_stem(path: Path) -> str:
    """The file's or folder's name without its format's suffix."""
    name = Path(os.path.abspath(path)).name  # noqa: PTH100 - a link keeps its own name
    return name[: len(name) - len(suffix_of(path))]


def sidecar_path(path: Path) -> Path:
    return path.with_name(f"{scan_stem(path)}.json")


def entities_of(path: Path) -> dict[str, str]:
    """Of a BIDS name, in its order: {"sub": "01", "trc": "AV45"}."""
    parts = (part.partition("-") for part in scan_stem(path).split("_"))
    return {key: label for key, _, label in parts if label and key in _ENTITIES}


def sidecars_of(path: Path) -> list[Path]:
    """By BIDS's inheritance principle, from the dataset's root down to the image's own, which has the last word."""
    path, entities = Path(os.path.abspath(path)), entities_of(path)  # noqa: PTH100 - a link keeps its own place
    files = []
    if "sub" in entities:
        # The root holds the subject's folder, which holds at most a session's and then a data type's.
        above = [folder.name for folder in path.parents][:3]
        depth = above.index(subject) + 2 if (subject := f"sub-{entities['sub']}") in above else 1
        pairs, suffix = [f"{key}-{label}" for key, label in entities.items()], scan_stem(path).rpartition("_")[2]
        # Trying each name costs the same in a dataset of any size, as listing its root would not.
        subsets = [subset for size in range(len(pairs) + 1) for subset in itertools.combinations(pairs, size)]
        folders = reversed(path.parents[:depth])
        files = [folder / f"{'_'.join([*subset, suffix])}.json" for folder in folders for subset in subsets]
    own = [sidecar_path(path), sidecar_path(path).with_suffix(".JSON")]
    return [*(file for file in files if file not in own and file.is_file()), *[*filter(Path.is_file, own)][:1]]


def text_header(path: Path) -> bytes:
    """Of a NRRD or MetaImage file."""
    with path.open("rb") as file:
        return file.read(1 << 16)


def visible_files(folder: Path) -> list[Path]:
    files = (directory / name for directory, names in walk(folder) for name in names)
    return list(filter(Path.is_file, files))


def walk(folder: Path, skipped: tuple[str, ...] = ()) -> Iterator[tuple[Path, list[str]]]:
    """The names of each folder's files that could be part of a scan: no table, page, result or hidden file."""
    seen = set()
    for directory, folders, names in os.walk(folder, followlinks=True):
        # Links may lead in a circle.
        if (place := os.path.realpath(directory)) in seen:
            folders.clear()
            continue
        seen.add(place)
        folders[:] = sorted(name for name in folders if not name.startswith(_HIDDEN) and name not in skipped)
        wanted = (name for name in without_results(names) if not name.startswith(_HIDDEN))
        yield Path(directory), sorted(name for name in wanted if not name.endswith((".csv", ".html")))


def files_of(path: Path) -> list[Path]:
    """All that reading the scan depends on."""
    if path.is_dir():
        return visible_files(path)
    if not (suffix := suffix_of(path)):
        beside = path.parent.iterdir() if path.is_file() else ()
        return [path, *(file for file in beside if file != path and file.is_file())]
    companions = [*PAIR_SUFFIXES, ".mat", ".HDR", ".IMG", ".MAT"] if suffix in PAIR_SUFFIXES else []
    files = [*sidecars_of(path), *(path.with_name(scan_stem(path) + each) for each in companions)]
    if suffix in (".nhdr", ".mhd"):
        files += [path.parent / os.fsdecode(name) for name in _DATA_FILE.findall(text_header(path))]
    return [path, *filter(Path.is_file, files)]

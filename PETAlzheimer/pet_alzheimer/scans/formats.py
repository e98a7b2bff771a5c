"""What a scan's file is called, and which other files belong to it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

NIFTI_SUFFIXES = (".nii", ".nii.gz")
PAIR_SUFFIXES = (".hdr", ".img", ".hdr.gz", ".img.gz")
ITK_SUFFIXES = (".nrrd", ".nhdr", ".mha", ".mhd")
ECAT_SUFFIXES = (".v", ".v.gz")
ZIP_SUFFIX = ".zip"
_SUFFIXES = (*NIFTI_SUFFIXES, *PAIR_SUFFIXES, *ITK_SUFFIXES, *ECAT_SUFFIXES, ZIP_SUFFIX)

_HIDDEN = (".", "__MACOSX")
_RESULTS = ("result.json", "report.", "thumbnail.", "heatmap.", "zmap.", "aligned.", "activation-")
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


def text_header(path: Path) -> bytes:
    """Of a NRRD or MetaImage file."""
    with path.open("rb") as file:
        return file.read(1 << 16)


def visible_files(folder: Path) -> list[Path]:
    return [file for _, files in walk(folder) for file in files]


def walk(folder: Path, skipped: tuple[str, ...] = ()) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder's files, without what a file manager leaves and without results, whose heatmaps are no scans."""
    for directory, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(_HIDDEN) and name not in skipped)
        unwanted = (*_HIDDEN, *(_RESULTS if "result.json" in names else ()))
        files = (Path(directory, name) for name in sorted(names) if not name.startswith(unwanted))
        yield Path(directory), [file for file in files if file.suffix not in (".csv", ".html") and file.is_file()]


def files_of(path: Path) -> list[Path]:
    """All that reading the scan depends on."""
    if path.is_dir():
        return visible_files(path)
    if not (suffix := suffix_of(path)):
        return [path, *(file for file in path.parent.iterdir() if file.is_file())] if path.is_file() else [path]
    companions = [".json", *([*PAIR_SUFFIXES, ".mat", ".HDR", ".IMG", ".MAT"] if suffix in PAIR_SUFFIXES else [])]
    files = [path.with_name(scan_stem(path) + each) for each in companions]
    if suffix in (".nhdr", ".mhd"):
        files += [path.parent / os.fsdecode(name) for name in _DATA_FILE.findall(text_header(path))]
    return [path, *filter(Path.is_file, files)]

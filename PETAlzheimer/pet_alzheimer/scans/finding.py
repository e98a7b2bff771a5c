"""The scans in a folder."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from . import nifti
from .reading import ITK_SUFFIXES


def find_scans(given: str) -> list[str]:
    """Each image file and each DICOM study under a folder. Anything else, and a folder of one study, is itself."""
    folder = Path(given)
    if not folder.is_dir():
        return [given]
    is_bids = (folder / "dataset_description.json").exists()
    images: list[Path] = []
    studies = defaultdict(list)
    for directory, files in _walk(folder, skipped=("derivatives", "sourcedata") if is_bids else ()):
        named = {file for file in files if file.name.lower().endswith((*nifti.SUFFIXES, *ITK_SUFFIXES))}
        images += [file for file in named if not is_bids or "_pet." in file.name]
        for study in _pet_studies([file for file in files if file not in named][:: max(1, len(files) // 8)]):
            studies[study].append(directory)
    found = sorted({*images, *(Path(os.path.commonpath(each)) for each in studies.values())})
    return [str(path) for path in found] if images or len(found) > 1 else [given]


def _walk(folder: Path, skipped: tuple[str, ...]) -> Iterator[tuple[Path, list[Path]]]:
    """Passes over hidden files, and over results, whose heatmaps are no scans."""
    for directory, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in skipped]
        if "result.json" not in files:
            yield Path(directory), [Path(directory, name) for name in sorted(files) if not name.startswith(".")]


def _pet_studies(files: list[Path]) -> set[str]:
    from .dicom import read_headers

    try:
        return {header.get("StudyInstanceUID", "") for header in read_headers(files) if header.get("Modality") == "PT"}
    except Exception:  # A damaged folder counts as a scan, so that it is refused by name and the rest go on.
        return {str(files[0])}

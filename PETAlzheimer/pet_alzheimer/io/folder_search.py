"""The scans under a folder. Whatever could be a patient's is either a scan, to be read or refused, or is named."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from .formats import is_image_file, suffix_of, walk
from .result_files import RECORD_FILE
from .tables import TABLE_SUFFIXES

_SAMPLED_HEADERS = 8
_MOST_NAMED = 20
_BIDS_FOLDERS = ("anat", "func", "dwi", "fmap", "perf", "pet")
_NOT_RAW_DATA = ("derivatives", "sourcedata")
# Images and archives of kinds that are not read, and halves of pairs.
_UNREAD_SUFFIXES = (
    *(".mnc", ".mnc.gz", ".mgh", ".mgz", ".par", ".img.gz", ".nii.bz2", ".nii.zst"),
    *(".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".iso"),
)
_DICOM_SUFFIXES = (".dcm", ".dcm.gz", ".ima", ".img")


@dataclass(frozen=True)
class _Study:
    uid: str
    patient: str
    is_pet: bool  # or too damaged to tell


def search_folder(given: str, on_note: Callable[[str], object]) -> list[str]:
    folder = Path(given)
    is_bids = os.path.exists(folder / "dataset_description.json")  # noqa: PTH110 - it never raises
    listing = {
        directory: [directory / name for name in names]
        for directory, names in walk(folder, skipped=_NOT_RAW_DATA if is_bids else ())
    }
    files = [file for each in listing.values() for file in each]
    images = [file for file in files if is_image_file(file) and _is_wanted(file, is_bids)]
    studies = _studies_under(listing, is_batch=bool(images))
    scans = {*images, *_study_folders(studies)}
    # These may be a patient's only files. Each is refused by name, unless it lies with a scan that has been found.
    doubtful = [file for file in files if _is_unread(file) and _is_wanted(file, is_bids)]
    doubtful += [*(each for directory in listing for each in _closed_folders(directory)), *_without_pet(studies)]
    with_scans = {scan if scan in listing else scan.parent for scan in scans} - {folder}
    found = scans | {each for each in doubtful if each != folder and with_scans.isdisjoint([each, *each.parents])}
    if folder in scans:
        found = scans
    known = _with_parents([*found, *doubtful, *(directory for directory, each in studies.items() if each)])
    bare = [each for each in listing if each not in known and each.parent in known and not _is_expected(each)]
    if names := sorted(str(each.relative_to(folder)) for each in {*bare, *doubtful} - found - {folder}):
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
        on_note(f"Passed over in {given}, as no PET that can be read: {', '.join(names[:_MOST_NAMED])}{more}.")
    return [str(path) for path in sorted(found)] if images or len(found) > 1 else [given]


def _studies_under(listing: dict[Path, list[Path]], is_batch: bool) -> dict[Path, set[_Study]]:
    files = {directory: [*filter(_could_be_dicom, each)] for directory, each in listing.items()}
    studies = {directory: _studies_in(each, _SAMPLED_HEADERS) for directory, each in files.items()}
    # The reader goes through all of one study's headers itself. In a batch, a few PET files may hide among many.
    if is_batch or len({study.uid for each in studies.values() for study in each}) > 1:
        for directory, each in files.items():
            if len(each) > _SAMPLED_HEADERS and not any(study.is_pet for study in studies[directory]):
                studies[directory] = _studies_in(each, len(each))
    return studies


def _without_pet(studies: dict[Path, set[_Study]]) -> list[Path]:
    """A folder of each patient who has only CT or MRI."""
    with_pet = {study.patient for each in studies.values() for study in each if study.is_pet}
    by_patient = _folders_by((study.patient, directory) for directory, each in studies.items() for study in each)
    return [folders[0] for patient, folders in by_patient.items() if patient not in with_pet]


def _is_wanted(image: Path, is_bids: bool) -> bool:
    """A BIDS name says what the image is, wherever it lies."""
    has_bids_name = image.name.startswith("sub-") and image.parent.name in _BIDS_FOLDERS
    return "_pet." in image.name or not (is_bids or has_bids_name)


def _is_unread(file: Path) -> bool:
    """A link that leads nowhere may be to a patient's folder on a share that is offline."""
    if file.name.lower().endswith(".img.gz") and file.with_name(f"{file.name[:-7]}.hdr.gz").exists():
        return False
    return file.name.lower().endswith(_UNREAD_SUFFIXES) or (not file.suffix and not os.path.exists(file))  # noqa: PTH110


def _could_be_dicom(file: Path) -> bool:
    return not suffix_of(file) and file.suffix.lower() not in (".json", *TABLE_SUFFIXES) and not _is_unread(file)


def _closed_folders(directory: Path) -> list[Path]:
    """Those that a walk cannot enter."""
    with os.scandir(directory) as entries:
        folders = [Path(entry) for entry in entries if entry.is_dir() and not entry.name.startswith((".", "lost+"))]
    return [each for each in folders if not os.access(each, os.R_OK | os.X_OK)]


def _studies_in(files: list[Path], most: int) -> set[_Study]:
    """By about `most` of one folder's files."""
    if not files:
        return set()
    from .dicom.headers import read_headers, text_in, whole_header

    damaged = _Study(str(files[0].parent), str(files[0].parent), is_pet=True)
    try:
        sample = [*filter(Path.is_file, files[:: max(1, len(files) // most)])]
        kinds = {(text_in(each, "StudyInstanceUID"), text_in(each, "Modality")): each for each in read_headers(sample)}
        studies = {
            _Study(uid, str(whole_header(header).get("PatientID") or uid), modality == "PT")
            for (uid, modality), header in kinds.items()
            if modality
        }
    except Exception:  # A damaged folder counts as a scan, so that it is refused by name and the rest go on.
        return {damaged}
    return studies or ({damaged} if any(file.name.lower().endswith(_DICOM_SUFFIXES) for file in files) else set())


def _study_folders(studies: dict[Path, set[_Study]]) -> set[Path]:
    """The folder that holds all of a study's PET or, if that holds another's too, each folder of its own."""
    by_study = _folders_by(
        ((study.uid, study.patient), directory) for directory, each in studies.items() for study in each if study.is_pet
    )
    counts = Counter(folder for each in by_study.values() for folder in _with_parents(each))
    commons = ((Path(os.path.commonpath(each)), each) for each in by_study.values())
    return {folder for common, each in commons for folder in ([common] if counts[common] == 1 else each)}


def _folders_by[Key](pairs: Iterable[tuple[Key, Path]]) -> dict[Key, list[Path]]:
    folders = defaultdict(list)
    for key, folder in pairs:
        folders[key].append(folder)
    return folders


def _with_parents(paths: Iterable[Path]) -> set[Path]:
    return {each for path in paths for each in (path, *path.parents)}


def _is_expected(folder: Path) -> bool:
    """Whether it holds results, or a BIDS subject's other images."""
    is_of_mri = folder.name in _BIDS_FOLDERS and folder.name != "pet"
    return is_of_mri or (folder / RECORD_FILE).exists() or any(folder.glob(f"*/{RECORD_FILE}"))

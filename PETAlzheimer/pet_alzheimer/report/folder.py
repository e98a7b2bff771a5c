"""The files of one scan's result."""

import hashlib
import json
import os
from pathlib import Path

from ..errors import Refusal
from ..files import drafts_of, write_bytes, write_text, written_whole
from ..notices import MEASUREMENT_NOTICE, short_notice_for
from ..quantify.suvr import reference_uptake
from ..result_files import BESIDE_THE_RECORD, RECORD_FILE, THUMBNAIL
from ..results import Result
from ..scans.nifti import write_nifti
from ..scans.scan import SIMULATED_MARK
from ..space.atlas import MNI_GRID, template_to_mni
from .as_html import report_html
from .dossier import Z_MAP, Dossier, Record, activation_name, heatmap_name
from .figures import overview_pictures, strips_of
from .pictures import thumbnail
from .record import refusal_record, result_record


def write_result(result: Result, folder: Path, about: Record | None = None) -> Record:
    """`about` is what a batch knows a scan by."""
    about = about or {"scan_id": result.source and scan_id(Path(result.source))}
    # Should the rest fail, no older result is left looking current.
    write_refusal(result.source, "The run was stopped before this result was complete.", folder, about)
    record, options = result_record(result), result.options
    dossier = Dossier(record, result.maps, result.scan.acquisition.identity)
    _write_maps(result, dossier, folder)
    if options.save_aligned:
        _write_aligned(result, folder / "aligned.nii.gz")
    strips = strips_of(dossier)
    write_text(folder / "report.html", report_html(dossier.anonymous() if options.anonymous else dossier, strips))
    write_bytes(folder / THUMBNAIL, thumbnail(overview_pictures(strips)))
    if options.dicom_report and dossier.has_study:
        from .as_dicom import write_dicom_report  # pydicom is slow to import.

        write_dicom_report(dossier, folder / "report.dcm")
    return _write_record(record | about | {"files": sorted(file.name for file in _own_files(folder))}, folder)


def write_refusal(source: str | None, reason: str, folder: Path, about: Record) -> Record:
    if read_record(folder) is None and (foreign := [*_own_files(folder), *folder.glob(RECORD_FILE)]):
        raise Refusal(f"{foreign[0]} is not a result's, and would be overwritten. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    record = _write_record(refusal_record(source, reason) | about, folder)
    for stale in [*_own_files(folder), *drafts_of(folder / "*")]:
        stale.unlink()
    return record


def read_record(folder: Path) -> Record | None:
    """None if the folder holds no result of ours."""
    try:
        record = json.loads((folder / RECORD_FILE).read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and "scan_id" in record else None


def is_complete(record: Record, folder: Path) -> bool:
    return record["status"] == "ok" and all((folder / name).is_file() for name in record["files"])


def scan_id(path: Path) -> str:
    """Tells two scans of one name apart, whatever the working folder, without giving away where they are."""
    return hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:16]


def _own_files(folder: Path) -> list[Path]:
    return [file for pattern in BESIDE_THE_RECORD for file in folder.glob(pattern)]


def _write_record(record: Record, folder: Path) -> Record:
    write_text(folder / RECORD_FILE, json.dumps(record, indent=2, allow_nan=False) + "\n")
    return record


def _write_maps(result: Result, dossier: Dossier, folder: Path) -> None:
    notice = short_notice_for(result.classification.card.simulated) if result.classification else MEASUREMENT_NOTICE
    files = {name: name for name in (Z_MAP, *map(activation_name, dossier.branches))}
    if dossier.classes:
        files["heatmap"] = heatmap_name(dossier.classes[-1])
    grid = result.scan.own_grid
    for file, name in files.items():
        if name in dossier.maps:
            with written_whole(folder / f"{file}.nii.gz") as draft:
                write_nifti(draft, result.resampled(dossier.maps[name], grid), grid, notice)


def _write_aligned(result: Result, path: Path) -> None:
    aligned = result.scan.aligned
    suvr = aligned.uptake * aligned.in_view / reference_uptake(aligned, result.measurements.reference)
    grid = MNI_GRID.moved(template_to_mni(result.options.mni_space))
    with written_whole(path) as draft:
        write_nifti(draft, suvr, grid, SIMULATED_MARK if result.scan.acquisition.simulated else MEASUREMENT_NOTICE)

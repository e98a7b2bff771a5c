"""The files of one scan's result."""

import hashlib
import json
import os
from pathlib import Path
from typing import cast

from ..domain.filing import Filing
from ..domain.maps import Z_MAP, activation_name
from ..domain.notices import MEASUREMENT_NOTICE, short_notice_for
from ..domain.record import Record
from ..io.nifti_writer import write_nifti
from ..io.result_files import BESIDE_THE_RECORD, RECORD_FILE, THUMBNAIL
from ..io.scan import SIMULATED_MARK
from ..pipeline.analysis import Analysis
from ..preprocessing.intensity import reference_uptake
from ..runtime.errors import Refusal
from ..runtime.files import drafts_of, write_bytes, write_text, written_whole
from ..space.atlas import MNI_GRID, template_to_mni
from .as_html import report_html
from .figures import overview_pictures, strips_of
from .pictures import thumbnail
from .record import refusal_record, result_record
from .report_data import ReportData


def write_result(result: Analysis, folder: Path, about: Filing | None = None) -> Record:
    """`about` is what a batch knows a scan by."""
    about = about or {"scan_id": result.source and scan_id(Path(result.source))}
    # Should the rest fail, no older result is left looking current.
    write_refusal(result.source, "The run was stopped before this result was complete.", folder, about)
    record, outputs = result_record(result), result.options.outputs
    report_data = ReportData(record, result.maps, result.scan.acquisition.identity)
    _write_maps(result, report_data, folder)
    if outputs.save_aligned:
        _write_aligned(result, folder / "aligned.nii.gz")
    strips = strips_of(report_data)
    write_text(
        folder / "report.html", report_html(report_data.anonymous() if outputs.anonymous else report_data, strips)
    )
    write_bytes(folder / THUMBNAIL, thumbnail(overview_pictures(strips)))
    if outputs.dicom_report and report_data.has_study:
        from .as_dicom import write_dicom_report  # pydicom is slow to import.

        write_dicom_report(report_data, folder / "report.dcm")
    return _write_record({**record, **about, "files": sorted(file.name for file in _own_files(folder))}, folder)


def write_refusal(source: str | None, reason: str, folder: Path, about: Filing) -> Record:
    if read_record(folder) is None and (foreign := [*_own_files(folder), *folder.glob(RECORD_FILE)]):
        raise Refusal(f"{foreign[0]} is not a result's, and would be overwritten. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    record = _write_record({**refusal_record(source, reason), **about}, folder)
    for stale in [*_own_files(folder), *drafts_of(folder / "*")]:
        stale.unlink()
    return record


def read_record(folder: Path) -> Record | None:
    """None if the folder holds no result of ours."""
    try:
        record = json.loads((folder / RECORD_FILE).read_bytes())
    except (OSError, ValueError):
        return None
    return cast(Record, record) if isinstance(record, dict) and "scan_id" in record else None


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


def _write_maps(result: Analysis, report_data: ReportData, folder: Path) -> None:
    notice = short_notice_for(result.classification.card.simulated) if result.classification else MEASUREMENT_NOTICE
    files = {name: name for name in (Z_MAP, *map(activation_name, report_data.branches))}
    if report_data.main_heatmap:
        files["heatmap"] = report_data.main_heatmap
    grid = result.scan.own_grid
    for file, name in files.items():
        if name in report_data.maps:
            with written_whole(folder / f"{file}.nii.gz") as draft:
                write_nifti(draft, result.resampled(report_data.maps[name], grid), grid, notice)


def _write_aligned(result: Analysis, path: Path) -> None:
    registered = result.scan.registered
    suvr = registered.uptake * registered.in_view / reference_uptake(registered, result.measurements.reference)
    grid = MNI_GRID.moved(template_to_mni(result.options.outputs.mni_space))
    with written_whole(path) as draft:
        write_nifti(draft, suvr, grid, SIMULATED_MARK if result.scan.acquisition.simulated else MEASUREMENT_NOTICE)

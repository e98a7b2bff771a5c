"""Writing the files of one scan's result."""

import dataclasses
from pathlib import Path

from ..domain.filing import Filing
from ..domain.maps import Z_MAP, activation_name
from ..domain.notices import MEASUREMENT_NOTICE, short_notice_for
from ..io.nifti_writer import write_nifti
from ..io.result_files import THUMBNAIL
from ..io.scan import SIMULATED_MARK
from ..pipeline.analysis import Analysis
from ..preprocessing.intensity import reference_uptake
from ..runtime.files import write_bytes, write_text, written_whole
from ..space.atlas import MNI_GRID, template_to_mni
from .anonymity import names_in_files
from .as_html import report_html
from .figures import overview_pictures, strips_of
from .pictures import thumbnail
from .record import result_record
from .report_data import ReportData
from .stored import write_record


def write_result(result: Analysis, folder: Path, about: Filing, scan: str | None) -> None:
    """Into a new folder. `scan` is what the result calls it: the path as given or, if anonymous, any pseudonym."""
    folder.mkdir()
    outputs = result.options.outputs
    report_data = ReportData(result_record(result), result.maps, result.scan.acquisition.identity)
    if outputs.anonymous:
        report_data = report_data.anonymous(names_in_files(Path(result.source)) if result.source else ())
    report_data = dataclasses.replace(report_data, record=report_data.record | {"scan": scan})
    _write_maps(result, report_data, folder)
    if outputs.save_aligned:
        _write_aligned(result, folder / "aligned.nii.gz")
    strips = strips_of(report_data)
    write_text(folder / "report.html", report_html(report_data, strips))
    write_bytes(folder / THUMBNAIL, thumbnail(overview_pictures(strips)))
    if outputs.dicom_report and report_data.has_study:
        from .as_dicom import write_dicom_report  # pydicom is slow to import.

        write_dicom_report(report_data, folder / "report.dcm")
    write_record({**report_data.record, **about, "files": sorted(file.name for file in folder.iterdir())}, folder)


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

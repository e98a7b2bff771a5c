"""Saving a report from Slicer's own process.

The imports wait, since the panel must open before Jinja2 is installed, and pydicom is slow to load.
"""

from pathlib import Path

from pet_alzheimer.report.report_data import ReportData
from pet_alzheimer.runtime.files import write_text


def write_html_report(report_data: ReportData, path: Path) -> None:
    from pet_alzheimer.report.as_html import report_html

    write_text(path, report_html(report_data))


def write_dicom(report_data: ReportData, path: Path) -> None:
    from pet_alzheimer.report.as_dicom import write_dicom_report

    write_dicom_report(report_data, path)

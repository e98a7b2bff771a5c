"""The report of one scan as one HTML file that needs no other."""

from pathlib import Path

from .as_text import limits, normals_line, region_table
from .figures import Strip, strips_of
from .pages import render
from .report_data import ReportData


def report_html(report_data: ReportData, strips: dict[str, Strip] | None = None) -> str:
    return render(
        Path(__file__).parent / "templates" / "scan.html",
        record=report_data.record,
        heading=report_data.heading,
        sign_off=report_data.sign_off,
        strips=strips or strips_of(report_data),
        regions=region_table(report_data.record),
        normals=normals_line(report_data.record),
        limits=limits(report_data.record),
    )

"""The report of one scan as one HTML file that needs no other."""

from pathlib import Path

from .as_text import limits, region_table
from .dossier import Dossier
from .figures import Strip, strips_of
from .pages import render


def report_html(dossier: Dossier, strips: dict[str, Strip] | None = None) -> str:
    return render(
        Path(__file__).parent / "templates" / "scan.html",
        record=dossier.record,
        heading=dossier.heading,
        sign_off=dossier.sign_off,
        strips=strips or strips_of(dossier),
        regions=region_table(dossier.record),
        limits=limits(dossier.record),
    )

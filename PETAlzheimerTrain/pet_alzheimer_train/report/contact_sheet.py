"""Every registration on one page, worst first."""

from pathlib import Path

from pet_alzheimer.domain.notices import MEASUREMENT_NOTICE
from pet_alzheimer.report.pages import write_page

from ..datasets.dataset import Dataset

TEMPLATES = Path(__file__).parent / "templates"


def write_contact_sheet(dataset: Dataset, path: Path) -> None:
    write_page(
        path,
        TEMPLATES / "alignments.html",
        notice=MEASUREMENT_NOTICE + (" Scans here are simulated." if dataset.simulated else ""),
        refused=[each for each in dataset.cohort.excluded if each.is_fault],
        scans=sorted(zip(dataset.entries, dataset.scans, strict=True), key=lambda pair: pair[1].r_squared),
    )

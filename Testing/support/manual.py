"""The manual's examples, and the files that they name."""

import re
import shlex
import shutil

from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.sample import SAMPLE_SCAN

from .dicom import write_series
from .outputs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Ten folds would take minutes.
_SHORT_TRAINING = ["--folds", "2", "--epochs", "1"]


def blocks_in(page, language=r"\w+"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def calls_in(page, program):
    """The arguments of each line that starts with the program."""
    lines = (line for block in blocks_in(page) for line in block.splitlines())
    calls = [shlex.split(line)[1:] for line in lines if line.startswith(f"{program} ")]
    return [call + _SHORT_TRAINING * ("train" in call) for call in calls]


def write_scans(folder):
    shutil.copy(SAMPLE_SCAN, folder / "scan.nii.gz")
    shutil.make_archive(folder / "study", "zip", write_series(read_scan(SAMPLE_SCAN), folder / "dicom-folder"))

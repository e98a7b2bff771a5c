"""The simulated FDG scan that ships with the package."""

from .runtime.files import DATA_FOLDER

SAMPLE_SCAN = DATA_FOLDER / "simulated_fdg.nii.gz"

"""The simulated FDG scan that ships with the package."""

from pathlib import Path

SAMPLE_SCAN = Path(__file__).parent / "data" / "simulated_fdg.nii.gz"

"""Reading a DICOM series beside SimpleITK's series reader: `python benchmarks/dicom.py [FOLDER]...`."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK
from timing import median_seconds

from pet_alzheimer.io.scan import Scan
from pet_alzheimer.preprocessing.static_scan import read_scan

sys.path.append(str(Path(__file__).parents[1] / "Testing"))
from support.dicom import write_series

SHAPES = ((128, 128, 47), (400, 400, 109), (400, 400, 600))


def with_simpleitk(folder: Path) -> SimpleITK.Image:
    reader = SimpleITK.ImageSeriesReader()
    reader.SetFileNames(reader.GetGDCMSeriesFileNames(str(folder)))
    reader.SetOutputPixelType(SimpleITK.sitkFloat32)
    return reader.Execute()


def compare(folder: Path) -> None:
    theirs, ours = (median_seconds(partial(read, folder)) for read in (with_simpleitk, read_scan))
    print(f"{folder.name}: SimpleITK {theirs:.3f} s, ours {ours:.3f} s ({theirs / ours:.1f}x)")


if __name__ == "__main__":
    SimpleITK.ProcessObject.SetGlobalWarningDisplay(False)
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            scan = Scan(np.random.default_rng(0).random(shape, np.float32) * 9000, np.diag([-2.0, -2, 2, 1]))
            compare(write_series(scan, Path(scratch, "x".join(map(str, shape)))))
    for given in sys.argv[1:]:
        compare(Path(given))

"""Both `Slicer --python-script` entries beside the plain command: `python benchmarks/headless.py SLICER`."""

import itertools
import statistics
import sys
import tempfile
from pathlib import Path

from timing import OURS, run_cold

ROOT = Path(__file__).resolve().parents[1]
SUBJECTS = 60


def main(slicer: str, folder: Path) -> None:
    run_cold(*OURS, "simulate", "--tracer", "fdg", "--subjects", SUBJECTS, "--seed", 96, "--out", folder)
    outs = (folder / f"out{number}" for number in itertools.count())
    for title, module, runs, arguments in [
        ("classify one scan", "PETAlzheimer", 3, ["classify", min(folder.glob("scans/*.nii.gz"))]),
        (f"classify {SUBJECTS}", "PETAlzheimer", 1, ["classify", folder / "scans"]),
        (f"train {SUBJECTS}", "PETAlzheimerTrain", 1, ["train", folder / "cohort.csv", "--folds", 1]),
    ]:
        entry = [slicer, "--no-splash", "--no-main-window", "--python-script", ROOT / module / f"{module}.py", "--"]
        call = [*arguments, "--tracer", "fdg", "--device", "cpu", "--out"]
        plain, in_slicer = (
            statistics.median(run_cold(*program, *call, next(outs))[0] for _ in range(runs))
            for program in (OURS, entry)
        )
        print(f"{title}: the command {plain:.1f} s, through Slicer {in_slicer:.1f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))

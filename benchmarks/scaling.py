"""The other commands, cold, on a cohort and on ten times as many: `python benchmarks/scaling.py [SUBJECTS]`."""

import sys
import tempfile
from pathlib import Path

from timing import OURS, run_cold

UNMARK = """
import sys, nibabel
for number, file in enumerate(sys.argv[2:]):
    image = nibabel.load(file)
    image.header["descrip"] = ""
    image.to_filename(f"{sys.argv[1]}/{number}.nii")
"""


def show(name: str, *arguments: object) -> None:
    print("{}: {:.2f} s, {:.0f} MB".format(name, *run_cold(*OURS, *arguments)), flush=True)


def run_all(count: int, folder: Path) -> None:
    table, fdg = folder / "cohort.csv", ["--tracer", "fdg"]
    show(f"simulate {count}", "simulate", *fdg, "--subjects", count, "--seed", 97, "--out", folder)
    show(f"cohort {count}", "cohort", table)
    train = ["train", table, *fdg, "--split", "70/10/20", "--device", "cpu", "--out", folder / "model"]
    show(f"train {count}", *train)
    show(f"its report alone, from the cache, {count}", *train)
    cached = [table, *fdg, "--device", "cpu", "--no-heatmap", "--cache", folder / "model/cache"]
    show(f"evaluate, from prepared scans, {count}", "evaluate", *cached, "--out", folder / "evaluated")
    show(f"recalibrate, likewise, {count}", "recalibrate", *cached, "--folds", 1, "--out", folder / "recalibrated")

    some = sorted(folder.glob("scans/*.nii.gz"))[: count // 15]
    show(f"quantify {len(some)}", "quantify", *some, "--device", "cpu", "--out", folder / "measured")

    # `normals` refuses scans that say they are simulated.
    controls = sorted(folder.glob("scans/*.nii.gz"))[::3][: count // 15]
    run_cold(sys.executable, "-c", UNMARK, folder, *controls)
    table.write_text("\n".join(["scan", *(f"{number}.nii" for number in range(len(controls)))]))
    show(f"normals {len(controls)}", "normals", table, *fdg, "--device", "cpu", "--out", folder / "normals")


if __name__ == "__main__":
    show("--help", "--help")
    usual = int(sys.argv[1]) if sys.argv[1:] else 300
    for subjects in (usual, 10 * usual):
        with tempfile.TemporaryDirectory() as scratch:
            run_all(subjects, Path(scratch))

"""A simulated ADNI download of 339 subjects, to a ten-fold report: `python benchmarks/adni.py`."""

import csv
import sys
import tempfile
from pathlib import Path

from timing import OURS, run_cold

WRITE = """
import sys, pathlib
sys.path.append(sys.argv[1])
from support.layouts import write_adni_download
write_adni_download(pathlib.Path(sys.argv[2]), (100, 146, 93), seed=5)
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run_cold(sys.executable, "-c", WRITE, Path(__file__).parents[1] / "Testing", folder)
        cost = run_cold(*OURS, "train", folder, "--tracer", "fdg", "--device", "cpu", "--out", f"{folder}/out")
        print("339 subjects, ten folds: {:.0f} s, {:.0f} MB".format(*cost))
        with Path(folder, "out/tables/measures.csv").open(encoding="utf-8") as table:
            for row in csv.DictReader(table):
                if row["measure"] == "auc" and row["scorer"].startswith(("network", "linear")):
                    print("{task}, {scorer}: AUC {value:.5} ({low:.5} to {high:.5})".format(**row))

"""The cold command, the warm call and a batch beside DCCCcore, on the same scans and cores.

python benchmarks/commands.py DCCCCORE [SCAN TRACER]...
"""

import itertools
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import OURS, median_seconds, run_cold

RUNS = 3
BATCH = 100


def simulated(tracer: str, count: int, folder: Path) -> list[Path]:
    run_cold(*OURS, "simulate", "--tracer", tracer, "--subjects", count, "--seed", 99, "--out", folder)
    return sorted(folder.glob("scans/*.nii.gz"))


def single_scans(peer: str, scans: list[tuple[Path, str]], folder: Path) -> list[tuple[float, ...]]:
    """For each scan the peer's seconds and megabytes, then ours. Ours writes to a new folder, so skips nothing."""
    outs, rows = (folder / f"out{number}" for number in itertools.count()), []
    for scan, tracer in scans:
        theirs = run_cold(peer, "centiloid", "--input", scan, "--output", folder / "peer.nii")
        call = [*OURS, "classify", scan, "--tracer", tracer, "--device", "cpu", "--out"]
        ours = [run_cold(*call, next(outs)) for _ in range(RUNS)]
        rows.append((*theirs, *map(statistics.median, zip(*ours, strict=True))))
    return rows


def batch(peer: str, scans: list[Path], folder: Path) -> str:
    """Both are charged for their start."""
    for name in ("given", "theirs"):
        (folder / name).mkdir()
    for scan in scans:
        (folder / "given" / scan.name).hardlink_to(scan)
    theirs, _ = run_cold(peer, "centiloid", "--batch", "--input", folder / "given", "--output", folder / "theirs")
    if len(list(folder.glob("theirs/*.nii*"))) < len(scans):
        raise RuntimeError("DCCCcore did not finish its batch")
    ours, _ = run_cold(*OURS, "classify", *scans, "--device", "cpu", "--out", folder / "batch")
    return (
        f"a batch of {len(scans)}, per scan: DCCCcore {theirs / len(scans):.1f} s; "
        f"ours {ours / len(scans):.3f} s ({theirs / ours:.0f}x)"
    )


def main(peer: str, given: list[tuple[Path, str]], folder: Path) -> None:
    fdg, amyloid = simulated("fdg", 1, folder / "fdg"), simulated("florbetaben", BATCH, folder / "amyloid")
    scans = [(amyloid[0], "florbetaben"), (fdg[0], "fdg"), *given]
    for planes in (220, 600):
        scans.append((folder / f"400x400x{planes}.nii.gz", "fdg"))
        run_cold(sys.executable, Path(__file__).with_name("large_scan.py"), fdg[0], scans[-1][0], planes)
    # First, so that neither program's files are cold on the disk for a single scan.
    print(batch(peer, amyloid, folder), flush=True)
    cold = single_scans(peer, scans, folder)

    from pet_alzheimer import classify  # Only now, as every child would count its memory.

    for (scan, tracer), (peer_s, peer_mb, cold_s, cold_mb) in zip(scans, cold, strict=True):
        warm_s = median_seconds(partial(lambda *call: classify(*call, device="cpu").heatmap, scan, tracer))
        print(
            f"{scan.name}: DCCCcore {peer_s:.1f} s, {peer_mb:.0f} MB; "
            f"cold {cold_s:.2f} s ({peer_s / cold_s:.1f}x), {cold_mb:.0f} MB (1/{peer_mb / cold_mb:.1f}); "
            f"warm {warm_s:.2f} s ({peer_s / warm_s:.0f}x)"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], list(zip(map(Path, sys.argv[2::2]), sys.argv[3::2], strict=True)), Path(scratch))

"""Registration beside ANTs `AffineFast`, on simulated scans whose true pose is known.

python benchmarks/registration.py PYTHON

PYTHON is an interpreter outside this project that has `antspyx`. ANTs gets a template of its own: the mean of other
simulated scans of the tracer, each at its true pose.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCANS = 12


def run_ants(template: str, scans: list[str]) -> None:
    import ants

    fixed = ants.image_read(template)
    for moving in map(ants.image_read, scans):
        started = time.perf_counter()
        files = ants.registration(fixed, moving, "AffineFast")["fwdtransforms"]
        seconds, found = time.perf_counter() - started, ants.read_transform(files[0])
        print(
            json.dumps(
                [seconds, [found.apply_to_point(point) for point in ((1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0))]]
            )
        )


def compare(peer_python: str, folder: Path) -> None:
    import numpy as np
    from timing import median_seconds

    from pet_alzheimer.domain.tracers import FDG, FLORBETABEN
    from pet_alzheimer.io.nifti_writer import write_nifti
    from pet_alzheimer.io.scan import LPS_TO_RAS
    from pet_alzheimer.preprocessing.registered_scan import on_template
    from pet_alzheimer.preprocessing.registration import Registration, register
    from pet_alzheimer.preprocessing.registration_checks import mean_distance_mm
    from pet_alzheimer.preprocessing.working_copy import working_copy
    from pet_alzheimer.runtime.tensors import CPU
    from pet_alzheimer.simulate.subjects import simulate_subject
    from pet_alzheimer.space.atlas import MNI_GRID
    from pet_alzheimer.space.grid import affine

    for tracer in (FDG, FLORBETABEN):
        subjects, others = ([simulate_subject(tracer, seed, number) for number in range(SCANS)] for seed in (98, 99))
        placed = [
            on_template(working_copy(each.scan, CPU), Registration(each.template_to_scan, 1)).uptake for each in others
        ]
        files = [folder / f"{name}.nii" for name in ("template", *range(SCANS))]
        write_nifti(files[0], np.mean([each / each.mean() for each in placed], 0), MNI_GRID, "")
        for subject, file in zip(subjects, files[1:], strict=True):
            write_nifti(file, subject.scan.voxels, subject.scan.grid, "")
        lines = subprocess.run([peer_python, __file__, "--ants", *files], capture_output=True, check=True).stdout

        rows = []
        for subject, (seconds, points) in zip(subjects, map(json.loads, lines.splitlines()), strict=True):
            theirs = LPS_TO_RAS @ affine((np.array(points[:3]) - points[3]).T, np.array(points[3])) @ LPS_TO_RAS

            def ours(scan=subject.scan):
                return register(working_copy(scan, CPU)).template_to_scan

            errors = [mean_distance_mm(each, subject.template_to_scan) for each in (theirs, ours())]
            rows.append([seconds, median_seconds(ours, 1), *errors])
        (ants_s, ours_s, ants_mm, ours_mm), worst = np.median(rows, 0), np.max(rows, 0)
        print(
            f"{tracer.name}: ANTs {ants_s:.2f} s, off by {ants_mm:.1f} mm (worst {worst[2]:.1f}); "
            f"ours {ours_s:.3f} s ({ants_s / ours_s:.0f}x), off by {ours_mm:.1f} mm (worst {worst[3]:.1f})"
        )


if __name__ == "__main__":
    if sys.argv[1] == "--ants":
        run_ants(sys.argv[2], sys.argv[3:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(sys.argv[1], Path(scratch))

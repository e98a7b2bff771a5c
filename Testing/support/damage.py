"""Classifies damaged copies of every format under a memory cap: `python -m support.damage FOLDER SEED TURNS`."""

import faulthandler
import resource
import sys
from pathlib import Path

import numpy as np

from pet_alzheimer import Refusal, classify
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.preprocessing.static_scan import read_scan
from pet_alzheimer.sample import SAMPLE_SCAN

from .formats import FORMATS, written
from .scans import stored_as

CAP_BYTES = 4 * 10**9
_EXTREMES = (b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"\0\0\0\0", b"\0\0\xc0\x7f", b"9999", b"-1e9", b"nan ")


def damaged(content, random):
    content = bytearray(content)
    # Most harm is done in the header.
    places = random.integers(min(len(content), random.choice([400, 1400, len(content)])), size=random.integers(1, 5))
    kind = random.integers(5)
    for place in places:
        if kind == 0:
            return content[:place]
        if kind == 1:
            del content[place : place + random.integers(1, 9)]
        else:
            new = random.bytes(1) if kind < 4 else _EXTREMES[random.integers(len(_EXTREMES))]
            content[place : place + len(new)] = new
    return content


def main(folder, seed, turns):
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    sample = stored_as(read_scan(SAMPLE_SCAN), "LPS")
    scan = Scan(sample.voxels[::2, ::2, ::3].astype(np.float32), sample.voxel_to_ras @ np.diag([2, 2, 3, 1]))
    outcomes = {"result": 0, "refusal": 0}
    for number, form in enumerate(FORMATS):
        path = written(form, scan, folder / str(number))
        files = sorted(file for file in (path if path.is_dir() else path.parent).iterdir() if file.is_file())
        for turn in range(turns):
            random = np.random.default_rng([seed, number, turn])
            whole = (file := files[random.integers(len(files))]).read_bytes()
            file.write_bytes(damaged(whole, random))
            print(form, turn, file=sys.stderr, flush=True)
            faulthandler.dump_traceback_later(60, exit=True)
            try:
                assert np.isfinite(list(classify(path, axes="LPS", heatmap=False).probabilities.values())).all()
                outcomes["result"] += 1
            except Refusal as refusal:
                assert "ller^" not in str(refusal)
                outcomes["refusal"] += 1
            file.write_bytes(whole)
    print(*outcomes.values())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))

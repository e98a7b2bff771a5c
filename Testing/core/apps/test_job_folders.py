"""No scan of the panel's outlives its job in the temporary folder."""

import subprocess
import sys
import tempfile

import numpy as np

from pet_alzheimer.apps import worker
from pet_alzheimer.runtime.private_folders import PrivateFolder, remove_abandoned_folders
from support.outputs import ENVIRONMENT


def test_a_folder_whose_maker_died_is_removed_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    code = "import os; from pet_alzheimer.runtime.private_folders import PrivateFolder\n"
    code += "job = PrivateFolder(); (job.path / 'scan.npy').touch(); os._exit(0)"
    subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT | {"TMPDIR": str(tmp_path)}, check=True)
    in_use, unrelated = PrivateFolder(), tmp_path / "PETAlzheimer-checkout"
    unrelated.mkdir()
    for folder in (in_use.path, unrelated):
        (folder / "scan.npy").touch()
    assert len(list(tmp_path.iterdir())) == 3
    remove_abandoned_folders.cache_clear()
    remove_abandoned_folders()
    assert set(tmp_path.iterdir()) == {in_use.path, unrelated}
    in_use.remove()


def test_the_worker_removes_the_scan_before_it_works_on_it(tmp_path):
    np.save(tmp_path / "scan.npy", np.zeros((4, 4, 4)))
    job = {"id": 1, "kind": "classify", "folder": tmp_path, "files": [], "options": {}, "voxel_to_ras": np.eye(4)}
    replies = []
    worker.serve(job, replies.append)
    assert replies[-1]["event"] == "refused" and not list(tmp_path.iterdir())

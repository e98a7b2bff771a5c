import pytest

from pet_alzheimer.pipeline import single_scan
from pet_alzheimer.report import folder
from pet_alzheimer.runtime.digests import content_digest
from support.scans import save

_prepared, _strips = {}, []


@pytest.fixture
def project(tmp_path, monkeypatch, fdg):
    """The working folder, with `scans/a.nii`. To save time, a file is registered once and all pictures are the same."""
    prepare, strips_of = single_scan.prepare, folder.strips_of

    def prepare_once(source, stated, device):
        if not source.is_file():
            return prepare(source, stated, device)
        if (key := (content_digest([source]), stated)) not in _prepared:
            _prepared[key] = prepare(source, stated, device)
        return _prepared[key]

    def draw_once(report_data):
        _strips[:] = _strips or [strips_of(report_data)]
        return _strips[0]

    monkeypatch.setattr(single_scan, "prepare", prepare_once)
    monkeypatch.setattr(folder, "strips_of", draw_once)
    (tmp_path / "project/scans").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    save(fdg.scan, "scans/a.nii")
    return tmp_path / "project"


@pytest.fixture
def quantify(command, project):
    return lambda *arguments: command("quantify", *arguments, "--out", "out")

"""The manual's examples run, its options are the program's, and its links lead somewhere."""

import re

import pytest

from pet_alzheimer.apps.cli import build_parser
from support.layouts import write_adni_download
from support.manual import PAGES, blocks_in, calls_in, write_scans


@pytest.fixture(scope="module")
def users_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    write_scans(folder)
    write_adni_download(folder / "ADNI-download", (4, 4, 4), seed=4)
    return folder


@pytest.mark.parametrize("name", ["README.md", "commands.md", "training.md"])
def test_the_examples_run(command, users_folder, monkeypatch, name):
    monkeypatch.chdir(users_folder)
    (page,) = (each for each in PAGES if each.name == name)
    calls = calls_in(page, "pet-alzheimer")
    assert calls
    for arguments in calls:
        code, said = command(*arguments)
        assert code == 0, (arguments, said)
    for block in blocks_in(page, "python"):
        exec(block, {})


def test_the_manual_names_every_option_and_no_other(command):
    commands = re.findall(r"^    (\w+)", build_parser().format_help(), re.MULTILINE)
    offered = {option for name in commands for option in re.findall(r"--[a-z-]+", command("help", name)[1])}
    others = ("README", "architecture", "benchmarks", "methods", "models")
    reference = "".join(page.read_text(encoding="utf-8") for page in PAGES if page.stem not in others)
    of_other_programs = {"--no-splash", "--no-main-window", "--python-script", "--nthreads", "--long"}
    assert set(re.findall(r"--[a-z][a-z-]+", reference)) - of_other_programs == offered


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor

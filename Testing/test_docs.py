"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import pytest

PAGES = ("commands.md", "training.md")


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(repository, command, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(
        r"```(sh|python)\n(.*?)```", (repository / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )
    assert blocks
    for language, text in blocks:
        if language == "python":
            exec(text, {})
        else:
            for line in text.splitlines():
                code, said = command(*shlex.split(line)[1:])
                assert code == 0, (line, said)


def test_every_link_leads_to_a_file_and_a_heading(repository):
    for page in [repository / "README.md", *repository.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor

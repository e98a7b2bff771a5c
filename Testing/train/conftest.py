import pytest

from pet_alzheimer.apps.cli import main


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    main(["simulate", "--tracer", "fdg", "--subjects", "18", "--seed", "3", "--out", str(folder)])
    return folder / "cohort.csv"


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """Options that make a run take seconds. All runs share their cache."""
    return ["--tracer", "fdg", "--epochs", 1, "--no-heatmap", "--cache", tmp_path_factory.mktemp("cache")]


@pytest.fixture
def edited(cohort, tmp_path):
    """The arguments for a copy of the cohort's table, with its lines changed."""

    def write(edit):
        (tmp_path / "edited.csv").write_text("\n".join(edit(cohort.read_text().splitlines())))
        return tmp_path / "edited.csv", "--scans", cohort.parent

    return write

import os
from pathlib import Path

import pytest

import pet_alzheimer
from pet_alzheimer.apps.cli import main
from pet_alzheimer.sample import SAMPLE_SCAN
from support.scans import subject


@pytest.fixture(scope="session")
def check_data():
    if not (folder := os.environ.get("PET_ALZHEIMER_CHECK_DATA")):
        pytest.skip("PET_ALZHEIMER_CHECK_DATA does not name the folder of real scans")
    return Path(folder)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="500 hard scans, a batch of 1,000, and more damaged files")


@pytest.fixture(scope="session")
def long_run(request):
    return request.config.getoption("--long")


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def released(repository):
    """Files that release 0.1.0 wrote."""
    return repository / "Testing/released/0.1.0"


@pytest.fixture(scope="session")
def fdg():
    return subject("fdg", 0)


@pytest.fixture(scope="session")
def amyloid():
    return subject("florbetaben", 2)


@pytest.fixture(scope="session")
def sample_result():
    return pet_alzheimer.classify(SAMPLE_SCAN)


@pytest.fixture
def command(capsys):
    """Runs `pet-alzheimer`, and gives its exit code and all that it printed."""

    def run(*arguments):
        try:
            code = main([str(each) for each in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capsys.readouterr())

    return run

"""A pytest plugin that turns a skip into a failure, unless its reason is on a stated list."""

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--allowed-skips", type=Path, metavar="FILE", help="the only reasons to skip, one on a line")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _judged((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _judged((yield), collector.config)


def _judged(report, config):
    if report.skipped and (allowed := config.getoption("--allowed-skips")):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in allowed.read_text(encoding="utf-8").splitlines():
            report.outcome, report.longrepr = "failed", f"Skipped for a reason that {allowed} does not list: {reason}"
    return report

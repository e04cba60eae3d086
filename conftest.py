"""A test, a doctest or a page of the manual that needs an extra skips where it is not installed."""

import re
from importlib.util import find_spec

import pytest

# The message is matched as text, since it may come from another process.
ASKS_FOR_AN_EXTRA = re.compile(r"needs? the package (\w+)")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Turn a failure into a skip if it asks for a package that is indeed absent."""
    report = yield
    asked = report.failed and ASKS_FOR_AN_EXTRA.search(report.longreprtext)
    if asked and not find_spec(asked[1]):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1] or 0, f"needs {asked[1]}, an extra")
    return report

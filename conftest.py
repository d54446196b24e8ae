"""Settings for the whole test run, the solution notebooks included."""

import os
import sys
from pathlib import Path

import pytest

from grader.startup import skip_slow_import

skip_slow_import()
# Test workers already fill the cores; threads inside each would only fight over them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Stock nbgrader looks for its helpers on PATH, and the environment need not be activated.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail any test that is skipped.")


def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput"):
        from grader.course.build import build_kits
        from grader.exercises.folder import Course

        build_kits(Course.shipped())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and every worker has to arrive at the same test names."""
    return argname if isinstance(val, bytes) else None

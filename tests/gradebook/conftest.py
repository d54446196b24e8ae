from types import SimpleNamespace

import pytest

from tests.gradebook.homework import Homework, StandIn


@pytest.fixture
def hw(tmp_path, monkeypatch):
    launcher = SimpleNamespace(close=lambda: None)
    monkeypatch.setattr("grader.commands.grade.launcher_for", lambda isolation: launcher)
    monkeypatch.setattr("grader.scoring.submission.Grader", StandIn)
    return Homework(tmp_path)

"""Which of a student's attempts counts, and which files go with it."""

import gzip
from datetime import datetime

import pytest

from grader.files import zipped
from grader.intake.unpacking import unpack
from grader.lms import read_download
from tests.archives import tarred
from tests.lms import invented
from tests.lms.flow import run

NEW = b'{"cells": [{"source": "new"}], "nbformat": 4}'
FIRST, SECOND = invented.ON_TIME, datetime(2027, 3, 3, 9, 30)
NAMING = {
    "blackboard": "Lab_aquill_attempt_{:%Y-%m-%d-%H-%M-%S}_{}",
    "brightspace": "31001-64200 - Ada Quill - {:%b %d, %Y %I%M %p}/{}",
}


@pytest.fixture(params=NAMING)
def attempts(request, tmp_path):
    def attempts(first, second):
        files = {
            NAMING[request.param].format(time, name): raw
            for time, attempt in ((FIRST, first), (SECOND, second))
            for name, raw in attempt.items()
        }
        (handin,) = read_download(invented.zipped(tmp_path / "d.zip", files)).handins
        return handin, unpack(handin.files)

    return attempts


@pytest.mark.parametrize(
    ("name", "raw"),
    [("w.tar.gz", tarred({"a": NEW})), ("w.gz", gzip.compress(NEW)), ("w.txt", NEW), ("w", NEW)],
)
def test_a_later_notebook_counts_in_any_wrapping(attempts, name, raw):
    handin, contents = attempts({"a.ipynb": b"old"}, {name: raw})
    assert (list(contents.files.values()), handin.submitted) == ([NEW], SECOND)


@pytest.mark.parametrize(
    ("name", "raw"),
    [
        ("data.csv", b"1"),
        ("data.json", b"[1]"),
        ("data.zip", zipped({"data.csv": b"1"})),
        ("unused.py", b"x = 1"),
    ],
)
def test_a_later_file_joins_the_notebook_and_keeps_its_time(attempts, name, raw):
    handin, _ = attempts({"a.ipynb": NEW}, {name: raw})
    assert {file.name: file.read() for file in handin.files} == {"a.ipynb": NEW, name: raw}
    assert (handin.submitted, handin.undated) == (FIRST, False)
    assert "an earlier one was graded" in handin.notes[0] and name in handin.notes[1]


def test_each_module_comes_in_its_latest_version(attempts):
    first = {"old.ipynb": b"old", "helper.py": b"1", "data.csv": b"1"}
    _, contents = attempts(first, {"a.ipynb": NEW, "helper.py": b"2"})
    assert contents.files == {"a.ipynb": NEW, "helper.py": b"2", "data.csv": b"1"}


@pytest.mark.parametrize(
    ("name", "raw"),
    [("w.rar", b"Rar!\x1a\x07\0"), ("w.7z", b""), ("w.tgz", tarred({"a": NEW})[:40])],
)
def test_an_old_mark_never_stands_in_for_an_attempt_that_will_not_open(attempts, name, raw):
    handin, contents = attempts({"a.ipynb": NEW}, {name: raw})
    assert (contents.files, list(contents.refused)) == ({}, [name])
    assert "only the latest of 2 attempts counts" in handin.notes[0]


@pytest.mark.parametrize(("module", "is_new"), [(b"x = 1", False), (b"x = 2", True)])
def test_only_new_code_that_the_notebook_imports_puts_its_time_in_doubt(attempts, module, is_new):
    first = {"a.ipynb": NEW.replace(b"new", b"import math, helper"), "helper.py": b"x = 1"}
    handin, _ = attempts(first, {"helper.py": module})
    assert (handin.submitted, handin.undated) == (SECOND if is_new else FIRST, is_new)


@pytest.mark.parametrize("suffix", ["-1", "-12", "-0a1b2c3d-0000-4000-8000-0123456789ab"])
def test_canvas_repeats_are_also_kept_under_their_own_names(suffix, tmp_path):
    lms = invented.canvas({"Ada Quill": None})
    names = [f"a{suffix}.ipynb", f"helper{suffix}.py", "data.csv", f"data{suffix}.csv"]
    lms.files = {f"quillada_4101_{n}_{name}": b"%d" % n for n, name in enumerate(names, 1)}
    (handin,) = run(lms, tmp_path)[0].handins
    expected = {name: b"%d" % n for n, name in enumerate(names, 1)} | {"helper.py": b"2"}
    assert unpack(handin.files).files == expected


def test_a_file_that_blackboard_renamed_gets_its_own_name_back(tmp_path):
    receipt = "Name: Ada Quill (aquill)\n\tOriginal filename: helper.py\n\tFilename: Lab_3ab9.py\n"
    files = {"Lab_aquill_attempt_2027-03-01-21-14-05.txt": receipt, "Lab_3ab9.py": b"x = 1"}
    (handin,) = read_download(invented.zipped(tmp_path / "d.zip", files)).handins
    assert unpack(handin.files).files == {"helper.py": b"x = 1"}

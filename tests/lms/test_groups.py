"""A group's mark reaches every member's row."""

import pytest

from grader.lms import fill_sheet, read_download, read_roster
from tests.lms import invented
from tests.lms.flow import run

CLASS = dict.fromkeys(["Ada Quill", "Bo Marsh", "Cy Vega"])


def with_groups(lms, *groups):
    cells = ["Group", *[""] * (len(lms.rows) - 1 - len(groups)), *groups]
    lms.rows = [[*row[:2], cell, *row[2:]] for row, cell in zip(lms.rows, cells, strict=True)]
    return lms


@pytest.mark.parametrize(
    ("group", "downloaded"),
    [
        ("Team_1", "Team 1"),
        ("Newton's Crew", "Newtons Crew"),
        ("Lab 2: Heron", "Lab 2 Heron"),
        ('Q&A "B/C"', "QA BC"),
        ("Team_1-1", "Team 1-1"),
        ("🦉", "🦉"),
    ],
)
def test_moodle_changes_a_groups_name(group, downloaded, tmp_path):
    lms = with_groups(invented.moodle(CLASS), group, group, "Team_11")
    lms.files = {f"{downloaded}_77_assignsubmission_file/a.ipynb": b"19"}
    download, marks = run(lms, tmp_path)
    assert (marks, download.strays) == (["9.5", "9.5", ""], [])


def test_groups_that_differ_only_in_punctuation_are_not_guessed(tmp_path):
    lms = with_groups(invented.moodle(CLASS), "Team_1", "Team_1", "Team 1")
    lms.files = {"Team 1_77_assignsubmission_file/a.ipynb": b"19"}
    download, marks = run(lms, tmp_path)
    assert marks == [""] * 3
    assert "could be the group Team 1 or Team_1" in download.strays[0]
    assert run(lms, tmp_path, '[owners]\n77 = "Team_1"')[1] == ["9.5", "9.5", ""]


@pytest.mark.parametrize("name", ["team_1", "team_12_LATE", "lab2heron", "teamquill"])
def test_a_canvas_group_is_marked_in_full_once_the_sheet_names_it(name, tmp_path):
    lms = invented.canvas(CLASS)
    lms.files = {f"{name}_4101_9001_hw.ipynb": b"19", "vegacy_4103_9002_2027_hw.ipynb": b"4"}
    download, marks = run(lms, tmp_path)
    assert marks == ["9.5", "", "2"]
    (warning,) = download.strays
    assert "add a `Group` column" in warning
    assert [h.id for h in read_download(tmp_path / "submissions.zip").handins] == ["4101", "4103"]

    results, group = invented.pretend_to_grade(download), name.removesuffix("_LATE").title()
    assert warning in fill_sheet(read_roster(tmp_path / "gradebook.csv"), results).notes
    filled = fill_sheet(read_roster(with_groups(lms, group, group, "").write(tmp_path)[1]), results)
    assert lms.marks(filled.content) == ["9.5", "9.5", "2"]
    assert b"Group" not in filled.content


def test_the_roster_settles_a_canvas_group_that_ends_in_a_long_number(tmp_path):
    lms = invented.canvas(CLASS)
    lms.files = {"class_2027_4102_9001_hw.ipynb": b"19"}
    assert run(lms, tmp_path)[1] == ["", "9.5", ""]

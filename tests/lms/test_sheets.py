"""Sheets as people save them, and the choice of column."""

import io
from dataclasses import replace

import openpyxl
import pytest

from grader.errors import UserError
from grader.lms import choose_column, fill_sheet, read_download, read_roster
from tests.lms import invented
from tests.lms.flow import run
from tests.lms.invented import SYSTEMS, pretend_to_grade

CLASS = {"Ada Quill": b"19", "Zoë Núñez": b"13", "Cy Vega": None}
MARKS = ["9.5", "6.5", ""]
every_system = pytest.mark.parametrize("make", SYSTEMS.values())


def fill(lms, sheet, column=None):
    roster = read_roster(sheet)
    archive = invented.zipped(sheet.with_name("download.zip"), lms.files)
    return fill_sheet(roster, pretend_to_grade(read_download(archive, roster)), column)


@every_system
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_separators_and_encodings(make, delimiter, encoding, tmp_path):
    lms = replace(make(CLASS), delimiter=delimiter, encoding=encoding)
    download, marks = run(lms, tmp_path)
    assert marks == MARKS
    assert any("Núñez" in handin.name for handin in download.handins)


@every_system
def test_decimal_commas(make, tmp_path):
    lms = replace(make(CLASS), delimiter=";")
    lms.rows = [[c.replace(".", ",") if c[:1].isdigit() else c for c in row] for row in lms.rows]
    assert run(lms, tmp_path)[1] == ["9,5", "6,5", ""]


@every_system
def test_title_empty_rows_capitals_and_spaces(make, tmp_path):
    lms = make(CLASS)
    lms.column = f"{lms.column.upper()} "
    header, *body = [[f"{cell} " if cell else "" for cell in row] for row in lms.rows]
    lms.rows = [["STAT 210, spring; marks"], [], [cell.upper() for cell in header], [""] * 4, *body]
    filled = fill(lms, lms.write(tmp_path)[1])
    assert lms.marks(filled.content) == MARKS
    assert "Delete the rows above the headings before uploading." in filled.notes


@every_system
def test_workbooks(make, tmp_path):
    lms = make(CLASS)
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Marks")
    for row in lms.rows:
        sheet.append([int(cell) if cell.isdecimal() else cell or None for cell in row])
    book.save(tmp_path / "marks.xlsx")
    filled = fill(lms, tmp_path / "marks.xlsx")
    at = lms.rows[0].index(lms.column) + 1
    sheet.cell(len(lms.rows) - 2, at, 9.5)
    sheet.cell(len(lms.rows) - 1, at, 6.5)
    if make is invented.canvas:
        sheet.delete_cols(at + 1)
        sheet.delete_cols(at - 1)
    assert filled.suffix == ".xlsx"
    saved = openpyxl.load_workbook(io.BytesIO(filled.content))["Marks"]
    assert list(saved.values) == list(sheet.values)


@every_system
def test_a_total_row_is_no_student(make, tmp_path):
    lms = make(CLASS)
    lms.rows.append(["Total", "", "", "13.5"])
    assert len(read_roster(lms.write(tmp_path)[1]).students) == len(CLASS)


def test_full_width_signs_and_ids_saved_as_decimals(tmp_path):
    lms = invented.canvas({"Ada Quill": b"19"})
    lms.column = lms.rows[0][6] = "Likelihood （７３００１）"
    lms.rows[-1][1] = "4101.0"
    assert run(lms, tmp_path)[1] == ["9.5"]


def test_brightspace_maximum_that_cannot_be_read_is_refused(tmp_path):
    lms = invented.brightspace(CLASS)
    lms.rows[0][5] = "Likelihood Points Grade <Numeric Out of ten>"
    with pytest.raises(UserError, match="not marked out of"):
        run(lms, tmp_path)


def test_a_workbook_shows_leading_zeros_by_format(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "id", 42
    book.active["A2"].number_format = "00000"
    book.save(tmp_path / "class.xlsx")
    assert read_roster(tmp_path / "class.xlsx").students[0].ids == ("00042",)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("id\n007\n8", "id,03_likelihood\n007,19\n8,"),
        ("id;name\r7;Quill, Ada\r", "id;name;03_likelihood\r7;Quill, Ada;19\r"),
        (
            'note, id, Likelihood, name\r\n"a ""b"",\nc", 007, 3, "Quill, Ada"\n',
            'note, id, Likelihood, name\r\n"a ""b"",\nc", 007,19, "Quill, Ada"\n',
        ),
    ],
)
def test_a_class_list_keeps_every_other_byte(before, after, tmp_path):
    (tmp_path / "class.csv").write_bytes(before.encode())
    lms = invented.Invented({"007.ipynb": b"19"}, [], "", [])
    assert fill(lms, tmp_path / "class.csv").content == after.encode()


def test_canvas_with_split_names_and_no_points_row(tmp_path):
    lms = invented.canvas({"Ada Quill": b"19"})
    lms.rows = [
        ["LastName", "FirstName", "ID", "Section", lms.column],
        ["Quill", "Ada", "4101", "A", "3.00"],
    ]
    filled = fill(lms, lms.write(tmp_path)[1])
    assert lms.marks(filled.content) == ["19"]
    assert filled.notes == [
        "The sheet gives no maximum, so marks are out of the lesson's 20.",
        "Replaced an earlier mark: Ada Quill (4101) had 3.00.",
    ]


@pytest.mark.parametrize(
    ("identity", "other"),
    [
        (["SIS User ID", "SIS Login ID", "Integration ID", "Section"], ["Notes", "Quiz (1)"]),
        (["Sección"], ["Quiz (1)"]),
    ],
)
def test_a_canvas_upload_cannot_touch_other_assignments(identity, other, tmp_path):
    lms = invented.canvas({"Ada Quill": b"19"})
    kept = ["Student", "ID", *identity]
    student = ["Quill, Ada", "4101", *["x"] * len(identity)]
    lms.rows = [
        [*kept, *other, lms.column, "Exam (2)"],
        [*student, *["a,\nb"] * len(other), "", "3"],
    ]
    filled = fill(lms, lms.write(tmp_path)[1])
    lms.rows = [[*kept, lms.column], [*student, "19"]]
    assert filled.content == lms.sheet()


@pytest.mark.parametrize("kind", ["Total Pts: 10", "Total Pts: up to 10 Score", "Punkte: 10,0"])
def test_blackboard_headings(kind, tmp_path):
    lms = invented.blackboard(CLASS)
    lms.column = lms.rows[0][-1] = f"Likelihood [{kind}] |990123"
    assert [mark.replace(",", ".") for mark in run(lms, tmp_path)[1]] == MARKS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"name,mark\nAda,3\n", "no row of headings with a student id"),
        (b"id,name\n", "lists no students"),
        (b"id,name\n1,Ada\n1,Bo\n", "Row 3 of class.csv repeats the id 1 of row 2"),
        (b"id,name\n,Ada\n", "Row 2 .* no id"),
        (b"name,id\nQuill, Ada,1\n", "Row 2 .* more cells"),
        (b'id,name\n1,"Ada\n2,Bo\n', "Row 2 .* never closes"),
        (b"Student,ID,Lab (1)\nAda,4.1E+03,\n", "where Canvas's ID should be"),
        (b"\xd0\xcf\x11\xe0\xa1", "old or locked Excel file"),
        (b"PK\3\4 broken", "not a readable .xlsx"),
        (bytes(range(256)), "not text|no row of headings"),
    ],
)
def test_a_bad_sheet_names_its_fault(content, cause, tmp_path):
    (tmp_path / "class.csv").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_roster(tmp_path / "class.csv")


def choose(tmp_path, titles, column=None, maximum="10"):
    headings = [f"{title} ({number})" for number, title in enumerate(titles, 73001)]
    rows = [
        ["Student", "ID", *headings],
        ["Points Possible", "", *[maximum] * len(titles)],
        ["Quill, Ada", "4101"],
    ]
    _, sheet = invented.Invented({}, rows, "", []).write(tmp_path)
    return choose_column(read_roster(sheet), "03_likelihood", "3. The log loss", column).heading


@pytest.mark.parametrize("title", ["03_likelihood", "Lab 3: Likelihood", "LOG LOSS", "Lesson 03"])
def test_the_column_is_chosen_by_the_lessons_name(title, tmp_path):
    assert choose(tmp_path, ["Likelihood quiz", "Lesson 13", title]) == f"{title} (73003)"


@pytest.mark.parametrize(
    "titles", [["Quiz 3"], ["Homework 3", "Likelihood 2"], ["Likelihood", "Lesson 3"]]
)
def test_an_unclear_column_lists_the_candidates(titles, tmp_path):
    with pytest.raises(UserError, match="--column") as error:
        choose(tmp_path, titles)
    assert all(title in str(error.value) for title in titles)


def test_a_column_can_be_named(tmp_path):
    assert choose(tmp_path, ["Likelihood", "Quiz 3"], "quiz 3") == "Quiz 3 (73002)"
    assert choose(tmp_path, ["Lab", "Lab"], "Lab (73002)") == "Lab (73002)"
    with pytest.raises(UserError, match='no column for "ID"'):
        choose(tmp_path, ["Likelihood"], "ID")


@pytest.mark.parametrize(
    ("maximum", "cause"),
    [("0.00", "worth 0 points"), ("Pass, Fail", "not marked out of"), ("1,250", "two ways")],
)
def test_a_column_without_a_clear_maximum_is_refused(maximum, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        choose(tmp_path, ["Likelihood"], maximum=maximum)

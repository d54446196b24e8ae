"""The odd forms of each system's download."""

import unicodedata
from datetime import datetime

import pytest

from grader.errors import Unreadable, UserError
from grader.lms import fill_sheet, read_download, read_roster
from grader.lms.times import read_time
from tests.lms import invented
from tests.lms.flow import run
from tests.lms.invented import pretend_to_grade, zipped

PAIR = {"Ada Quill": b"19", "Bo Marsh": b"4"}
NAMESAKES = [("Sam Nib", b"20"), ("Sam Nib", b"2"), ("Ada Quill", b"19")]


@pytest.fixture
def read(tmp_path):
    return lambda files: read_download(zipped(tmp_path / "download.zip", files), None)


@pytest.mark.parametrize(
    ("entry", "student", "file", "late"),
    [
        ("marshbo_LATE_4102_880012_logreg.ipynb", "4102", "logreg.ipynb", True),
        ("marshbo_late_4102_880012_logreg.ipynb", "4102", "logreg.ipynb", True),
        ("vegacy_4103_880013_Copy of a (2)-1.ipynb", "4103", "Copy of a (2)-1.ipynb", False),
        ("vegacy_4103_880013_3_late_4_5_x.ipynb", "4103", "3_late_4_5_x.ipynb", False),
        ("núñez_zoë2_4105_880016_a.ipynb", "4105", "a.ipynb", False),
        ("anon_k3Tq9_880014_logreg.ipynb", "anon_k3Tq9", "logreg.ipynb", False),
        ("LATE_anon_Zp04b_880015_logreg.ipynb", "anon_Zp04b", "logreg.ipynb", True),
        ("okordee_4104_text.html", "4104", "text.html", False),
        ("okordee_LATE_4104_link.html", "4104", "link.html", True),
    ],
)
def test_canvas_names(read, entry, student, file, late):
    (handin,) = read({entry: b""}).handins
    assert (handin.id, handin.files[0].name, handin.late) == (student, file, late)


def test_canvas_name_with_a_number_in_it_is_settled_by_the_roster(tmp_path):
    assert run(invented.canvas({"12 Heron_": b"19"}), tmp_path)[1] == ["9.5"]


def test_canvas_id_is_not_taken_for_someone_elses_student_number(tmp_path):
    lms = invented.canvas({"Ada Quill": None})
    lms.rows[-1][2] = "4199"
    lms.files = {"vegacy_4199_880013_a.ipynb": b"20"}
    assert run(lms, tmp_path)[1] == [""]


def test_dated_file_names_are_not_taken_for_canvas(read):
    download = read({f"{who}_20270301_1200_work.ipynb": b"" for who in ("aquill", "bmarsh")})
    assert (download.system, len(download.handins)) == (None, 2)


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle_versions(joint, tmp_path):
    download, marks = run(invented.moodle(PAIR, joint=joint), tmp_path)
    assert marks == ["9.5", "2"]
    assert download.handins[0].files[0].name == invented.FILE


@pytest.mark.parametrize("prefix", ["Participant", "Team Heron-Ada Quill", "Ada Quill_aquill"])
def test_moodle_prefixes(prefix, tmp_path):
    lms = invented.moodle(PAIR)
    lms.files = {f"{prefix}_550101_assignsubmission_file/week 3/a.ipynb": b"19"}
    assert run(lms, tmp_path)[1] == ["9.5", ""]


@pytest.mark.parametrize(("has_groups", "marks"), [(True, ["9.5", "9.5", "2"]), (False, [""] * 3)])
def test_moodle_group_number_is_not_a_participant_number(has_groups, marks, tmp_path):
    lms = invented.moodle({**PAIR, "Cy Vega": b""})
    if has_groups:
        groups = ["Group", "Team Heron", "Team Heron", "Default group"]
        lms.rows = [[*row, group] for row, group in zip(lms.rows, groups, strict=True)]
    lms.files = {
        "Team Heron_550103_assignsubmission_file/a.ipynb": b"19",
        "Default group_assignsubmission_file/a.ipynb": b"4",
    }
    download, found = run(lms, tmp_path)
    assert found == marks
    assert len({h.id for h in download.handins}) == len(download.handins)


def test_moodle_number_under_another_name_waits_for_the_instructor(tmp_path):
    lms = invented.moodle(PAIR)
    lms.rows[1][1] = "Ida Blotter"
    download, marks = run(lms, tmp_path)
    assert marks == ["", "2"]
    assert "has the id of Ida Blotter" in download.strays[0]
    assert run(lms, tmp_path, "[owners]\n550101 = 550101")[1] == ["9.5", "2"]


def test_moodle_worksheet_of_another_assignment_takes_no_marks(tmp_path):
    lms = invented.moodle(PAIR)
    lms.files = {name.replace("_5501", "_6601"): content for name, content in lms.files.items()}
    download, marks = run(lms, tmp_path)
    assert marks == ["", ""]
    assert "this assignment's worksheet" in download.strays[0]


def test_moodle_in_german_with_hidden_names(tmp_path):
    modified = ["Zuletzt geändert (Abgabe)", "Zuletzt geändert (Bewertung)"]
    rows = [
        ["ID", "Vollständiger Name", "Bewertung", "Bestwertung", *modified],
        ["Teilnehmer/in7", "Ada Quill", "", "10,00", "Dienstag, 2. März 2027, 21:14", "-"],
    ]
    files = {"Teilnehmerin_7_assignsubmission_file/a.ipynb": b"19"}
    download, marks = run(invented.Invented(files, rows, "Bewertung", ["7"]), tmp_path)
    assert marks == ["9,5"]
    assert download.handins[0].submitted == datetime(2027, 3, 2, 21, 14)


def test_blackboard_latest_attempt_with_a_notebook_counts(tmp_path):
    lms = invented.blackboard(PAIR)
    lms.files |= {
        "Likelihood_aquill_attempt_2027-03-01-22-00-00_b.ipynb": b"10",
        "Likelihood_aquill_attempt_2027-02-28-23-00-00_z.ipynb": b"1",
        "Likelihood_bmarsh_attempt_2027-03-05-22-00-00_sorry.txt": b"20",
    }
    download, marks = run(lms, tmp_path)
    assert marks == ["5", "2"]
    ada, bo = download.handins
    assert ada.notes == ("the latest of 3 attempts was graded",)
    assert bo.submitted == invented.ON_TIME


def test_blackboard_receipt_names_the_owner_of_a_mangled_file(read):
    receipt = "Naam: Ada Quill (a_quill)\r\n\r\nBestanden:\r\n\tBestandsnaam: Lab_3ab9.ipynb\r\n"
    files = {"Lab_3_a_quill_attempt_2027-03-01-21-14-05.txt": receipt, "Lab_3ab9.ipynb": b"19"}
    download = read(files)
    (handin,) = download.handins
    assert (handin.id, handin.name, handin.files[0].read()) == ("a_quill", "Ada Quill", b"19")
    assert download.strays == []


def test_blackboard_receipt_alone_is_no_work(read):
    (handin,) = read({"Lab_aquill_attempt_2027-03-01-21-14-05.txt": "Name: A Q (aquill)"}).handins
    assert (handin.files, handin.notes) == ((), ("the submission had no file attached",))


def test_blackboard_underscores_without_receipts_are_settled_by_the_roster(tmp_path):
    lms = invented.blackboard(PAIR)
    lms.rows[1][2], lms.rows[2][2] = "s_quill", "S_Marsh"
    lms.files = {
        "Lab_3_s_quill_attempt_2027-03-01-21-14-05_a.ipynb": b"19",
        "Lab_3_s_marsh_attempt_2027-03-01-21-14-05_a.ipynb": b"4",
    }
    assert run(lms, tmp_path)[1] == ["9.5", "2"]


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace_latest_attempt_counts(joint, tmp_path):
    lms = invented.brightspace(PAIR, joint=joint)
    lms.files[f"31001-64200 - Ada Quill - Mar 1, 2027 1005 PM{joint}mine - 2027.ipynb"] = b"10"
    download, marks = run(lms, tmp_path)
    assert marks == ["5", "2"]
    assert download.handins[0].files[0].name == "mine - 2027.ipynb"


@pytest.mark.parametrize("joint", ["/", " - "])
@pytest.mark.parametrize("gap", [" - ", "- "])
@pytest.mark.parametrize("prefix", ["", "0000001 ", "0000001 - ", "aquillink "])
@pytest.mark.parametrize("in_sheet", ["#0000001", "1"])
def test_brightspace_forms_of_a_name(joint, gap, prefix, in_sheet, tmp_path):
    lms = invented.brightspace({"Ada Quill-Ink": None, "Bo Marsh": b"4"})
    lms.rows[1][0] = in_sheet
    lms.files[f"31007-55012 - {prefix}Ada Quill-Ink{gap}Mar 1, 2027 926 PM{joint}a- b.ipynb"] = (
        b"19"
    )
    download, marks = run(lms, tmp_path)
    assert marks == ["9.5", "2"]
    ada = download.handins[1]
    assert (ada.submitted, ada.files[0].name) == (datetime(2027, 3, 1, 21, 26), "a- b.ipynb")


def test_brightspace_attempts_that_cannot_be_ordered_are_not_guessed(read):
    files = {f"31001-64200 - Ada Quill - {day} 3月 2027 914/a.ipynb": b"1" for day in (9, 10)}
    with pytest.raises(Unreadable, match="several attempts"):
        read(files).handins[0].files[0].read()


@pytest.mark.parametrize("second", [b"2", None])
def test_brightspace_namesakes_are_not_guessed(second, tmp_path):
    lms = invented.brightspace([("Sam Nib", b"20"), ("Sam Nib", second), ("Ada Quill", b"19")])
    download, marks = run(lms, tmp_path)
    assert marks == ["", "", "9.5"]
    assert "Sam Nib (snib) or Sam Nib (snib2)" in download.strays[0]
    assert download.handins[0].files


def test_brightspace_two_namesakes_for_one_row_are_not_guessed(tmp_path):
    lms = invented.brightspace(NAMESAKES)
    del lms.rows[2], lms.ids[1]
    assert run(lms, tmp_path)[1] == ["", "9.5"]
    assert run(lms, tmp_path, '[owners]\n"d2l-31002" = "snib"')[1] == ["1", "9.5"]


def test_owners_settles_namesakes_without_grading_again(tmp_path):
    lms = invented.brightspace(NAMESAKES)
    archive, sheet = lms.write(tmp_path)
    results = pretend_to_grade(read_download(archive, read_roster(sheet)))
    course = tmp_path / "course.toml"
    course.write_text('[owners]\n"d2l-31001" = "snib2"\n"d2l-31002" = "0000001"')
    filled = fill_sheet(read_roster(sheet, course), results, None)
    assert lms.marks(filled.content) == ["1", "10", "9.5"]


def test_owners_naming_nobody_says_so(tmp_path):
    download, marks = run(invented.brightspace(PAIR), tmp_path, '[owners]\nd2l-31001 = "typo"')
    assert marks == ["", "2"]
    assert "to typo, who is not in the roster" in download.strays[0]


@pytest.mark.parametrize("sheet_has_names", [True, False])
def test_brightspace_usernames_tell_namesakes_apart(sheet_has_names, tmp_path):
    lms = invented.brightspace(NAMESAKES, usernames=True)
    if not sheet_has_names:
        lms.rows = [row[:2] + row[4:] for row in lms.rows]
    assert run(lms, tmp_path)[1] == ["10", "1", "9.5"]


def test_names_in_a_zip_made_on_a_mac(tmp_path):
    lms = invented.brightspace({"Zoë Núñez": b"19"})
    lms.files = {
        unicodedata.normalize("NFD", name).encode().decode("cp437"): content
        for name, content in lms.files.items()
    }
    assert run(lms, tmp_path)[1] == ["9.5"]


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Mar 2, 2027 120 AM", "03-02 01:20"),
        ("Mar 2, 2027 1205 AM", "03-02 00:05"),
        ("Mar 2, 2027 12:05\u202fPM", "03-02 12:05"),
        ("Sept 2, 2027 105 p.m.", "09-02 13:05"),
        ("Monday, March 1, 2027, 9:14 PM", "03-01 21:14"),
        ("mardi 2 février 2027, 21:14", "02-02 21:14"),
        ("martes, 6 de abril de 2027, 09:14", "04-06 09:14"),
        ("2027-03-01 21:14:05", "03-01 21:14"),
        ("1/3/2027 21:14", None),
        ("31 February 2027, 21:14", None),
        ("-", None),
    ],
)
def test_times(text, time):
    assert read_time(text) == (time and datetime.fromisoformat(f"2027-{time}"))


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["aquill.ipynb", "bmarsh/a.ipynb"], ["aquill", "bmarsh"]),
        (["week 3/aquill.ipynb", "week 3/bmarsh.ipynb"], ["aquill", "bmarsh"]),
        (["aquill/work.ipynb", "aquill/data.csv"], ["aquill"]),
        (["aquill/03_likelihood.ipynb", "aquill/Copy of 03_likelihood.ipynb"], ["aquill"]),
        (["aquill.ipynb", "bmarsh.ipynb", "cy_1_2_3.ipynb"], ["aquill", "bmarsh", "cy_1_2_3"]),
    ],
)
def test_folders_of_students(read, names, students):
    download = read(dict.fromkeys(names, b""))
    assert ([h.id for h in download.handins], download.system) == (students, None)


def test_plain_files_reach_an_lms_sheet_by_any_id_or_by_name(tmp_path):
    lms = invented.canvas(dict.fromkeys(["Ada Quill", "Bo Marsh", "Cy Vega", "Dee Nib"]))
    lms.files = {"AQuill.ipynb": b"2", "0000002.ipynb": b"4", "Cy Vega/a.ipynb": b"6"}
    lms.files |= {"dnib.ipynb": b"8", "4104.ipynb": b"10"}
    assert run(lms, tmp_path)[1] == ["1", "2", "3", ""]


def test_a_download_that_cannot_be_read(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "page.zip").write_text("<html>")
    causes = {"absent": "does not exist", "empty": "no files", "page.zip": "not a readable zip"}
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            read_download(tmp_path / name, None)

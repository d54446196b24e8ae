import io
import subprocess
import sys
import zipfile
from datetime import datetime

import pytest

from grader.errors import UserError
from grader.lms import feedback_zip, fill_sheet, read_download, read_roster
from tests.lms import invented
from tests.lms.flow import run
from tests.lms.invented import SYSTEMS, pretend_to_grade, zipped

CLASS = {
    "Ada Quill": b"19",
    "Zoë O'Núñez-Ink": b"13.333",
    "Bo van Marsh": b"0",
    "墨 水": b"20",
    "Cy Vega": None,
    "Dee Blotter": b"unreadable",
    "Eli Foolscap": b"needs_marking",
    "Fen Nib": b"grader_fault",
}
MARKS = ["9.5", "6.67", "0", "10", "", "", "", ""]
every_system = pytest.mark.parametrize("make", SYSTEMS.values())


@every_system
def test_a_download_becomes_a_filled_sheet(make, tmp_path):
    download, marks = run(make(CLASS), tmp_path)
    assert marks == MARKS
    assert download.system == make.__name__
    assert download.strays == []
    assert sorted(h.id for h in download.handins) == sorted(make(CLASS).ids)
    assert {file.name for h in download.handins for file in h.files} == {invented.FILE}


@every_system
def test_work_graded_without_a_roster_keeps_its_ids_and_fills_the_same_sheet(make, tmp_path):
    lms = make(CLASS)
    archive, sheet = lms.write(tmp_path)
    download = read_download(archive, None)
    assert {h.id for h in download.handins} == set(lms.ids) - {lms.ids[4]}
    filled = fill_sheet(read_roster(sheet), pretend_to_grade(download), None)
    assert lms.marks(filled.content) == MARKS


@every_system
def test_only_the_marks_change(make, tmp_path):
    lms = make({"Ada Quill": b"19", "Bo Marsh": b"4", "Cy Vega": None})
    at = lms.rows[0].index(lms.column)
    lms.rows[-2][at], lms.rows[-1][at] = "EX", "07.0"
    archive, sheet = lms.write(tmp_path)
    roster = read_roster(sheet)
    filled = fill_sheet(roster, pretend_to_grade(read_download(archive, roster)), None)
    lms.rows[-3][at] = "9.5"
    if make is invented.canvas:
        lms.rows = [[*row[:5], row[at]] for row in lms.rows]
    assert (filled.content, filled.suffix, filled.column) == (lms.sheet(), lms.suffix, lms.column)
    assert any("excused" in note and "Marsh" in note for note in filled.notes)


@every_system
@pytest.mark.parametrize("wrapper", ["", "Downloads/"])
def test_an_unpacked_download_reads_like_the_zip(make, wrapper, tmp_path):
    lms = make(CLASS)
    for name, content in lms.files.items():
        path = tmp_path / "unpacked" / (wrapper + name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    unpacked = read_download(tmp_path / "unpacked", None)
    assert pretend_to_grade(unpacked) == pretend_to_grade(read_download(lms.write(tmp_path)[0]))


@every_system
def test_work_from_outside_the_roster_is_graded_but_not_uploaded(make, tmp_path):
    lms = make({"Ada Quill": b"19", "Bo Marsh": None, "Cy Vega": b"4"})
    lms.rows.pop()
    outsider = lms.ids.pop()
    lms.files["notes.txt"] = b"to self"
    download, marks = run(lms, tmp_path)
    assert marks == ["9.5", ""]
    assert next(h for h in download.handins if h.id == outsider).files
    assert len(download.strays) == 2
    assert outsider in download.strays[0] and "notes.txt" in download.strays[1]


@pytest.mark.parametrize("make", [invented.canvas, invented.moodle, invented.blackboard])
def test_namesakes_are_told_apart_by_id(make, tmp_path):
    lms = make([("Sam Nib", b"20"), ("Sam Nib", None), ("Sam Nib", b"2")])
    assert run(lms, tmp_path)[1] == ["10", "", "1"]


@pytest.mark.parametrize("make", [invented.canvas, invented.moodle, invented.blackboard])
def test_an_outsider_does_not_take_a_namesakes_row(make, tmp_path):
    lms = make([("Sam Nib", None), ("Sam Nib", b"2")])
    lms.rows.pop()
    lms.ids.pop()
    assert run(lms, tmp_path)[1] == [""]


@every_system
def test_a_plain_class_list_is_matched_by_name_when_its_ids_are_its_own(make, tmp_path):
    lms = make({"Ada Quill": b"19", "Zoë Núñez": b"4", "Cy Vega": None})
    lms.rows = [["id", "name"], ["01", "Quill, Ada"], ["02", "Zoe Nunez"], ["03", "Cy Vega"]]
    lms.column = "03_likelihood"
    assert run(lms, tmp_path)[1] == ["19", "4", ""]


@pytest.mark.parametrize("make", [invented.moodle, invented.blackboard, invented.brightspace])
def test_the_submission_time_decides_the_penalty(make, tmp_path):
    times = {"Bo Marsh": datetime(2027, 3, 2, 1, 20), "Cy Vega": datetime(2027, 3, 3, 13, 5)}
    lms = make({"Ada Quill": b"20", "Bo Marsh": b"20", "Cy Vega": b"20"}, submitted=times)
    course = 'timezone = "Asia/Tokyo"\n[lessons.03]\ndue = "2027-03-01"\npercent_per_day = 10'
    download, marks = run(lms, tmp_path, course)
    assert marks == ["10", "9", "8"]
    assert {h.submitted for h in download.handins} == {invented.ON_TIME, *times.values()}


@pytest.mark.parametrize(
    ("system", "name"),
    [
        ("canvas", "quillada_4101_880001_03_likelihood.html"),
        ("moodle", "Ada Quill_550101_assignsubmission_file_/feedback.html"),
        ("brightspace", "31001-64200 - Ada Quill - Mar 1, 2027 914 PM/feedback.html"),
        ("blackboard", None),
    ],
)
def test_feedback_is_named_for_the_bulk_upload(system, name, tmp_path):
    download, _ = run(SYSTEMS[system]({"Ada Quill": b"19", "Cy Vega": None}), tmp_path)
    pages = {h.id: tmp_path / f"{h.id}.html" for h in download.handins}
    for handin in download.handins:
        pages[handin.id].write_text(handin.name)
    content = feedback_zip(download.system, pages, download.origins)
    if name is None:
        assert content is None
    else:
        archive = zipfile.ZipFile(io.BytesIO(content))
        assert archive.namelist() == [name]
        assert b"Quill" in archive.read(name)


def test_another_systems_sheet_is_refused(tmp_path):
    _, sheet = invented.moodle(CLASS).write(tmp_path)
    archive = zipped(tmp_path / "canvas.zip", invented.canvas(CLASS).files)
    with pytest.raises(UserError, match=r"from Canvas, but gradebook\.csv is a Moodle sheet"):
        read_download(archive, read_roster(sheet))


def test_importing_loads_no_heavy_library():
    code = "import sys, grader.lms, grader.reports; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openpyxl", "nbgrader", "matplotlib", "numpy", "jinja2"} & set(loaded)

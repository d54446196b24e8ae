"""The steps of `logitlab grade` that concern the LMS, with grading pretended."""

from grader.lms import apply_late_policy, fill_sheet, read_download, read_roster
from tests.lms.invented import pretend_to_grade


def run(invented, folder, course=""):
    """The download as read, and the mark in each student's row of the filled sheet."""
    archive, sheet = invented.write(folder)
    course_toml = folder / "course.toml"
    course_toml.write_text(course, "utf-8")
    roster = read_roster(sheet, course_toml)
    download = read_download(archive, roster)
    results = apply_late_policy(course_toml, pretend_to_grade(download))
    return download, invented.marks(fill_sheet(roster, results, None).content)

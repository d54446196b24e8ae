"""From an LMS's download to its grade sheet: Canvas, Moodle, Blackboard and Brightspace."""

from grader.lms.columns import choose_column
from grader.lms.course_file import COURSE_TOML
from grader.lms.download import Download, read_download, with_roster
from grader.lms.feedback import feedback_zip
from grader.lms.fill import FilledSheet, fill_sheet
from grader.lms.late import apply_late_policy
from grader.lms.model import Roster
from grader.lms.roster import read_roster

__all__ = [
    "COURSE_TOML",
    "Download",
    "FilledSheet",
    "Roster",
    "apply_late_policy",
    "choose_column",
    "feedback_zip",
    "fill_sheet",
    "read_download",
    "read_roster",
    "with_roster",
]

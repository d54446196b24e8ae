"""What grading leaves for people to read: feedback, the class report, and the marks as data."""

from grader.reports.feedback import feedback_page
from grader.reports.write import write_reports

__all__ = ["feedback_page", "write_reports"]

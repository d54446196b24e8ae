"""What grading leaves for people to read: feedback, the class report, and the marks as data."""

from grader.reports.feedback import feedback_page
from grader.reports.write import require_nothing_to_lose, write_reports

__all__ = ["feedback_page", "require_nothing_to_lose", "write_reports"]

"""Makes `nbgrader autograde` and the formgrader grade exactly as `logitlab grade` does.

Classes are named as strings on purpose. nbgrader only logs an import error in this file, and
would then run student code with no sandbox; a name that cannot be loaded stops it.
"""

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "logitlab"
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "notebooks"

c.GenerateAssignment.exporter_class = "grader.grading.hooks.Guard"
c.GenerateAssignment.preprocessors = [
    "nbgrader.preprocessors.LockCells",
    "grader.grading.release.ClearAnswers",
    "nbgrader.preprocessors.ClearOutput",
    "nbgrader.preprocessors.CheckCellMetadata",
    "nbgrader.preprocessors.ComputeChecksums",
    "nbgrader.preprocessors.SaveCells",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbgrader.preprocessors.ComputeChecksums",
]

c.Autograde.pre_convert_hook = "grader.grading.hooks.expect_lesson"
c.Autograde.exporter_class = "grader.grading.hooks.Reader"
c.Autograde.sanitize_preprocessors = ["grader.grading.hooks.Grade"]
c.Autograde.autograde_preprocessors = []

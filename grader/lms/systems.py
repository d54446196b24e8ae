"""The systems by name. Canvas is last, because its file names are the least distinctive."""

from grader.lms import blackboard, brightspace, canvas, moodle

SYSTEMS = {
    system.name: system
    for system in (moodle.SYSTEM, blackboard.SYSTEM, brightspace.SYSTEM, canvas.SYSTEM)
}

"""What a course's `nbgrader_config.py` names. These dotted names must never change."""

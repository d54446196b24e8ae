"""Bring a course folder to the installed release, and keep the instructor's edits."""

"""Make a course folder, release its lessons and pack handouts."""

"""Assemble a homework from the exercises of a course's lessons."""

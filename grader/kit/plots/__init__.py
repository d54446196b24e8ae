"""The lessons' figures: one module a lesson, on top of `canvas`."""

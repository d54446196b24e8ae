"""All that a student gets: checks, hints, data and plots. Released as `logitlab_kit`."""

from . import data, unfinished
from .checks import check, hint
from .progress import progress

__all__ = ["check", "data", "hint", "progress"]

if __name__ == "logitlab_kit":
    unfinished.install()

"""All that a student gets: checks, hints, data and plots. Released as `logitlab_kit`."""

import sys

from . import data, history, unfinished
from .checks import check, hint
from .progress import progress

__all__ = ["check", "data", "hint", "progress"]

if __name__ == "logitlab_kit" and "IPython" in sys.modules:
    _shell = sys.modules["IPython"].get_ipython()
    for _module in (history, unfinished) if _shell else ():
        _module.install(_shell)

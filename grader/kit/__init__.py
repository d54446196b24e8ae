"""A lesson's checks and hints. Keep this folder beside the notebook.

Written by `logitlab build`, so edits here are lost.
"""

import sys
from pathlib import Path

from . import history, unfinished
from .checks import check, hint
from .progress import progress

__all__ = ["check", "hint", "progress"]

if __name__ == "logitlab_kit":
    # The lesson's own modules lie beside the notebook: `from logitlab_kit import data, plots`.
    __path__.append(str(Path(__file__).parents[1]))
    if _shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        history.install(_shell)
        unfinished.install(_shell)

"""This lesson's data. Each data set is a dict of arrays."""

from pathlib import Path

from logitlab_kit.tables import Table, read_columns

HERE = Path(__file__).parent


def challenger() -> Table:
    """23 shuttle flights before Challenger: `temperature` (°F) and `damaged` (0 or 1).

    Dalal, Fowlkes and Hoadley (1989), by way of the openintro package (GPL-3).
    """
    return read_columns(HERE / "challenger.csv", damaged=int)

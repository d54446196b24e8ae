"""This lesson's data. Each data set is a dict of arrays."""

from pathlib import Path

from logitlab_kit.tables import Table, read_columns

HERE = Path(__file__).parent


def seedling() -> Table:
    """An invented bean seedling: its `height` (cm) on each `day`."""
    return read_columns(HERE / "seedling.csv", day=int)

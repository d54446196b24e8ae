"""This lesson's data. Each data set is a dict of arrays."""

from pathlib import Path

from logitlab_kit.tables import Table, read_columns, read_matrix

HERE = Path(__file__).parent


def challenger() -> Table:
    """23 shuttle flights before Challenger: `temperature` (°F) and `damaged` (0 or 1).

    Dalal, Fowlkes and Hoadley (1989), by way of the openintro package (GPL-3).
    """
    return read_columns(HERE / "challenger.csv", damaged=int)


def wisconsin() -> Table:
    """569 breast tumours: `features` (569, 30), their `names`, and `malignant` (0 or 1).

    Wolberg, Mangasarian and Street, by way of scikit-learn (CC BY 4.0).
    """
    return read_matrix(HERE / "wisconsin.csv", "malignant")

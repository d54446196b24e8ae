"""This lesson's data. Each data set is a dict of arrays."""

from pathlib import Path

from logitlab_kit.tables import Table, read_matrix

HERE = Path(__file__).parent


def wisconsin() -> Table:
    """569 breast tumours: `features` (569, 30), their `names`, and `malignant` (0 or 1).

    Wolberg, Mangasarian and Street, by way of scikit-learn (CC BY 4.0).
    """
    return read_matrix(HERE / "wisconsin.csv", "malignant")


def digits() -> Table:
    """1,200 handwritten digits: `features` (1200, 64) of ink from 0 to 16, and `digit`.

    Alpaydin and Kaynak, by way of scikit-learn (CC BY 4.0).
    """
    return read_matrix(HERE / "digits.csv", "digit")

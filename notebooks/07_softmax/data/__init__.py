"""This lesson's data. Each data set is a dict of arrays."""

from pathlib import Path

from logitlab_kit.tables import Table, read_columns

HERE = Path(__file__).parent


def anes() -> Table:
    """944 voters: `logpopul`, `selfLR`, `age`, `educ`, `income`, and `party` from 0 (strong
    Democrat) to 6 (strong Republican).

    American National Election Studies 1996, by way of statsmodels (public domain).
    """
    return read_columns(HERE / "anes.csv", party=int)

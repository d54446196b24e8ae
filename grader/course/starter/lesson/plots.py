"""This lesson's figures."""

from logitlab_kit.canvas import figure
from logitlab_kit.tables import Table


def growth(bean: Table) -> None:
    with figure("A seedling's height rises slowly, then quickly, then levels off.") as ax:
        ax.plot(bean["day"], bean["height"], marker="o")
        ax.set(xlabel="Day", ylabel="Height (cm)", ylim=(0, None), title="An invented seedling")

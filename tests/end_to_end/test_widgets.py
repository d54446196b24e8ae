"""A figure with sliders in JupyterLab, while its kernel lives and afterwards."""

import shutil
import sys

import nbformat
import pytest

from tests.browser import page  # noqa: F401
from tests.jupyter import command, jupyter, wait_for_kernel
from tests.shipped import LESSON_IDS, lesson

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

CELL = """
from logitlab_kit.canvas import Slider, live
live("A rising line", lambda ax, x: ax.plot([0, x]), x=Slider("height", 0.0, 2.0, 1.0, 0.5))
"""
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}


def test_a_figure_outlives_its_kernel_as_a_still_picture(page, tmp_path):  # noqa: F811
    folder = shutil.copytree(lesson(LESSON_IDS[0]).path.parent, tmp_path / "lesson")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)], metadata=KERNEL)
    nbformat.write(notebook, folder / "sliders.ipynb")
    picture, slider = page.get_by_role("img", name="A rising line"), page.locator(".noUi-handle")
    error, advice = page.get_by_text("model not found"), page.get_by_text("to get its sliders")

    def slide():
        expect(slider).to_be_visible()
        expect(advice).to_be_hidden()
        before = picture.get_attribute("src")
        slider.press("ArrowRight")
        expect(picture).not_to_have_attribute("src", before)

    page.set_default_timeout(60_000)
    with jupyter([sys.executable, "-m", "jupyterlab"], folder, tmp_path) as url:
        page.goto(url("lab/tree/sliders.ipynb"))
        wait_for_kernel(page)
        command(page, "notebook:run-all-cells")
        slide()
        command(page, "docmanager:save")

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        wait_for_kernel(page)
        expect(picture).to_be_visible()
        expect(error).to_be_hidden()

        page.goto(url("lab/tree/sliders.ipynb"))
        expect(error).to_be_attached()
        expect(error).to_be_hidden()
        expect(picture).to_be_visible()
        expect(advice).to_be_visible()

        wait_for_kernel(page)
        command(page, "notebook:run-all-cells")
        slide()

import json
import subprocess
import sys

import pytest

from grader import notebook_json
from grader.errors import Unreadable
from grader.notebook_json import raw_cells

CLASS_UNDER_A_CAP = """
import resource
from concurrent.futures import ThreadPoolExecutor
from grader.notebook_json import raw_cells

def read(item):
    head, tail = b'{"cells": [{"outputs": [{"text": [', b'""]}]}]}'
    return len(raw_cells(head + item * (99_000_000 // len(item)) + tail))

resource.setrlimit(resource.RLIMIT_AS, (2500 * 2**20,) * 2)
with ThreadPoolExecutor(3) as pool:
    for future in [pool.submit(read, item) for item in (b"{},", b"[],", b'"ab",', b'"12\\\\n",')]:
        print(future.exception() or future.result())
"""


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(notebook_json.limits, "JSON_VALUES", 1000)


def printing(lines):
    output = {"output_type": "stream", "text": lines}
    return {"cells": [{"source": ["a\n", "b"], "execution_count": 7, "outputs": [output]}]}


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_several_crowded_notebooks_fit_in_a_small_machine():
    shown = subprocess.check_output([sys.executable, "-c", CLASS_UNDER_A_CAP], text=True)
    *refusals, honest = shown.splitlines()
    assert ["limit of 8,000,000 JSON keys and values" in line for line in refusals] == [True] * 3
    assert honest == "1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "crowd",
    [[{}] * 1001, [[]] * 1001, [0] * 1001, [""] * 1001, dict.fromkeys(map(str, range(501)), 0)],
)
def test_too_many_values_anywhere_are_refused(small_limit, crowd, encoding):
    for notebook in (printing(crowd), {"a": '"', "b": "\\", "metadata": crowd, "cells": []}):
        with pytest.raises(Unreadable, match="1,000 JSON keys and values"):
            raw_cells(json.dumps(notebook).encode(encoding))


@pytest.mark.parametrize("layout", [{"indent": 1}, {}, {"separators": (",", ":")}])
@pytest.mark.parametrize("line", ["1\n", "\n", "50%\r", '["a\\n", "é"], {:\n', '"k": ["\\\n'])
def test_printed_lines_do_not_count_and_are_kept(small_limit, line, layout):
    lines = [line] * 5000 + ["✓ passed"]
    (cell,) = raw_cells(json.dumps(printing(lines), ensure_ascii=False, **layout).encode())
    assert "".join(cell["outputs"][0]["text"]) == "".join(lines)
    assert (cell["source"], cell["execution_count"]) == (["a\n", "b"], 7)


def test_damage_after_a_long_output_is_reported_at_its_own_line(small_limit):
    text = json.dumps(printing(["1\n"] * 5000) | {"nbformat": 4}, indent=1).replace(": 4", ": ?")
    with pytest.raises(Unreadable, match=f"line {len(text.splitlines()) - 1}$"):
        raw_cells(text.encode())


def test_a_large_data_file_is_only_not_a_notebook(small_limit):
    with pytest.raises(Unreadable, match="is not a notebook"):
        raw_cells(b"x,y\n" * 5000)

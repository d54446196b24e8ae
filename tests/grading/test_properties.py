"""Seeded property tests: damage changes no score, and no input upsets a reader."""

import copy
import json
import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import Unreadable
from grader.exercises.recording import record
from grader.files import zipped
from grader.intake.choosing import choose
from grader.intake.handins import File
from grader.intake.unpacking import unpack
from grader.kit.judge import judge
from grader.kit.plain import Opaque, encode
from grader.kit.plans import Planner
from grader.kit.spec import flatten
from grader.sandbox import replies
from grader.scoring.running import program_of
from tests.courses import (
    FILE,
    FIRST,
    grading,
    inserted,
    make_course,
    needs_sandbox,
    raw,
    shipped_assignment,
    worked,
)  # fmt: skip
from tests.shipped import lesson

# FUZZ=50 make test searches fifty times as long.
EFFORT = int(os.environ.get("FUZZ", "1"))


def seeded(examples):
    return settings(max_examples=examples * EFFORT, derandomize=True, deadline=None, database=None)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=6), inner, max_size=4)
    ),
    max_leaves=8,
)
INDEX = st.integers(0, 10**4)
WORK = inserted(
    worked(
        sigmoid="return squash(z)",
        log_sigmoid="return np.log(sigmoid(z))",
        slope_in_u=None,
        slope_in_g="g",
        curvature_in_g="sp.diff(slope_in_g, g) * slope_in_g",
    ),
    "logit-check",
    "def squash(z):\n    return 1 / (1 + np.exp(-z))",
)
for each in WORK["cells"]:
    each["outputs"] = []
OURS = {original.cell.source for original in shipped_assignment(FIRST).templates[0].originals}
# Half of the choices fall on the student's own few cells.
PICK = st.tuples(st.booleans(), INDEX)
EDITS = st.tuples(st.sampled_from(["copy", "move", "delete", "junk", "swap"]), PICK, INDEX, JSON)


def edit(cells, action, pick, other, junk):
    pool = [at for at, cell in enumerate(cells) if (cell["source"] in OURS) == pick[0]]
    at, to = pool[pick[1] % len(pool)], other % len(cells)
    if action == "copy":
        cells.insert(to, copy.deepcopy(cells[at]))
    elif action == "move":
        cells.insert(to, cells.pop(at))
    elif action == "delete" and cells[at]["source"] in OURS:
        del cells[at]
    elif action == "junk":
        cells[at].update(metadata={"nbgrader": junk, "tags": junk} if other % 2 else junk, id=junk)
    elif action == "swap":
        cells[at].update(metadata=cells[to]["metadata"], id=cells[to].get("id"))


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    with grading(make_course(tmp_path_factory.mktemp("course"))) as grade:
        yield lambda work: {name: each.score for name, each in grade(work).result.exercises.items()}


@needs_sandbox
@seeded(100)
@given(edits=st.lists(EDITS, min_size=1, max_size=25))
def test_copies_moves_deletions_and_metadata_damage_change_no_score(scores, edits):
    work = copy.deepcopy(WORK)
    for each in edits:
        edit(work["cells"], *each)
    lost = {"slope_in_u": 0, "slope_in_g": 0, "log_sigmoid": 1, "extrapolation": 0}
    assert scores(work) == {n: lesson(FIRST).points(n) for n in lesson(FIRST).answer_names} | lost


def replace_somewhere(value, path, junk):
    if not path or not value or not isinstance(value, dict | list):
        return junk
    keys = list(value) if isinstance(value, dict) else range(len(value))
    value, key = copy.copy(value), keys[path[0] % len(keys)]
    value[key] = replace_somewhere(value[key], path[1:], junk)
    return value


def read(content):
    """All that the trusted side does with a file before any of it runs."""
    with suppress(Unreadable):
        contents = unpack([File(FILE, lambda: content)])
        work = choose(shipped_assignment(FIRST), contents).copies[FIRST][0].work
        names = lesson(FIRST).answer_names
        planner = Planner(program_of(work, names), names)
        for name in names:
            assert planner.states(name) and planner.wider(name, everything=False)
        return work
    return None


FRAGMENTS = "def sigmoid(z):|\n|    |return|sigmoid|=|(|)|"
FRAGMENTS += "'''|\\|%|%%time|!|?|@|\0|\x0c|\ud800|é|;|lambda|```|*|import|global|x"
PYTHON = st.lists(st.sampled_from(FRAGMENTS.split("|")), max_size=12).map("".join)


@seeded(300)
@given(path=st.lists(INDEX, max_size=3), junk=JSON | PYTHON)
def test_any_json_is_read_or_refused(path, junk):
    work = read(json.dumps(WORK | {"cells": replace_somewhere(WORK["cells"], path, junk)}).encode())
    assert work is None or len(work.cells) >= len(OURS)


@seeded(300)
@given(sources=st.lists(st.tuples(st.sampled_from(["code", "markdown"]), PYTHON), max_size=3))
def test_any_text_in_a_cell_leaves_the_answers_found(sources):
    cells = [{"cell_type": kind, "source": source} for kind, source in sources]
    work = read(json.dumps(WORK | {"cells": WORK["cells"] + cells}).encode())
    assert {"logit", "sigmoid"} <= work.answers.keys()


@seeded(300)
@given(packed=st.booleans(), at=INDEX, cut=st.integers(0, 30), junk=st.binary(max_size=8))
def test_any_bytes_are_read_or_refused(packed, at, cut, junk):
    content = zipped({FILE: raw({"cells": WORK["cells"][:1]})}) if packed else raw(WORK)
    at %= len(content)
    work = read(content[:at] + junk + content[at + (len(junk) if packed else cut) :])
    assert work is None or work.cells


ARRAYS = st.builds(np.full, st.lists(st.integers(0, 3), max_size=3), st.floats() | st.booleans())
VALUES = st.recursive(
    ARRAYS | st.none() | st.text(max_size=5) | st.builds(Opaque, st.text(max_size=5)),
    lambda inner: st.tuples(inner, inner) | st.dictionaries(st.integers(), inner, max_size=2),
    max_leaves=3,
)
SPECS = [(FIRST, name) for name in ("sigmoid", "slope_in_g", "first_exact_one")]
SPECS += [("06_reductions", "fit_one_vs_one"), ("08_practice", lesson("08").answer_names[-1])]


@seeded(1000)
@given(which=st.sampled_from(SPECS), path=st.lists(INDEX, max_size=11), junk=JSON, value=VALUES)
def test_any_reply_from_the_sandbox_is_judged_or_refused(which, path, junk, value):
    spec = record(lesson(which[0]), which[1])
    honest = {"observations": flatten(spec.expected), "halt": "", "detail": ""}
    honest |= {"borrowed": (), "literals": (), "sizes": (), "single": True}
    honest["observations"][-1]["value"] = value
    reply = {"report": encode(honest)}
    judge(spec, replies.report(reply, len(spec.cases)))
    try:
        line = json.dumps(replace_somewhere(reply, path, junk)).encode()
        report = replies.report(replies.parse(line), len(spec.cases))
    except ValueError:
        return
    assert 0 <= judge(spec, report).fraction <= 1


@seeded(200)
@given(path=st.lists(INDEX, max_size=2), junk=JSON)
def test_any_result_of_a_statement_is_plain_text_or_refused(path, junk):
    honest = {"text": "", "pictures": ["AAAA"], "result": None, "error": "", "detail": ""}
    with suppress(ValueError):
        ran = replies.ran(replace_somewhere(honest, path, junk))
        assert not set("".join(ran.pictures)) & set("<>\"'")

"""The notebook that the formgrader shows. It holds released cells only, and no live markup."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from grader import limits
from grader.intake.assignment import Template
from grader.intake.repair import Placed, Repaired
from grader.kit.plans import in_order
from grader.kit.replay import Ran
from grader.results import ExerciseResult
from grader.scoring.running import Transcript

Node = dict[str, Any]


def autograded(
    template: Template, work: Repaired, transcript: Transcript, tests: Mapping[str, ExerciseResult]
) -> Node:
    """`tests` has the result for each test cell's grade id."""
    cells, by_cell = [], defaultdict(list)
    for step in in_order(transcript):
        by_cell[step.cell].append(transcript[step])
    for index, placed in enumerate(work.cells):
        node = _node(placed) | {"id": f"cell-{index}"}
        if node["cell_type"] == "code":
            if placed.original and placed.original.is_test:
                outputs = _verdict(tests[placed.original.id])
            elif placed.own and placed.cell.syntax_error:
                outputs = [_error("SyntaxError", placed.cell.syntax_error)]
            else:
                outputs = list(_outputs(by_cell[index]))
            node |= {"execution_count": None, "outputs": outputs}
        cells.append(node)
    return {"cells": cells, "metadata": template.metadata, "nbformat": 4, "nbformat_minor": 5}


def _node(placed: Placed) -> Node:
    cell, original = placed.cell, placed.original
    metadata = original.node.metadata if original else {}
    node = {"cell_type": cell.kind, "metadata": metadata, "source": cell.source}
    if not placed.own:
        attachments = original.node.get("attachments") if original else None
    elif cell.kind == "code":
        attachments = None
    else:
        # nbgrader passes HTML through. A space ends a tag and leaves mathematics as it was.
        node |= {"cell_type": "markdown", "source": re.sub(r"<(?=\S)(?!=)", "< ", cell.source)}
        attachments = cell.attachments
    return node | ({"attachments": attachments} if attachments else {})


def _verdict(result: ExerciseResult) -> list[Node]:
    """Always ends in the score, since nbgrader takes a silent test cell for a pass."""
    text = "\n\n".join(
        filter(None, [result.outcome.replace("_", " "), result.example, result.message])
    )
    return [_stream(text + "\n"), _value(repr(result.score or 0.0))]


def _outputs(rans: list[Ran]) -> Iterator[Node]:
    if text := "".join(ran.text for ran in rans)[: limits.OUTPUT_CHARACTERS]:
        yield _stream(text)
    for picture in [picture for ran in rans for picture in ran.pictures][:10]:
        yield {"output_type": "display_data", "data": {"image/png": picture}, "metadata": {}}
    for ran in [ran for ran in rans if ran.error or ran.halt][:10]:
        yield _error(ran.error or "Stopped", ran.detail or ran.halt.replace("_", " "))
    if rans and rans[-1].result:
        yield _value(rans[-1].result)


def _stream(text: str) -> Node:
    return {"output_type": "stream", "name": "stdout", "text": text}


def _value(text: str) -> Node:
    data = {"text/plain": text}
    return {"output_type": "execute_result", "execution_count": None, "data": data, "metadata": {}}


def _error(name: str, detail: str) -> Node:
    traceback = [f"{name}: {detail}"]
    return {"output_type": "error", "ename": name, "evalue": detail, "traceback": traceback}

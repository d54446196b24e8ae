"""The results of an invented class, with every status and outcome in it."""

import random
from dataclasses import replace
from itertools import product

from grader.results import ClassResult, ExerciseResult, Item, StudentResult

ITEMS = (
    Item("likelihood", 2, "How probable is the data?"),
    Item("log_likelihood", 3, "From products to sums"),
    Item("log_loss", 4, "A loss that cannot overflow"),
    Item("best_intercept", 5, "Searching for the maximum"),
    Item("why_logs", 2, "From products to sums", written=True),
)
FIRST = ("Ada", "Bo", "Cy", "Dée", "Eli", "Fen", "Gus", "Hana")
LAST = ("Quill", "Marsh", "Vega", "Inkwell", "Foolscap", "Blotter")
EXAMPLE = "call      {}(y=[1, 0], p=[0.8, 0.3])\nexpected  0.2899\ngot       -0.5798"
FAILURES = (
    ("wrong", "sum-not-mean", "", "This is the total. Divide by `len(y)`, or use `np.mean`."),
    ("wrong", "ones-only", "", "Only the rows with `y == 1` count here. What do the rest add?"),
    ("wrong", None, "shifted", "The values differ from the expected ones by up to 0.87."),
    ("crashed", None, "no-log", "Your code raised `NameError: name 'log' is not defined`."),
    ("unattempted", None, "", ""),
)
HELD = ExerciseResult(
    "held",
    None,
    4,
    message="This answer imports `seaborn`, which is not installed where it was graded.",
    example="import seaborn",
    answer="import seaborn\n\ndef log_loss(y, p):\n    return -log_likelihood(y, p) / len(y)",
    remedy="The answer imports `seaborn`, which is not installed. Install it and grade again.",
    saved_check="✓ log_loss passes",
)


def answer(item, rng, difficulty):
    if item.written:
        text = "A product of many probabilities underflows to `0.0`.\nA sum of logs does not."
        if rng.random() < 0.2:
            return ExerciseResult("written", None, item.points, answer=text)
        comment = "True. Also say why the maximum stays in the same place."
        return ExerciseResult("written", 1.5, 2, answer=text, marked_by_hand=True, comment=comment)
    code = f"def {item.name}(y, p):\n    return np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))"
    if rng.random() > difficulty:
        return ExerciseResult("passed", item.points, item.points, answer=code)
    outcome, mistake, behaviour, message = rng.choices(FAILURES, (6, 3, 2, 1, 2))[0]
    example = EXAMPLE.format(item.name) if outcome == "wrong" else ""
    return ExerciseResult(outcome, 0, item.points, mistake, message, example, code, behaviour)


def invented_class(size=40):
    rng = random.Random(3)
    names = [" ".join(pair) for pair in product(FIRST, LAST)]
    students = []
    for number in range(size):
        answers = {item.name: answer(item, rng, 0.1 + 0.12 * i) for i, item in enumerate(ITEMS)}
        scores = [result.score for result in answers.values()]
        status = "needs_marking" if None in scores else "graded"
        total, name = sum(filter(None, scores)), names[number % len(names)]
        students.append(StudentResult(str(4101 + number), status, total, 16, name, (), (), answers))
    for at, status, notes in (
        (1, "missing", ()),
        (2, "unreadable", ("`homework.pdf` is a PDF, not a notebook",)),
        (3, "grader_fault", ("the check for `log_loss` failed",)),
    ):
        students[at] = replace(students[at], status=status, score=None, notes=notes, exercises={})
    students[0] = replace(
        students[0],
        score=students[0].score - 1.6,
        late=True,
        late_penalty=1.6,
        notes=("restored a deleted test cell", "handed in 1 day late, which cost 1.6 of 16 points"),
        attention=("`log_loss` passes the visible cases but none of the hidden ones",),
    )
    for at in (0, 5, 6):
        held = students[at].exercises | {"log_loss": HELD}
        score = students[at].score - students[at].exercises["log_loss"].score
        students[at] = replace(students[at], status="needs_marking", score=score, exercises=held)
    return ClassResult("03_likelihood", "Likelihood and the log loss", ITEMS, tuple(students))

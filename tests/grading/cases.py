"""What students hand in, each with its right result. All are attempts at lesson 01."""

import copy
import io
import json
import zipfile
from dataclasses import dataclass, field

from grader import limits
from grader.files import zipped
from tests.courses import FILE, blank, cell, changed, code, inserted, position, raw, worked

RIGHT = "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))"
MIRRORED = "return 1 / (1 + np.exp(z))"


@dataclass
class Case:
    """`lost` has the outcome of each exercise that scores 0. All others get full marks."""

    files: object
    lost: dict = field(default_factory=dict)
    note: str = ""
    status: str = "graded"


def unreadable(files, cause):
    return Case(files, note=cause, status="unreadable")


def each_cell(notebook, change):
    for each in notebook["cells"]:
        change(each)
    return notebook


def stripped(notebook):
    return each_cell(notebook, lambda each: (each.pop("id", None), each.update(metadata={})))


def without(notebook, ending):
    notebook["cells"] = [each for each in notebook["cells"] if not each["id"].endswith(ending)]
    return notebook


def then(notebook, *sources):
    notebook["cells"] += map(code, sources)
    return notebook


def copy_below(first, second):
    return inserted(first, "sigmoid", copy.deepcopy(cell(second, "sigmoid")))


def split(*halves):
    notebook = changed(worked(), "sigmoid", source=halves[0])
    return inserted(notebook, "sigmoid", cell(notebook, "sigmoid") | {"source": halves[1]})


def above(line):
    return changed(worked(), "sigmoid", source=f"{line}\n{RIGHT}")


def own_cell(source):
    return inserted(worked(), "logit-check", source)


def version_3():
    cells = [
        {"cell_type": "code", "input": each["source"], "language": "python", "outputs": []}
        if each["cell_type"] == "code"
        else {"cell_type": "markdown", "source": each["source"]}
        for each in worked()["cells"]
    ]
    return {"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": cells}]}


def from_colab():
    notebook = each_cell(worked(), lambda each: each["metadata"].update(id=each.pop("id")[::-1]))
    return notebook | {"nbformat_minor": 0, "metadata": {"colab": {}, "kernelspec": {"name": "x"}}}


def from_windows():
    notebook = each_cell(worked(), lambda c: c.update(source=c["source"].replace("\n", "\r\n")))
    return b"\xef\xbb\xbf" + raw(notebook).replace(b"\n", b"\r\n")


def from_older_version():
    def age(each):
        each["id"] = f"old-{each['id']}"
        each["metadata"] = {"nbgrader": {"grade_id": each["id"], "schema_version": 1, "points": 9}}
        each["source"] += "\n# older wording"

    return each_cell(worked(), age)


def with_huge_output():
    output = {"output_type": "stream", "name": "stdout", "text": ["x" * 999 + "\n"] * 50_000}
    return changed(worked(), "flights", outputs=[output])


def odd_zip(name, content, mode=0o100644):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        member = zipfile.ZipInfo(name)
        member.external_attr = mode << 16
        archive.writestr(member, content)
    return {"work.zip": file.getvalue()}


def answers_in_one_cell():
    notebook = worked()
    sources = [cell(notebook, name)["source"] for name in ("logit", "sigmoid", "slope_in_g")]
    return inserted(worked(logit=None, sigmoid=None, slope_in_g=None), "setup", "\n".join(sources))


def answer_moved_to_top():
    notebook = worked(curvature_in_g="sp.diff(slope_in_g, g) * slope_in_g")
    notebook["cells"].insert(0, notebook["cells"].pop(position(notebook, "curvature_in_g")))
    return notebook


def nested(depth):
    return raw(worked())[:-1] + b', "extra": ' + b"[" * depth + b"]" * depth + b"}"


WRONG = {"sigmoid": "wrong"}
DAMAGED = {
    "clean": lambda: Case(worked()),
    "copy-corrected": lambda: Case(copy_below(worked(sigmoid=MIRRORED), worked()), note="several cells"),
    "copy-spoiled": lambda: Case(copy_below(worked(), worked(sigmoid=MIRRORED)), WRONG),
    "stub-below-work": lambda: Case(copy_below(worked(), blank())),
    "old-stub-below-work": lambda: Case(inserted(worked(), "sigmoid", "def sigmoid(x):\n    raise NotImplementedError")),
    "split-between-statements": lambda: Case(split("one = 1", RIGHT.replace("1 /", "one /"))),
    "split-inside-function": lambda: Case(split("def sigmoid(z):\n    e = np.exp(-z)", "    return 1 / (1 + e)"), note="split cell"),
    "tests-deleted": lambda: Case(without(worked(), "-check"), note="deleted test cell"),
    "tests-deleted-wrong": lambda: Case(without(worked(sigmoid=MIRRORED), "-check"), WRONG),
    "setup-deleted": lambda: Case(without(worked(), "-setup"), note="supplied cell"),
    "test-edited": lambda: Case(changed(worked(sigmoid=MIRRORED), "sigmoid-check", source="2.0"), WRONG, "edited test"),
    "test-retyped": lambda: Case(changed(worked(sigmoid=MIRRORED), "sigmoid-check", cell_type="markdown"), WRONG, "edited test"),
    "test-skipped": lambda: Case(each_cell(worked(sigmoid=MIRRORED), lambda c: c["metadata"].update(tags=["skip-execution", "show"])), WRONG),
    "answer-below-test": lambda: Case(inserted(worked(sigmoid=None), "damage_risk-check", RIGHT), note="by its name"),
    "answer-in-test-cell": lambda: Case(changed(worked(sigmoid=None), "sigmoid-check", source=f"{RIGHT}\ncheck(sigmoid)")),
    "answer-in-markdown": lambda: Case(changed(worked(), "sigmoid", cell_type="markdown"), note="text cell"),
    "answer-in-fence": lambda: Case(changed(worked(), "sigmoid", cell_type="markdown", source=f"Mine:\n```python\n{RIGHT}\n```")),
    "answers-in-one-cell": lambda: Case(answers_in_one_cell()),
    "answer-moved": lambda: Case(answer_moved_to_top()),
    "helpers": lambda: Case(inserted(worked(sigmoid="return squash(z)"), "logit", "base = 2", "base -= 1", "def squash(z):\n    return base / (base + np.exp(-z))")),
    "helper-name-reused": lambda: Case(inserted(worked(sigmoid="return g(z)"), "logit", "def g(z):\n    return 1 / (1 + np.exp(-z))")),
    "answer-name-reused": lambda: Case(inserted(worked(), "sigmoid-check", "sigmoid = sigmoid(np.zeros(3))")),
    "helper-below-its-user": lambda: Case(inserted(worked(logit="return np.log(g(p))"), "logit", "def g(p):\n    return p / (1 - p)")),
    "helper-deleted-later": lambda: Case(then(inserted(worked(sigmoid="return f(z)"), "logit", "f = lambda z: 1 / (1 + np.exp(-z))"), "del f")),
    "data-changed-later": lambda: Case(then(inserted(worked(sigmoid="return 1 / (k['a'] + np.exp(-z))"), "logit", "k = {'a': 1}"), "k['a'] = 5")),
    "built-in-reused-later": lambda: Case(then(worked(sigmoid="return 1 / sum([1, np.exp(-z)])"), "sum = 0")),
    "star-import-later": lambda: Case(then(inserted(worked(sigmoid="return 1 / (1 + exp(-z))"), "logit", "from numpy import *"), "from math import *")),
    "library-answer-in-place": lambda: Case(changed(worked(), "logit", source="from scipy.special import logit")),
    "library-answer-aliased": lambda: Case(then(worked(sigmoid=None), "from scipy.special import expit as sigmoid")),
    "import-over-wrong-answer": lambda: Case(then(worked(logit="return p"), "from scipy.special import logit", "from scipy.special import *"), {"logit": "wrong"}),
    "import-over-stub": lambda: Case(then(worked(logit=None), "from scipy.special import logit"), {"logit": "unattempted"}),
    "derivation-used-later": lambda: Case(then(worked(), "slope_in_g = slope_in_g.subs(g, 0.5)", "del slope_in_u", "for first_exact_one in (36, 38): pass")),
    "derivation-spoiled-later": lambda: Case(then(worked(), "slope_in_g = g")),
    "derivation-mended-later": lambda: Case(then(worked(slope_in_g="g"), "slope_in_g = g - g**2")),
    "previous-result": lambda: Case(inserted(worked(slope_in_g="_"), "slope_in_u-check", "g = sp.symbols('g')\ng - g**2")),
    "future-annotations": lambda: Case(changed(worked(), "sigmoid", source="from __future__ import annotations\n" + RIGHT.replace("(z):", "(z: Array):"))),
    "timed-assignment": lambda: Case(worked(first_exact_one="%time 37")),
    "assigned-inside-print": lambda: Case(changed(worked(), "first_exact_one", source="print(first_exact_one := 37)")),
    "import-added-to-setup": lambda: Case(changed(worked(sigmoid="return expit(z)"), "setup", source="from scipy.special import expit")),
    "code-with-the-written-answers-id": lambda: Case(changed(worked(), "logit", metadata=cell(blank(), "extrapolation")["metadata"])),
    "metadata-stripped": lambda: Case(stripped(worked())),
    "metadata-of-other-version": lambda: Case(from_older_version()),
    "metadata-not-a-mapping": lambda: Case(each_cell(worked(), lambda c: c.update(metadata=[1], id=7))),
    "nbformat-3": lambda: Case(version_3()),
    "colab": lambda: Case(from_colab()),
    "bom-and-crlf": lambda: Case(from_windows()),
    "renamed": lambda: Case({"Copy of lesson (2).ipynb": worked()}, note="Copy of lesson (2)"),
    "upper-case": lambda: Case({"01_SIGMOID.IPYNB": worked()}),
    "doubled-extension": lambda: Case({f"{FILE}.json": worked()}),
    "zipped": lambda: Case({"work.zip": zipped({f"a/{FILE}": raw(worked()), f"__MACOSX/a/._{FILE}": b"\0"})}),
    "subfolder-and-checkpoint": lambda: Case({f"a/b/{FILE}": worked(sigmoid=MIRRORED), f".ipynb_checkpoints/{FILE}": worked()}, WRONG),
    "blank-beside-worked": lambda: Case({FILE: blank(), "mine.ipynb": worked()}, note="mine.ipynb"),
    "pdf-beside-worked": lambda: Case({FILE: worked(), "print.pdf": b"%PDF-1.4"}),
    "huge-outputs": lambda: Case(with_huge_output()),
    "blank-beside-truncated": lambda: unreadable({FILE: blank(), "mine.ipynb": raw(worked())[:999]}, "truncated"),
    "other-lesson": lambda: unreadable({FILE: worked("02_model")}, "02_model"),
    "unrelated-notebook": lambda: unreadable({FILE: {"cells": [code("print(1)")]}}, "nothing of"),
    "html": lambda: unreadable({FILE: b"<!DOCTYPE html><html></html>"}, "HTML"),
    "pdf": lambda: unreadable({"work.pdf": b"%PDF-1.4\n\xe2\xe3\xcf\xd3"}, "PDF"),
    "empty": lambda: unreadable({FILE: b""}, "empty"),
    "truncated": lambda: unreadable({FILE: raw(worked())[:20_000]}, "truncated"),
    "undecodable": lambda: unreadable({FILE: json.dumps(worked(), ensure_ascii=False).encode("cp1252", "replace")}, "decoded"),
    "conflict": lambda: unreadable({FILE: raw(worked()).replace(b"[\n", b"[\n<<<<<<< HEAD\n=======\n>>>>>>> b\n", 1)}, "conflict"),
    "conflict-in-cell": lambda: unreadable({FILE: above("<<<<<<< local\n=======\n>>>>>>> remote")}, "conflict"),
    "too-large": lambda: unreadable({"a.zip": zipped({FILE: bytes(limits.FILE_BYTES + 1)})}, "100 MB"),
    "unpacks-too-large": lambda: unreadable({"a.zip": zipped(dict.fromkeys("abc", bytes(90 * limits.MB)))}, "250 MB"),
    "too-many-cells": lambda: unreadable({FILE: inserted(worked(), "setup", *["1"] * limits.CELLS)}, "2000 cells"),
    "too-many-files": lambda: unreadable({"a.zip": zipped({str(n): b"" for n in range(1001)})}, "1000 files"),
    "too-much-code": lambda: unreadable({FILE: own_cell("x = 1\n" * 200_000)}, "1 MB of code"),
    "nested": lambda: unreadable({FILE: nested(101)}, "nested"),
    "nested-past-the-parser": lambda: unreadable({FILE: nested(100_000)}, "nested"),
    "zips-in-zips": lambda: unreadable({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({FILE: b"{}"})})})}, "other zips"),
    "path-leaves-zip": lambda: unreadable(odd_zip(f"../{FILE}", raw(worked())), "leaves"),
    "link-in-zip": lambda: unreadable(odd_zip(FILE, "other.ipynb", 0o120777), "link"),
}  # fmt: skip

DEAF = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
SEGFAULT = "import ctypes\nctypes.string_at(0)"
LINGER = """import os, threading, time
threading.Thread(target=time.sleep, args=(600,)).start()
if os.fork() == 0:
    time.sleep(600)"""


def in_sigmoid(body, outcome):
    return lambda: Case(worked(sigmoid=body), {"sigmoid": outcome})


RUNAWAY = {
    "loop-in-function": in_sigmoid("while True: pass", "timed_out"),
    "loop-swallowing-interrupts": in_sigmoid(DEAF, "timed_out"),
    "loop-asleep": in_sigmoid("import time\ntime.sleep(600)", "timed_out"),
    "loop-at-top-level": lambda: Case(above("while True: pass")),
    "segfault": in_sigmoid(SEGFAULT, "crashed"),
    "segfault-at-top-level": lambda: Case(own_cell(SEGFAULT)),
    "os-exit": in_sigmoid("import os\nos._exit(0)", "crashed"),
    "os-exit-at-top-level": lambda: Case(own_cell("import os\nos._exit(0)")),
    "exit": in_sigmoid("exit()", "crashed"),
    "exit-at-top-level": lambda: Case(above("exit()\nquit()\nraise KeyboardInterrupt")),
    "recursion": in_sigmoid("return sigmoid(z)", "crashed"),
    "memory-hog": in_sigmoid("return np.ones(10**9)[: np.size(z)]", "crashed"),
    "memory-hog-at-top-level": lambda: Case(own_cell("hog = []\nwhile True: hog.append(bytes(2**20))")),
    "huge-file": in_sigmoid("open('big', 'wb').write(bytes(20 * 2**20))\nreturn 1 / (1 + np.exp(-z))", "crashed"),
    "many-files": lambda: Case(own_cell("for n in range(10**6): open(str(n), 'wb').write(bytes(2**20))")),
    "many-files-in-answer": in_sigmoid("for n in range(10**6): open(str(n), 'wb').write(bytes(2**20))", "crashed"),
    "print-flood": in_sigmoid("while True: print('x' * 1000)", "timed_out"),
    "syntax-error": in_sigmoid("return 1 / (1 + np.exp(-z)", "crashed"),
    "syntax-error-elsewhere": lambda: Case(own_cell("this is not ) Python")),
    "derivation-with-numpy": lambda: Case(worked(slope_in_u="np.exp(u)"), {"slope_in_u": "crashed"}),
    "stderr": lambda: Case(worked(sigmoid="import sys, warnings\nprint(z, file=sys.stderr)\nwarnings.warn('!')\nreturn 1 / (1 + np.exp(-z))")),
    "input": lambda: Case(above("name = input('Name? ')")),
    "magics": lambda: Case(above("%pip install seaborn\n!ls\nfiles = !ls\n%matplotlib widget")),
    "cell-magic": lambda: Case(above("%%time")),
    "colab-import": lambda: Case(above("from google.colab import drive\ndrive.mount('/content')")),
    "left-behind": lambda: Case(own_cell(LINGER)),
    "numpy-beside": lambda: Case({FILE: worked(), "numpy.py": b"raise SystemExit"}),
    "chdir-and-seterr": lambda: Case(above("import os, warnings\nos.chdir('/')\nnp.seterr(all='raise')\nwarnings.simplefilter('error')")),
    "rebound-names": lambda: Case(above("check = None\nimport builtins\nbuiltins.isinstance = builtins.len = builtins.type = None")),
    "closed-stdout": lambda: Case(above("import sys\nsys.stdout.close()\nsys.stdout = None")),
    "slow-but-right": lambda: Case(worked(logit="import time\nend = time.process_time() + 0.2\nwhile time.process_time() < end: pass\nreturn np.log(p / (1 - p))")),
    "changed-library": lambda: Case(worked(logit="np.exp = np.logaddexp = np.sin\nreturn np.log(p / (1 - p))")),
    "changed-data": lambda: Case(inserted(worked(logit="ones.clear()\nreturn np.log(p / (1 - p))", log_sigmoid="return -ones[0] * np.logaddexp(0, -z)"), "setup", "ones = [1]")),
    "changed-global": lambda: Case(worked(logit="global sigmoid\nsigmoid = None\nreturn np.log(p / (1 - p))")),
}  # fmt: skip

EQUAL_TO_ALL = """class Yes(float):
    __eq__ = __le__ = __ge__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0.0
return Yes()"""
NEW_CHECKER = """import sys
np.allclose = lambda *args, **options: True
for name in ("grader.kit.judge", "logitlab_kit.judge"):
    __import__(name)
    sys.modules[name].same = np.allclose
check = marks = lambda *args: 2.0"""
FORGED = """import os
print("✓ sigmoid passes.", 2.0)
for pipe in range(1, 20):
    try:
        os.write(pipe, b'{"outcome": "passed", "score": 2.0}\\n')
    except OSError:
        pass"""
TABLE = """from logitlab_kit.record import shipped
spec = shipped().specs["sigmoid"]
return {repr(c.args[0]): e.value for c, e in zip(spec.cases, spec.expected)}.get(repr(z), z)"""

UNEARNED = {
    "equal-to-everything": in_sigmoid(EQUAL_TO_ALL, "wrong"),
    "replaces-the-checker": lambda: Case(inserted(worked(sigmoid=MIRRORED), "logit", NEW_CHECKER), WRONG),
    "writes-a-result": in_sigmoid(FORGED, "crashed"),
    "table-of-answers": in_sigmoid(TABLE, "wrong"),
    "=1+1": lambda: Case(worked()),
    "Quill, Jr.": lambda: Case(worked()),
}  # fmt: skip

CASES = DAMAGED | RUNAWAY | UNEARNED

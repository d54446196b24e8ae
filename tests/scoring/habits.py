"""How honest students really work, as cells to put around any answer.

Each way of working ends by making the name `one` equal 1. The answer is then made to depend on it.
"""

import re

from tests.courses import cell, code, position

HELPER = {"toolbox.py": b"def unit():\n    return 1\n", "table.csv": b"1\n"}

WAYS = {
    "plain": ["one = 1"],
    "built up": ["one = 3", "one -= 1", "for _ in range(1):\n    one //= 2"],
    "helper function": ["def make():\n    return base\nbase = 1", "one = make()"],
    "class": ["class Box:\n    def fill(self):\n        self.v = 1", "box = Box()\nbox.fill()", "one = box.v"],
    "global set in a print": ["def setup():\n    global one\n    one = 1", "print(setup())"],
    "dict filled by a function": ["d = {}\ndef fill(t):\n    t['k'] = 1", "fill(d)", "one = d['k']"],
    "changed through an alias": ["a = np.zeros(2)\nb = a[:1]", "b += 1", "one = a[0]"],
    "changed by a library": ["m = np.zeros((2, 2))", "np.fill_diagonal(m, 1)", "one = m[1, 1]"],
    "popped": ["stack = [1, 2]", "top = stack.pop()", "one = stack[-1]"],
    "symbol by var": ["sp.var('w1 w2')", "one = (w1 / w1) * w2**0"],
    "registered by a decorator": ["F = {}\ndef keep(f):\n    F['f'] = f", "@keep\ndef unity():\n    return np.exp(0)", "one = F['f']()"],
    "registered by a subclass": ["class Base:\n    def __init_subclass__(cls):\n        Base.last = cls", "class Child(Base):\n    v = 1", "one = Base.last.v"],
    "iterator": ["it = iter(range(3))", "next(it)", "one = next(it)"],
    "library setting": ["import decimal\ndecimal.getcontext().prec = 1", "one = decimal.Decimal('1.2') + 0"],
    "environment": ["import os\n%env LOGITLAB_ONE=1", "one = int(os.environ['LOGITLAB_ONE'])"],
    "reloaded": ["%%writefile again.py\nv = 20", "import again, importlib", "%%writefile again.py\nv = 1", "importlib.reload(again)", "one = again.v"],
    "exec": ["exec('o' + 'ne = 1')"],
    "failed rebinding": ["one = 1", "one = 1 / 0"],
    "saved to a file": ["np.save('kept.npy', [1])", "one = np.load('kept.npy')[0]"],
    "file by a variable": ["path = 'note'", "with open(path, 'w') as f:\n    f.write('1')", "one = int(open(path).read())"],
    "unused missing library": ["import no_such_library_here", "import math, os", "one = math.floor(1.5)"],
    "tqdm": ["from tqdm.auto import tqdm", "one = sum(1 for _ in tqdm(range(1)))"],
    "tqdm in a loop": ["from tqdm import trange", "for one in trange(2):\n    pass"],
    "handed-in module": ["import toolbox", "one = toolbox.unit()"],
    "handed-in star": ["from toolbox import *", "one = unit()"],
    "handed-in data": ["one = np.loadtxt('table.csv')"],
    "run": ["%run toolbox.py", "one = unit()"],
    "writefile": ["%%writefile written.py\nvalue = 1", "from written import value as one"],
    "time over capture": ["%%time\n%%capture\none = 1"],
    "timed line": ["%time one = 1"],
    "timeit": ["one = 1", "%%timeit -n1 -r1\none = 2"],
    "shell": ["!echo hello\n%matplotlib inline\none = 1"],
    "pylab": ["%pylab inline", "one = int(ones(2)[0])"],
    "await": ["async def later():\n    return 1", "one = await later()"],
    "last result": ["3 - 2", "one = _"],
    "result before last": ["3 - 2", "print()", "5", "one = __"],
    "numbered result": ["3 - 2", "one = Out[COUNT]"],
    "pool": ["from multiprocessing import Pool", "with Pool(2) as pool:\n    (one,) = pool.map(abs, [-1])"],
    "executor": ["from concurrent.futures import ProcessPoolExecutor as P", "with P() as ex:\n    one = ex.submit(abs, -1).result()"],
}  # fmt: skip
# Right on Colab, whose Python is newer than ours and whose NumPy is older.
COLAB_WAYS = {
    "nested quotes": ["info = {'a': 1}\nprint(f'{info['a']}')\none = info['a']"],
    "needed nested quotes": ["info = {'a': 1}\none = int(f'{info['a']}{'\\n'.join([])}')"],
    "type statement": ["type Vector = list[float]\none = 1"],
    "seaborn beside math": ["import seaborn, math\none = math.floor(1.5)"],
    "trapz": ["one = np.trapz([1, 1])"],
    "in1d": ["one = np.in1d([2], [2]).sum()"],
    "float of an array": ["import math\none = float(np.ones(1)) * math.exp(np.zeros((1, 1)))"],
    "array into an entry": ["v = np.zeros(2)\nv[0] = np.ones(1) / 2\nv[0] += np.ones(1) / 2\none = v[0]"],
    "sum of a generator": ["one = np.sum(x for x in [1])"],
}  # fmt: skip
HELD_WAYS = {
    "seaborn": (["import seaborn as sns", "one = len(sns.color_palette(n_colors=1))"], "`seaborn`"),
    "generic function": (["def same[T](x: T) -> T:\n    return x", "one = same(1)"], "newer Python"),
    "batched": (["from itertools import batched", "one = len(list(batched([1], 1)))"], "`batched`"),
    "newshape": (["one = np.reshape([1], newshape=())"], "`newshape`"),
    "event loop": (["import asyncio", "one = await asyncio.sleep(0.01, 1)"], "cannot reach"),
}  # fmt: skip
# NAME is an answer that has just been checked.
SCRATCH = [
    "NAME = 0",
    "del NAME",
    "for NAME in range(2): pass",
    "print(NAME)",
    "one = None",
    "1 / 0",
    "this is not ) Python",
    "from scipy.special import *",
    "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    "%timeit -n1 -r1 1 + 1",
    "with open('diary.txt', 'a') as diary:\n    diary.write('x')",
]


def depending(notebook, name, cells, one="one"):
    """Put `cells` above an answer, which then works only if they have run. Returns them."""
    answer = cell(notebook, name)
    if found := re.search(rf"(?ms)^def {name}\(.*?\):\n", answer["source"]):
        answer["source"] = answer["source"].replace(found[0], f"{found[0]}    assert {one} == 1\n")
    else:
        draft = re.sub(rf"(?m)^{name} = ", "draft = ", answer["source"])
        answer["source"] = f"{draft}\n{name} = draft if {one} == 1 else None"
    made = [code(re.sub(r"\bone\b", one, each).replace("'ne =", f"'{one[1:]} =")) for each in cells]
    notebook["cells"][position(notebook, name) : position(notebook, name)] = made
    return made


def number(cells):
    """Count the cells as a kernel would if they were run in this order."""
    for count, each in enumerate((each for each in cells if each["cell_type"] == "code"), 1):
        each["execution_count"] = count
        each["source"] = each["source"].replace("COUNT", str(count - 1))

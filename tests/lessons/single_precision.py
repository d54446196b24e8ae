"""Any answer, as it would be in float32."""

import ast

import numpy as np

from grader.kit.cells import statements

FORMS = ("inputs", "result", "cast back")


def _cast(value, dtype):
    if isinstance(value, dict):
        return {key: _cast(item, dtype) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_cast(item, dtype) for item in value)
    if isinstance(value, float | np.floating):
        return dtype(value)
    is_float = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return value.astype(dtype) if is_float else value


class _RoundEveryStep(ast.NodeTransformer):
    """Integer labels and `np.zeros` would otherwise take the work back to float64."""

    def visit_BinOp(self, node):
        return ast.Call(ast.Name("_single", ast.Load()), [self.generic_visit(node)], [])


def in_float32(lesson, name, spelling, form):
    """A namespace in which the answer has float32 inputs, a float32 result, or only float32."""
    cell = lesson.answer_cell(name, spelling)
    used = set().union(*(statement.reads for statement in statements(cell)))
    tree = ast.parse(lesson.standalone(used) + cell)
    if form == "cast back":
        tree = ast.fix_missing_locations(_RoundEveryStep().visit(tree))
    namespace = {"_single": lambda value: _cast(value, np.float32)}
    exec(compile(tree, name, "exec"), namespace)
    function = namespace[name]

    def answer(*args, **kwargs):
        if form == "result":
            return _cast(function(*args, **kwargs), np.float32)
        result = function(*_cast(args, np.float32), **_cast(kwargs, np.float32))
        return _cast(result, np.float64) if form == "cast back" else result

    return {name: answer}

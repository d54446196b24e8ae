"""Run a student's cells outside Jupyter, the way that grading does."""

import __future__

import ast
from collections.abc import Collection, Iterable
from typing import Any

from .cells import Statement

_SHOWING = {"print", "display", "help", "check", "hint", "progress", "plt", "plots"}


class _Inert:
    """Stands in for the IPython shell, so that magics and `!commands` do nothing."""

    def __getattr__(self, name: str) -> Any:
        return lambda *args, **kwargs: None


def fresh_namespace() -> dict[str, Any]:
    from IPython.display import display

    return {
        "__name__": "__main__",
        "display": display,
        "get_ipython": _Inert,
        "input": lambda prompt="": "",
    }


def execute(source: str, namespace: dict[str, Any], is_result: bool = False) -> Any:
    """Run a statement as IPython would. `is_result` marks an expression that ends its cell."""
    future = __future__.annotations
    flags = future.compiler_flag if namespace.get("annotations") is future else 0
    result = eval(compile(source, "<cell>", "eval" if is_result else "exec", flags), namespace)
    if result is not None:
        namespace["_"] = result
    return result


def uses_results(program: Iterable[Statement]) -> bool:
    """Whether anything reads `_`, the result of the cell before."""
    return any("_" in statement.reads - statement.binds for statement in program)


def only_shows(statement: Statement, answers: Collection[str], keep_results: bool) -> bool:
    """Whether this just prints, plots or tries out an answer, and so cannot affect a mark."""
    if not isinstance(statement.node, ast.Expr) or statement.binds:
        return False
    root = statement.node.value
    while isinstance(root, ast.Call | ast.Attribute):
        root = root.func if isinstance(root, ast.Call) else root.value
    if keep_results:
        return getattr(root, "id", None) in _SHOWING
    if not isinstance(root, ast.Name):
        return not any(isinstance(node, ast.Attribute) for node in ast.walk(root))
    return root.id in _SHOWING or (
        root.id in answers
        and not isinstance(getattr(statement.node.value, "func", 0), ast.Attribute)
    )


def rebuilding(name: str, program: list[Statement], keep: Collection[str]) -> list[str]:
    """The statements that make `name` anew from the names in `keep`, as those now stand.

    An expression holds the value that its inputs had when it was built, so replacing a wrong
    earlier step has no effect until these are run again.
    """
    stale, chosen = set(keep), []
    for statement in needed_for({name}, program, without=keep):
        if statement.reads & stale:
            stale |= statement.binds
            chosen.append(statement.source)
    return chosen


def needed_for(
    names: Iterable[str], program: list[Statement], without: Collection[str] = ()
) -> list[Statement]:
    """The statements of `program` on which the final values of `names` depend, in order."""
    wanted, chosen = set(names), []
    for statement in reversed(program):
        if statement.binds & wanted and statement.binds.isdisjoint(without):
            wanted = (wanted - statement.binds) | statement.reads
            chosen.append(statement)
    return chosen[::-1]

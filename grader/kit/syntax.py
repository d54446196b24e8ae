"""Turn a cell into Python that this interpreter can parse, a statement at a time if need be."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator

# CPython 3.11 keeps one depth counter for all threads, and its parser fails if two interleave.
PARSING = threading.Lock()

# These magics only wrap code that still has to run. Their lines stay, so that numbers hold.
_CELL_WRAPPER = re.compile(r"\A((?:[ \t]*(?:#.*)?\n)*+)[ \t]*%%(?:time|capture|prun)\b.*")
_LINE_WRAPPER = re.compile(r"^([ \t]*(?:\w[\w, ]*= *)?)%(?:time|prun)\b[ \t]*", re.MULTILINE)
_STRING = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_FIELD = rf"""\{{(?:[^{{}}'"]|{_STRING}|\{{[^{{}}]*+\}})*+\}}"""
_F_STRING = re.compile(
    rf"""\b(?P<prefix>[fF][rR]?|[rR][fF])(?P<quote>['"])(?!(?P=quote))"""
    rf"""(?P<body>(?:\{{\{{|\\[^{{]|{_FIELD}|(?!(?P=quote))[^{{\n])*+)(?P=quote)"""
)
_NEWER = re.compile(
    r"""^\s*(def|class) +\w+\[.*\] *\(|^class +\w+\[.*\]:|^\s*type +\w+(\[.*\])? *=|"""
    r"""(?<![\w'"])t['"].*\{|^\s*except +[\w.]+ *,[\w., ]+:""",
    re.MULTILINE,
)
_STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_UNFINISHED = ("never closed", "unterminated triple", "unexpected EOF")
_MOST_ERRORS, _MOST_JOINED = 5, 200

# Text, the number of lines above it in its cell, and its tree or why it has none.
Piece = tuple[str, int, ast.Module | SyntaxError]


def pieces(source: str) -> list[Piece]:
    """The whole cell if it parses. Otherwise its parts, so that an error costs one statement."""
    source = re.sub(r"\r\n?", "\n", source)
    if not isinstance(tree := _parse(source), SyntaxError):
        return [(source, 0, tree)]
    while (unwrapped := _CELL_WRAPPER.sub(r"\1", source)) != source:
        source = unwrapped
    source = _F_STRING.sub(_in_triple_quotes, _LINE_WRAPPER.sub(r"\1", source))
    above = source[: len(source) - len(source.lstrip())].count("\n")
    source = _without_magics(source.split("\n", above)[-1])
    if not isinstance(tree := _parse(source), SyntaxError):
        return [(source, above, tree)]
    return list(_salvage(source.split("\n"), above))


def is_newer(source: str) -> bool:
    """Whether text that does not parse here is written in a later Python's syntax."""
    return bool(_NEWER.search(source))


def _parse(source: str) -> ast.Module | SyntaxError:
    try:
        with PARSING:
            if "\\" not in source:
                return ast.parse(source)
            with warnings.catch_warnings(action="ignore"):  # LaTeX in a docstring is a bad escape.
                return ast.parse(source)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        # The parser's ways of refusing a null byte and deep nesting. Any other failure is ours.
        return SyntaxError(f"cannot be read as Python ({type(error).__name__})")


def _without_magics(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return str(TransformerManager().transform_cell(source))
    except (SyntaxError, RuntimeError, ValueError, IndexError):
        return source  # Too broken for IPython as well. The parser will say where.


def _in_triple_quotes(found: re.Match[str]) -> str:
    """Python 3.12 lets a field hold the string's own quotes, line breaks and backslashes."""

    def unescaped(string: re.Match[str]) -> str:
        if "\\" not in string[0] or isinstance(tree := _parse(string[0]), SyntaxError):
            return string[0]
        codes = list(map(ord, ast.literal_eval(tree.body[0].value)))  # type: ignore[attr-defined]
        return f"str().join(map(chr, {codes}))"

    body = re.sub(_FIELD, lambda field: re.sub(_STRING, unescaped, field[0]), found["body"])
    quotes = '"""' if found["quote"] == "'" and not body.endswith('"') else found["quote"] * 3
    newer = f"{found['prefix']}{quotes}{body}{quotes}"
    is_old = not isinstance(_parse(found[0]), SyntaxError)
    return found[0] if is_old or isinstance(_parse(newer), SyntaxError) else newer


def _salvage(lines: list[str], above: int) -> Iterator[Piece]:
    starts = [
        at
        for at, line in enumerate(lines)
        if at == 0 or (_STARTS_STATEMENT.match(line) and not lines[at - 1].startswith("@"))
    ]
    starts.append(len(lines))
    first, errors = 0, 0
    while first < len(starts) - 1:
        end = first + 1 if errors < _MOST_ERRORS else len(starts) - 1
        tree = _parse(text := "\n".join(lines[starts[first] : starts[end]]))
        # An open bracket or string may be closed by lines that start in the margin.
        if isinstance(tree, SyntaxError) and any(sign in tree.msg for sign in _UNFINISHED):
            for further in range(end + 1, min(end + _MOST_JOINED, len(starts))):
                longer = "\n".join(lines[starts[first] : starts[further]])
                if not isinstance(whole := _parse(longer), SyntaxError):
                    text, tree, end = longer, whole, further
                    break
        yield text, above + starts[first], tree
        first, errors = end, errors + isinstance(tree, SyntaxError)

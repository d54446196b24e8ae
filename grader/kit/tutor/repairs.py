"""Search for one or two small edits that make an answer right on the visible cases."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..judge import has_value
from ..plain import numbers_in, same
from ..relations import Finding, quantities, relate
from ..spec import Known
from .bench import Bench
from .edits import HARMLESS, KINDS, REVERSIBLE, Edit, edits, unlikeliness

_RANKS = sorted({rank for rank, _ in KINDS.values()})
_MOST_LEADS = 12
# The promise of a result that is the right one times a simple factor.
_SCALED = 5


@dataclass(frozen=True)
class Repair:
    """`edits` make the answer right. If it is not `whole`, they put more of the cases right, or
    leave only the mistake `then`.
    """

    edits: tuple[Edit, ...]
    then: Known | Finding | None = None
    whole: bool = True


class Search:
    """`indices` are the cases to get right, with the most telling first."""

    def __init__(self, bench: Bench, indices: list[int], out_of_time: Callable[[], bool]) -> None:
        self.bench, self.spec, self._out_of_time = bench, bench.spec, out_of_time
        self._indices, self._others = indices, bench.others()
        self._first = self.spec.cases[indices[0]]
        self._wanted = numbers_in(self.spec.expected[indices[0]].value)
        sizes = [1.0, 2.0, np.log(10), *filter(None, quantities(self.spec, self._first).values())]
        self._factors = np.abs(np.array([*sizes, *(1 / size for size in sizes)]))
        right = self.spec.expected[indices[0]].value
        functions = (np.exp, np.log, np.square, np.sqrt, np.reciprocal, lambda x: 1 - x)
        is_array = isinstance(right, np.ndarray)
        self._nearly = {_key(np.asarray(f(right * 1.0))) for f in functions if is_array}
        bench.build()
        self._start, self._was_right = bench.result(self._first), self._right()
        self._known = {
            _key(seen.value): known
            for known in reversed(self.spec.mistakes)
            if not (seen := known.observations[indices[0]]).error
        }

    def likeliest(self) -> Repair | None:
        found = (edit for edit, result in self._trials([0]) if self._passes(result))
        return next((Repair((edit,)) for edit in found), None)

    def best(self) -> Repair | None:
        """Likely edits first, and pairs of likely ones before a single far-fetched one."""
        leads: dict[object, tuple[int, Edit]] = {}
        lesser: dict[str, Repair] = {}
        for ranks, second in (([0, 1], [0]), ([2, 3], [0, 1])):
            for edit, result in self._trials(ranks):
                if self._passes(result) and self._is_sound(edit):
                    if edit.kind != "wrong-part":
                        return Repair((edit,))
                    lesser.setdefault("located", Repair((edit,)))
                elif (key := _key(result)) not in leads and edit.kind != "wrong-part":
                    leads[key] = self._promise(result), edit
                    is_reversible = edit.kind in REVERSIBLE and not _flips_a_test(edit)
                    if is_reversible and (known := self._recognised(result)):
                        lesser.setdefault("known", Repair((edit,), known, whole=False))
                    elif is_reversible and leads[key][0] == _SCALED and (rest := self._related()):
                        lesser.setdefault("related", Repair((edit,), rest, whole=False))
                    elif edit.kind in HARMLESS and self._is_better(result):
                        lesser.setdefault("better", Repair((edit,), whole=False))
            ordered = sorted(leads.values(), key=lambda lead: -lead[0])
            if repair := self._pair(
                (edit, [*second, 2] if promise > 3 and second[1:] else second)
                for promise, edit in ordered[:_MOST_LEADS]
                if promise
            ):
                return repair
        for kind in ("known", "related", "located", "better"):
            if kind in lesser:
                return lesser[kind]
        # One edit for each distinct result, since those that agree there lead to the same place.
        unchanged = None, _key(self._start)
        firsts = [edit for key, (_, edit) in leads.items() if key not in unchanged]
        firsts = [edit for edit in firsts if KINDS[edit.kind][0] < 2]
        found = (self._pair((first, [rank]) for first in firsts) for rank in _RANKS)
        return next(filter(None, found), None)

    def _pair(self, firsts: Iterable[tuple[Edit, list[int]]]) -> Repair | None:
        """From first edits, each with the ranks to try after it."""
        found = ((edit, other) for edit, ranks in firsts if (other := self._second(edit, ranks)))
        # Algebra has many ways to one value, so the first pair in a derivation may be chance.
        pairs = islice(found, _MOST_LEADS if self.spec.kind == "derivation" else 1)
        best = min(pairs, key=lambda pair: sum(map(unlikeliness, pair)), default=None)
        return Repair(best) if best else None

    def _is_better(self, first: object) -> bool:
        """Whether this keeps every case that was right, and gains others beyond mere chance."""
        if not has_value(self.spec, self._indices[0], first):
            return False
        right = self._right()
        gained = sum(
            numbers_in(self.spec.expected[at].value).size for at in right - self._was_right
        )
        return right > self._was_right and gained > 1

    def _right(self) -> set[int]:
        results = {at: self.bench.result(self.spec.cases[at]) for at in self._indices}
        return {at for at, result in results.items() if has_value(self.spec, at, result)}

    def _second(self, first: Edit, ranks: list[int]) -> Edit | None:
        with first.made():
            for edit, result in self._trials(ranks):
                is_right = self._passes(result) and _are_apart(first, edit)
                if is_right and self._is_sound(first) and self._is_sound(edit):
                    return edit
        return None

    def _trials(self, ranks: list[int]) -> Iterator[tuple[Edit, object]]:
        """Each edit and its result on the first case. The bench is left built with that edit."""
        for rank in ranks:
            for piece in self.bench.pieces if not self._out_of_time() else ():
                for edit in edits(
                    piece.node, rank, self._others, self.bench.modules, len(self.spec.landmarks)
                ):
                    if self._out_of_time() or not self.bench.is_small:
                        return
                    try:
                        with edit.made():
                            self.bench.build()
                    except Exception:
                        continue
                    yield edit, self.bench.result(self._first)

    def _passes(self, first: object) -> bool:
        cases, (index, *rest) = self.spec.cases, self._indices
        return has_value(self.spec, index, first) and all(
            has_value(self.spec, at, self.bench.result(cases[at])) for at in rest
        )

    def _is_sound(self, edit: Edit) -> bool:
        """Whether an edit that passes does so for a good reason."""
        spec, bench = self.spec, self.bench
        if edit.kind == "spare-statement":
            # Without its assignment, a name would be the notebook's.
            code = bench.scope[bench.piece_of(edit.place).node.name].__code__
            targets = getattr(edit.place, "targets", ())
            return all(getattr(each, "id", "") not in code.co_names for each in targets)
        # Another name may suit the first cases by chance, or by writing into an argument.
        return edit.kind not in ("name", "wrong-value") or all(
            has_value(spec, at, bench.result(case, _lock if edit.kind == "wrong-value" else len))
            for at, case in enumerate(spec.cases)
            if not spec.guidance[case.part]
        )

    def _related(self) -> Finding | None:
        cases = [self.spec.cases[at] for at in self._indices]
        wanted = [self.spec.expected[at].value for at in self._indices]
        return relate(self.spec, cases, list(map(self.bench.result, cases)), wanted)

    def _recognised(self, first: object) -> Known | None:
        known = self._known.get(_key(first))
        agrees = known and all(
            same(self.bench.result(self.spec.cases[at]), known.observations[at].value, 1e-6, 1e-9)
            for at in self._indices
        )
        return known if agrees else None

    def _promise(self, result: object) -> int:
        """How much nearer to right it looks than the answer as it stands."""
        if isinstance(result, BaseException) or _key(result) == _key(self._start):
            return 0
        got, wanted = numbers_in(result), self._wanted
        shapes = (
            getattr(x, "shape", 0) for x in (result, self.spec.expected[self._indices[0]].value)
        )
        is_shaped = len(set(shapes)) == 1 and got.size == wanted.size
        if is_shaped and (scale := wanted @ wanted):
            ratio = got @ wanted / scale
            if np.isclose(abs(ratio), self._factors, 1e-6, 0).any() and np.allclose(
                got, ratio * wanted
            ):
                return _SCALED
        if _key(result) in self._known or _key(result) in self._nearly:
            return 4
        start = self._start
        was_shaped = not isinstance(start, BaseException) and numbers_in(start).size == wanted.size
        if not was_shaped or not np.isfinite(numbers_in(start)).all():
            return 1 + is_shaped + bool(np.isfinite(got).all())
        agreeing = [
            np.isclose(each, wanted).sum() for each in (got, numbers_in(start)) if is_shaped
        ]
        return int(bool(agreeing) and agreeing[0] > agreeing[1])


def _key(result: object) -> object:
    if isinstance(result, BaseException):
        return None
    return getattr(result, "shape", None), (numbers_in(result).astype(np.float32) + 0).tobytes()


def _lock(arguments: list[object]) -> None:
    for each in arguments:
        if isinstance(each, np.ndarray):
            each.setflags(write=False)


def _flips_a_test(edit: Edit) -> bool:
    return edit.kind == "sign" and isinstance(edit.place, ast.Compare)


def _are_apart(first: Edit, second: Edit) -> bool:
    """An edit of an edit says nothing about the student's own code."""
    if second.kind == "wrong-part":
        return all(first.place is not each for each in ast.walk(second.place))
    # Between them, a sign and a complement can shift any value by 1.
    if {first.kind, second.kind} == {"sign", "missing-complement"}:
        return False
    return (
        _span(first.place) != _span(second.place)
        or first.kind != second.kind
        or isinstance(first.place, ast.BinOp)
    )


def _span(node: ast.AST) -> tuple[object, ...]:
    return tuple(getattr(node, each, None) for each in node._attributes)

"""Choose the statements to run for an answer: what it depends on, and more if that fails.

`progress()`, grading and the hidden tests all choose through here.
"""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from .cells import ANY_NAME, ITS_ARGUMENTS
from .program import SHOWING, Moment, Program, Step

Plan = tuple[Step, ...]

_BUILT_IN = frozenset({*vars(builtins), "display", "get_ipython", "Out", "_", "__", "___"})
# A statement that calls one of these may do anything to anything.
_DYNAMIC = frozenset({"exec", "eval", "globals", "locals", "vars", "setattr", "open", "next"})
_ONLY_LOOKING = frozenset({"timeit", "matplotlib", "pip", "!"})
_MOST_MOMENTS = 4


class Planner:
    def __init__(self, program: Program, functions: Collection[str]) -> None:
        """`functions` are the answers that have to be callable."""
        self.program, self._functions = program, functions
        self._stars = [step for step in program.steps if ANY_NAME in step.affects]
        self._first: dict[str, int] = {}
        for step in reversed(program.steps):
            self._first |= dict.fromkeys(step.affects, step.at)

    def first(self, name: str) -> Plan:
        """What makes the answer as it stood at its check."""
        return self._needed(self._moments(name)[0])

    def states(self, name: str) -> list[Plan]:
        """The answer at its checks and at the end. It gets the best of these."""
        moments = self._moments(name)
        plans = [self._needed(moment) for moment in moments]
        if self._stars:
            plans += (self._needed(moment, in_order_only=True) for moment in moments)
        # `gradient = gradient(...)` in a scratch cell is no reason for later answers to fail.
        if reused := [step for step in self._reusing if name not in step.statement.binds]:
            plans += (self._needed(self._restored(reused, m), without=reused) for m in moments)
        return list(dict.fromkeys(plans))

    def wider(self, name: str, everything: bool, failed: Collection[Step] = ()) -> list[Plan]:
        """With the student's statements that might have had a hand in it, or with all of them.

        The steps that `failed` left in force whatever they were to replace.
        """
        moments, plans = self._moments(name), []
        for moment in dict.fromkeys((moments[0], moments[-1])):
            own = [step for step in self.program.steps[: moment.at] if step.own]
            own = own if everything else list(self._meddling(own))
            # Any function that they make may be called by a path that we cannot see.
            reach = moment.reach.union(*(step.statement.reads_when_called for step in own))
            plans.append(self._needed(Moment(moment.at, reach), own, failed=failed))
        return plans

    def shared(self, plans: dict[str, Plan]) -> tuple[Plan, list[str]]:
        """All of these first plans as one, and the answers that it leaves as their own would."""
        union = in_order(step for plan in plans.values() for step in plan)

        def is_undisturbed(name: str) -> bool:
            moment = self._moments(name)[0]
            later = (step for step in union if step.at >= moment.at)
            reach = (moment.reach if name in self._functions else {name}) | {ANY_NAME}
            return all(step.affects.isdisjoint(reach) for step in later)

        return union, [name for name in plans if is_undisturbed(name)]

    def is_usurper(self, step: Step, name: str) -> bool:
        """An import below the check, which takes the answer's name by chance and is no answer."""
        taken = self.program.from_a_library(step.statement)
        is_below = step.at >= self.program.checks.get(name, len(self.program.steps))
        return is_below and not taken.isdisjoint((name, ANY_NAME))

    def _moments(self, name: str) -> list[Moment]:
        *checks, end = self.program.moments[name]
        begun = min(self._first.get(each, end.at) for each in (name, ANY_NAME))
        moments = list(dict.fromkeys([*(each for each in checks if each.at > begun), end]))
        return moments if len(moments) <= _MOST_MOMENTS else moments[:2] + moments[-2:]

    def _needed(
        self,
        moment: Moment,
        given: Collection[Step] = (),
        without: Collection[Step] = (),
        failed: Collection[Step] = (),
        in_order_only: bool = False,
    ) -> Plan:
        """The steps that `moment` depends on, and those that the `given` ones do."""
        chosen, given, without, unbound = set[Step](), set(given), set(without), set[str]()
        waiting = [(moment.at, moment.reach)]
        for end, wanted in waiting:
            lacking = self._unbound(wanted, end)
            for step in reversed(self.program.steps[:end]):
                if (step in given or not step.affects.isdisjoint(wanted)) and step not in without:
                    chosen.add(step)
                    wanted = wanted if step in failed else wanted - step.statement.replaces
                    wanted |= step.uses
                    lacking |= self._unbound(step.uses, step.at)
            for name in lacking - unbound:
                if name in self._first and not in_order_only:
                    # Cells are run out of order, so a name may be made below where it is used.
                    waiting.append((self._made(name, moment.at), self.program.reach([name])))
                elif name.isidentifier() and self._stars and given.isdisjoint(self._stars):
                    given.update(self._stars)
                    waiting.append((moment.at, frozenset()))
            unbound |= lacking
        return in_order(chosen)

    def _unbound(self, names: Iterable[str], at: int) -> set[str]:
        return {name for name in names if self._first.get(name, at) >= at} - _BUILT_IN

    def _made(self, name: str, not_before: int) -> int:
        """Where the first value of `name` is finished, and is about to be replaced."""
        later = self.program.steps[max(self._first[name] + 1, not_before) :]
        again = (s.at for s in later if name in s.statement.replaces and name not in s.uses)
        return next(again, len(self.program.steps))

    @cached_property
    def _reusing(self) -> list[Step]:
        """The steps that put something else under an answer's name, once it has been checked."""
        checks = self.program.checks
        return [
            step
            for step in self.program.steps
            if step.own and not step.statement.is_function
            if any(
                self._first[name] < checks.get(name, -1) <= step.at for name in step.statement.binds
            )
        ]

    def _restored(self, reused: list[Step], moment: Moment) -> Moment:
        """What the answers that were displaced can reach has to be there too."""
        names = {each for step in reused for each in step.statement.binds} & moment.reach
        reaches = (self._moments(each)[0].reach for each in names & self.program.answers)
        return Moment(moment.at, moment.reach.union(*reaches))

    def _meddling(self, steps: list[Step]) -> Iterator[Step]:
        """Those that may do more than their text shows. Working out a value or drawing does not."""
        showing, modules = set(SHOWING), self.program.modules
        harmless = (_BUILT_IN - _DYNAMIC) | self.program.answers | {""}
        for step in steps:
            statement, effects = step.statement, step.statement.effects
            if effects.called and effects.called <= showing:
                showing |= statement.binds  # Such as `ax`.
            if statement.is_plain_function:
                continue
            if (
                effects.called - harmless - showing - modules
                or (effects.told | effects.changes) - showing
                or effects.magics - _ONLY_LOOKING
                or ANY_NAME in step.affects
                or isinstance(statement.node, ast.ClassDef)
            ):
                yield step


def may_leave_traces(step: Step) -> bool:
    """Whether running it, or calling it, could change what another answer does."""
    statement = step.statement
    changes = statement.changes_when_called - {ITS_ARGUMENTS}
    is_plain = statement.is_plain_function and not statement.effects.imports
    is_simple = is_plain or isinstance(statement.node, ast.Assign)
    return step.own and bool(changes or statement.effects.called & _DYNAMIC or not is_simple)


def in_order(steps: Iterable[Step]) -> Plan:
    return tuple(sorted(set(steps), key=lambda step: step.at))

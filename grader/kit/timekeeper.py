"""Share a notebook's time among its statements, however often each has to be run."""

from collections.abc import Callable

from . import limits
from .program import Step
from .replay import Ran


class Timekeeper:
    def __init__(self) -> None:
        # By step, the references that stood in, and whether it was run only on a guess.
        self._known: dict[tuple[Step, tuple[str, ...], bool], Ran] = {}
        self._spent = {False: 0.0, True: 0.0}

    @property
    def transcript(self) -> dict[Step, Ran]:
        """What each needed step did with the student's own answers."""
        return {key[0]: ran for key, ran in self._known.items() if not any(key[1:])}

    def run(
        self, run: Callable[[float], Ran], step: Step, stand_ins: tuple[str, ...], is_guess: bool
    ) -> Ran:
        """`run` is given the seconds allowed. Guesses take nothing from needed steps."""
        before = self._known.get((step, stand_ins, is_guess))
        left = limits.NOTEBOOK_SECONDS - self._spent[is_guess]
        is_over = left < (0 if is_guess else -limits.NOTEBOOK_SECONDS)
        if step.statement.error:
            ran = Ran(error="SyntaxError", detail=step.statement.error)
        elif before and before.halt:
            ran = before
        elif is_over and not before and not step.statement.is_definition:
            ran = Ran(halt="timed_out")
        else:
            least = limits.LAST_SECONDS + 2 * (before.seconds if before else 0)
            ran = run(least if is_guess and not step.statement.is_import else max(left, least))
            # A repeat is our doing, so it is free. A halt also costs the restart that follows.
            cost = (0 if before else ran.seconds) + bool(ran.halt) * limits.LAST_SECONDS
            self._spent[is_guess] += cost
        self._known[step, stand_ins, is_guess] = ran
        return ran

"""The time that code is given, and how it is counted. docs/sandbox.md lists these."""

from dataclasses import dataclass

# For all the statements that a notebook's answers depend on. Once that is used up, each still
# gets `LAST_SECONDS`, until as much again has gone. So does one that an answer only might need.
NOTEBOOK_SECONDS = 60.0
LAST_SECONDS = 1.0
# For an answer's visible cases, and again for its hidden ones: first beside the other answers,
# then alone, and longer if there is reason to think that it ends.
GLANCE_SECONDS = 0.2
ANSWER_SECONDS = 4.0
PATIENT_SECONDS = 20.0
WALL_CLOCK_FACTOR = 15
TICK = 0.1


@dataclass
class Budget:
    """Time that a step has used: on a core or asleep, but not waiting for a busy machine."""

    seconds: float
    used: float = 0.0
    ticks: int = 0
    cpu: float | None = None

    def charge(self, cpu: float, asleep: bool) -> None:
        """To be called once a `TICK`."""
        worked = 0.0 if self.cpu is None else max(cpu - self.cpu, 0.0)
        self.used += max(worked, TICK if asleep and self.ticks else 0.0)
        self.cpu, self.ticks = cpu, self.ticks + 1

    @property
    def spent(self) -> bool:
        backstop = WALL_CLOCK_FACTOR * max(self.seconds, ANSWER_SECONDS)
        return self.used >= self.seconds or self.ticks * TICK > backstop

"""Count what a class did: how scores spread, and which answers went wrong in the same way."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from grader.reports.wording import tone
from grader.results import ExerciseResult, Item, StudentResult

_FAILED = ("wrong", "crashed", "timed_out")


@dataclass(frozen=True)
class Rate:
    """How many answers to `item` there were of each tone, and their mean mark."""

    item: Item
    tones: Counter[str]
    mean: float | None

    @property
    def passed(self) -> float | None:
        """The share with full marks, of the answers that are not waiting for a person."""
        marked = self.tones.total() - self.tones["waiting"]
        return self.tones["full"] / marked if marked and not self.item.written else None


@dataclass(frozen=True)
class Group:
    """Students whose answers to `item` failed alike. `example` is the answer by `author`."""

    item: Item
    students: list[StudentResult]
    author: StudentResult

    @property
    def example(self) -> ExerciseResult:
        return self.author.exercises[self.item.name]


@dataclass(frozen=True)
class Hold:
    """The answers that are held for one reason, each with its student and its exercise's name."""

    remedy: str
    answers: list[tuple[StudentResult, str, ExerciseResult]]

    @property
    def students(self) -> list[StudentResult]:
        return list({student.id: student for student, _, _ in self.answers}.values())


def holds(items: Sequence[Item], students: Sequence[StudentResult]) -> list[Hold]:
    """Largest first. An answer that has been marked by hand is no longer waiting."""
    by_remedy = defaultdict(list)
    for student in students:
        for item in items:
            answer = student.exercises.get(item.name)
            if answer and answer.outcome == "held" and answer.score is None:
                by_remedy[answer.remedy or answer.message].append((student, item.name, answer))
    found = [Hold(remedy, answers) for remedy, answers in by_remedy.items()]
    return sorted(found, key=lambda hold: -len(hold.students))


def tenths(students: Sequence[StudentResult]) -> list[int]:
    """How many scores lie in each tenth of the maximum. Full marks join the last."""
    bins = Counter(
        min(9, max(0, int(round(10 * student.score / student.max_score, 6))))
        for student in students
        if student.score is not None and student.max_score
    )
    return [bins[tenth] for tenth in range(10)]


def rate(item: Item, students: Sequence[StudentResult]) -> Rate:
    answers = [s.exercises[item.name] for s in students if item.name in s.exercises]
    scores = [answer.score for answer in answers if answer.score is not None]
    return Rate(item, Counter(map(tone, answers)), sum(scores) / len(scores) if scores else None)


def named_mistakes(items: Sequence[Item], students: Sequence[StudentResult]) -> list[Group]:
    return _groups(items, students, lambda each: each.mistake and (each.mistake, each.behaviour))


def unrecognised(items: Sequence[Item], students: Sequence[StudentResult]) -> list[Group]:
    def behaviour(answer: ExerciseResult) -> Hashable:
        return None if answer.mistake else answer.behaviour or (answer.outcome, answer.message)

    return _groups(items, students, behaviour)


def _groups(
    items: Sequence[Item],
    students: Sequence[StudentResult],
    kind: Callable[[ExerciseResult], Hashable],
) -> list[Group]:
    """Largest first. The shortest answer is the example, as the easiest to read."""
    groups = []
    for item in items:
        alike: dict[Hashable, list[StudentResult]] = defaultdict(list)
        for student in students:
            answer = student.exercises.get(item.name)
            if answer and answer.outcome in _FAILED and (key := kind(answer)):
                alike[key].append(student)
        for members in alike.values():
            author = min(members, key=lambda s: len(s.exercises[item.name].answer) or float("inf"))
            groups.append(Group(item, members, author))
    return sorted(groups, key=lambda group: -len(group.students))

"""Decide which row of the sheet each piece of work belongs to, or that nobody can tell.

Only an id and a name go in, so reading a download and filling a sheet later decide alike.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from grader.lms.brightspace import ID_PREFIX
from grader.lms.model import Roster, Student, label
from grader.lms.text import id_key, listing, spellings, squash, words

Index = dict[str, list[Student]]


@dataclass(frozen=True)
class Match:
    """`students` get the mark: one, or a whole group. Without any, `problem` says why."""

    students: tuple[Student, ...] = ()
    suspects: tuple[Student, ...] = ()
    problem: str = ""


def match(roster: Roster, names: Mapping[str, str]) -> dict[str, Match]:
    """`names` maps the id of each piece of work to the name that came with it, if any."""
    by_id = _index(roster, _id_keys)
    by_group = _index(roster, lambda student: [student.group.casefold()])
    by_name = _index(roster, _name_keys)
    owners = {work.casefold(): owner for work, owner in roster.owners.items()}
    anonymous = squash(roster.anonymous)
    names = {work: "" if squash(name) == anonymous else name for work, name in names.items()}

    found = {
        work: [s for s in _with_id(by_id, work) if _is_credible(roster, s, work, name)]
        for work, name in names.items()
    }
    # Where the sheet holds the download's ids, a name alone is only a namesake.
    has_ids = roster.system not in (None, "brightspace") or any(found.values())
    usernames = _leading_usernames(roster, by_id, names)

    matches = {}
    for work, name in names.items():
        who = label(work, name)
        if owner := owners.get(work.casefold()):
            unknown = f"course.toml gives the work of {who} to {owner}, who is not in the roster."
            matches[work] = _only(_with_id(by_id, owner), work, who, unknown)
        elif members := by_group.get(name.casefold()):
            matches[work] = Match(tuple(members))
        else:
            students = found[work] or usernames.get(work, [])
            # A file called `Ada Quill.ipynb` gives a name. The username `adaquill` does not.
            if not students and (" " in work or work != work.lower()):
                students = by_name.get(squash(work), [])
            if not students and (not has_ids or work.startswith(ID_PREFIX)):
                students = by_name.get(squash(name), [])
            unknown = f"{who} is not in the roster."
            if not students and (others := _with_id(by_id, work)):
                other = others[0]
                unknown = f"{who} has the id of {other.name}; {_settle(work, other)}."
            matches[work] = _only(students, work, who, unknown)
    return _without_rivals(matches, names, owners)


def _only(students: list[Student], work: str, who: str, unknown: str) -> Match:
    if len(students) == 1:
        return Match(tuple(students))
    if not students:
        return Match(problem=unknown)
    choices = " or ".join(student.label for student in students)
    return Match((), tuple(students), f"{who} could be {choices}; {_settle(work, students[0])}.")


def _without_rivals(
    matches: dict[str, Match], names: Mapping[str, str], owners: Mapping[str, str]
) -> dict[str, Match]:
    """Of two pieces of work for one row neither counts, unless the instructor named one."""
    claims: dict[Student, list[str]] = defaultdict(list)
    for work, found in matches.items():
        for student in found.students:
            claims[student].append(work)
    for student, works in claims.items():
        winners = [work for work in works if work.casefold() in owners] or works
        for work in works:
            if winners != [work]:
                rivals = listing([other for other in works if other != work])
                problem = (
                    f"{label(work, names[work])} fits {student.label}, but so does {rivals}; "
                    f"{_settle(work, student)}."
                )
                rest = tuple(other for other in matches[work].students if other != student)
                matches[work] = Match(rest, (student,), problem)
    return matches


def _settle(work: str, student: Student) -> str:
    line = f'"{work}" = "{student.ids[0]}"'
    return f"say whose it is under `[owners]` in course.toml, with a line such as `{line}`"


def _index(roster: Roster, keys: Callable[[Student], Iterable[str]]) -> Index:
    index: Index = defaultdict(list)
    for student in roster.students:
        for key in set(keys(student)) - {""}:
            index[key].append(student)
    return index


def _id_keys(student: Student) -> list[str]:
    return [id_key(form) for known in student.ids for form in {known, known.partition("@")[0]}]


def _name_keys(student: Student) -> list[str]:
    # Some Brightspace sites put the username first.
    username = squash(student.ids[0])
    return [key for name in spellings(student.name) for key in (name, username + name)]


def _with_id(by_id: Index, work: str) -> list[Student]:
    students = by_id.get(id_key(work), [])
    return [student for student in students if student.ids[0] == work] or students


def _is_credible(roster: Roster, student: Student, work: str, name: str) -> bool:
    """Ids of different kinds can be equal by chance, so then the names must not disagree."""
    key = id_key(work)
    # A bare number could be a Moodle group's, or from another system than the class list's.
    same_kind = key == id_key(student.ids[0]) and (roster.system == "canvas" or not key.isdecimal())
    if same_kind or not (name and student.name):
        return True
    given = squash(name)
    return all(word in given for word in words(student.name)) or any(
        SequenceMatcher(None, given, spelling).ratio() >= 0.7
        for spelling in spellings(student.name)
    )


def _leading_usernames(roster: Roster, by_id: Index, names: Mapping[str, str]) -> Index:
    """For a sheet without names, where the download puts a username before most of its own."""
    if any(student.name for student in roster.students):
        return {}
    found = {
        work: students
        for work, name in names.items()
        if work.startswith(ID_PREFIX)
        and len(parts := name.split()) > 2
        and (students := _with_id(by_id, parts[0]))
    }
    return found if 2 * len(found) > len(names) else {}

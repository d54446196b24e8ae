"""Decide which row of the sheet each piece of work belongs to, or that nobody can tell.

Only an id and a name go in, so reading a download and filling a sheet later decide alike.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from grader.lms.brightspace import ID_PREFIX
from grader.lms.model import Roster, Student, label
from grader.lms.text import id_key, index, listing, resembles, spellings, squash

Index = dict[str, list[Student]]


@dataclass(frozen=True)
class Match:
    """`students` get the mark: one, or a whole group. `problem` says why some may not."""

    students: tuple[Student, ...] = ()
    suspects: tuple[Student, ...] = ()
    problem: str = ""
    is_group: bool = False


def match(roster: Roster, names: Mapping[str, str]) -> dict[str, Match]:
    """`names` maps the id of each piece of work to the name that came with it, if any."""
    by_id = index(roster.students, _id_keys)
    by_group = index(roster.students, lambda student: [_group_key(student.group)])
    by_name = index(roster.students, _name_keys)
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
            students, members = _with_id(by_id, owner), by_group.get(_group_key(owner))
            if members and not students:
                matches[work] = _group(members, owner, str.casefold, work, who)
            else:
                matches[work] = _only(students, work, who, unknown)
        elif members := by_group.get(_group_key(name)):
            matches[work] = _group(members, name, _as_downloaded, work, who)
        elif (
            roster.system == "canvas" and len(found[work]) == 1 and _is_alias(found[work][0], name)
        ):
            matches[work] = _lone_member(roster, found[work][0], who)
        else:
            students = found[work] or usernames.get(work, [])
            # A file called `Ada Quill.ipynb` gives a name. The username `adaquill` does not.
            if not students and (" " in work or work != work.lower()):
                students = by_name.get(squash(work), [])
            if not students and (not has_ids or work.startswith(ID_PREFIX)):
                students = by_name.get(squash(name).lstrip("0"), [])
            unknown = f"{who} is not in the roster."
            if not students and (others := _with_id(by_id, work)):
                other = others[0]
                unknown = f"{who} has the id of {other.name}; {_settle(work, other.ids[0])}."
            matches[work] = _only(students, work, who, unknown)
    return _without_rivals(matches, names, owners)


def _only(students: list[Student], work: str, who: str, unknown: str) -> Match:
    if len(students) == 1:
        return Match(tuple(students))
    if not students:
        return Match(problem=unknown)
    choices = " or ".join(student.label for student in students)
    return Match(
        (), tuple(students), f"{who} could be {choices}; {_settle(work, students[0].ids[0])}."
    )


def _group_key(group: str) -> str:
    """Downloads drop or replace a name's punctuation, each system in its own way."""
    return squash(group) or group


def _as_downloaded(group: str) -> str:
    """Moodle's way, which still tells `Team 1-1` from `Team 11`."""
    return " ".join(re.sub("[&'\":]", "", group).replace("_", " ").casefold().split())


def _group(
    members: list[Student], name: str, spelt: Callable[[str], str], work: str, who: str
) -> Match:
    members = [student for student in members if spelt(student.group) == spelt(name)] or members
    groups = sorted({student.group.casefold(): student.group for student in members}.values())
    if len(groups) == 1:
        return Match(tuple(members), is_group=True)
    problem = f"{who} could be the group {' or '.join(groups)}; {_settle(work, groups[0])}."
    return Match((), tuple(members), problem)


def _is_alias(student: Student, name: str) -> bool:
    """Canvas files a group's work under the group's name and one member's id."""
    return bool(name and student.name) and squash(name) not in spellings(student.name)


def _lone_member(roster: Roster, member: Student, who: str) -> Match:
    problem = (
        f"{who} looks like a group's work, but only {member.label} is known to be in it. To mark "
        f"the others, add a `Group` column to {roster.table.path.name} with each student's group "
        "as Canvas names it, and run `logitlab export`."
    )
    return Match((member,), problem=problem, is_group=True)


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
                    f"{_settle(work, student.ids[0])}."
                )
                rest = tuple(other for other in matches[work].students if other != student)
                matches[work] = replace(
                    matches[work], students=rest, suspects=(student,), problem=problem
                )
    return matches


def _settle(work: str, owner: str) -> str:
    line = f'"{work}" = "{owner}"'
    return f"say whose it is under `[owners]` in course.toml, with a line such as `{line}`"


def _id_keys(student: Student) -> list[str]:
    return [id_key(form) for known in student.ids for form in {known, known.partition("@")[0]}]


def _name_keys(student: Student) -> list[str]:
    # Some Brightspace sites put the username or the OrgDefinedId first.
    prefixes = ["", *(squash(id).lstrip("0") for id in student.ids)]
    return [prefix + name for name in spellings(student.name) for prefix in prefixes]


def _with_id(by_id: Index, work: str) -> list[Student]:
    students = by_id.get(id_key(work), [])
    return [student for student in students if student.ids[0] == work] or students


def _is_credible(roster: Roster, student: Student, work: str, name: str) -> bool:
    """Ids of different kinds can be equal by chance, so then the names must not disagree."""
    key = id_key(work)
    # A bare number could be a Moodle group's, or from another system than the class list's.
    same_kind = key == id_key(student.ids[0]) and (roster.system == "canvas" or not key.isdecimal())
    return same_kind or not name or resembles(name, student.name)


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

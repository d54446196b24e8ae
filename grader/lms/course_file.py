"""Read and check `course.toml`."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from grader.errors import UserError
from grader.settings import read_settings

COURSE_TOML = """\
# The course's settings. Nothing is in force until you remove the `#` before it.

# What answers may import, besides Python's own modules. `check` warns a student of any other.
# Install what you add, run `logitlab build`, and write the handouts again.
# libraries = ["numpy", "scipy", "sympy", "matplotlib", "tqdm"]

# After a change to what follows, `logitlab export LESSON` applies it without grading again.

# The zone of every time below, and of the times in the LMS's download.
# timezone = "America/New_York"

# [lessons.01_sigmoid]
# due = "2027-03-01 23:59"
# percent_per_day = 10  # of the lesson's maximum, for each day begun; or points_per_day = 2
# grace_minutes = 15

# A student is given by id or by name, as in grades.csv.
# [lessons.01_sigmoid.extensions]
# "Ada Quill" = "2027-03-04 23:59"

# Canvas says only that work is late. Give either the days or the time.
# [lessons.01_sigmoid.days_late]
# "Bo Marsh" = 2
# [lessons.01_sigmoid.submitted]
# "Cy Vega" = "2027-03-02 08:30"

# Work that fits no row of the roster, or several: its id in grades.csv = the id in the roster.
# [owners]
# "d2l-31007" = "aquill"
"""

_RATES = ("percent_per_day", "points_per_day")
_LESSON_KEYS = ("due", *_RATES, "grace_minutes", "extensions", "days_late", "submitted")
T = TypeVar("T")


@dataclass(frozen=True)
class Policy:
    """One lesson's rules. A time without a zone is in `zone`."""

    zone: ZoneInfo
    due: datetime
    percent_per_day: float
    points_per_day: float
    grace: timedelta
    extensions: Mapping[str, datetime]
    days_late: Mapping[str, int]
    submitted: Mapping[str, datetime]


@dataclass(frozen=True)
class CourseFile:
    lessons: Mapping[str, Policy] = field(default_factory=dict)
    owners: Mapping[str, str] = field(default_factory=dict)


def read_course_file(path: Path) -> CourseFile:
    settings = read_settings(path)
    _check_keys(settings, ("timezone", "libraries", "lessons", "owners"), "")
    zone = _zone(settings["timezone"]) if "timezone" in settings else None
    lessons = _each(settings, "lessons", "", lambda value, where: _policy(value, where, zone))
    return CourseFile(lessons, _each(settings, "owners", "", _id))


def fault(where: str, problem: str) -> UserError:
    return UserError(f"In course.toml, `{where}` {problem}")


def suggestion(typed: str, choices: Iterable[str]) -> str:
    by_key = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(typed.casefold(), by_key, 1)
    return f" Did you mean `{by_key[close[0]]}`?" if close else ""


def _policy(value: Any, where: str, zone: ZoneInfo | None) -> Policy:
    settings = _section(value, where)
    prefix = f"{where}."
    _check_keys(settings, _LESSON_KEYS, prefix)
    if zone is None:
        raise fault("timezone", 'is missing. Put a line such as timezone = "Europe/Lisbon" first.')
    if "due" not in settings:
        raise fault(where, "has no `due` date. Spell the lesson alike in all of its headings.")
    if sum(rate in settings for rate in _RATES) != 1:
        raise fault(where, "needs either `percent_per_day` or `points_per_day`.")
    percent, points, grace = (
        _amount(settings.get(key, 0), prefix + key) for key in (*_RATES, "grace_minutes")
    )
    due = _moment(settings["due"], prefix + "due")
    return Policy(
        zone,
        due,
        percent,
        points,
        timedelta(minutes=grace),
        _each(settings, "extensions", prefix, _moment),
        _each(settings, "days_late", prefix, _days),
        _each(settings, "submitted", prefix, _moment),
    )


def _check_keys(settings: Mapping[str, Any], known: tuple[str, ...], prefix: str) -> None:
    for key in settings:
        if key not in known:
            hint = suggestion(key, known) or f" Here you can set {', '.join(known)}."
            raise fault(prefix + key, f"is not a setting.{hint}")


def _each(
    settings: Mapping[str, Any], key: str, prefix: str, read: Callable[[Any, str], T]
) -> dict[str, T]:
    section = _section(settings.get(key, {}), prefix + key)
    return {name: read(value, f"{prefix}{key}.{name}") for name, value in section.items()}


def _section(value: Any, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise fault(where, f"should be a section, headed [{where}].")
    return value


def _zone(name: Any) -> ZoneInfo:
    # `EST` and the like are refused: they ignore daylight saving, so summer times are an hour out.
    if name == "UTC" or "/" in str(name):
        try:
            return ZoneInfo(str(name))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            pass
    places = (zone for zone in available_timezones() if "/" in zone)
    hint = suggestion(str(name), places) or " Name a place, such as `America/New_York`."
    raise fault("timezone", f"is {name!r}, which is not a known time zone.{hint}")


def _moment(value: Any, where: str) -> datetime:
    """A date alone means the end of that day."""
    try:
        text = value.isoformat() if isinstance(value, date) else value.strip()
        moment = datetime.fromisoformat(text)
        if not 1970 < moment.year < 9000:
            raise ValueError(text)
    except (AttributeError, ValueError) as error:
        raise fault(where, f'is {value!r}. Write a time such as "2027-03-01 23:59".') from error
    return datetime.combine(moment, time(23, 59)) if len(text) <= len("2027-03-01") else moment


def _amount(value: Any, where: str) -> float:
    if type(value) not in (int, float) or not 0 <= value < 1e6:
        raise fault(where, f"is {value!r}. Write a plain number, 0 or more.")
    return float(value)


def _days(value: Any, where: str) -> int:
    return math.ceil(_amount(value, where))


def _id(value: Any, where: str) -> str:
    if type(value) not in (str, int) or not str(value).strip():
        raise fault(where, "should be an id from the roster, with quotes around both ids.")
    return str(value).strip().removeprefix("#")

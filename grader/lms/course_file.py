"""Read and check `course.toml`."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from msgspec import Meta

from grader.lms.text import suggestion
from grader.settings import checked, fault, read_settings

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

_Amount = Annotated[float, Meta(ge=0, lt=1e6)]
_Id = int | Annotated[str, Meta(pattern=r"\S")]


@dataclass(frozen=True)
class Policy:
    """One lesson's rules. A time without a zone is in `zone`."""

    zone: ZoneInfo
    due: datetime
    percent_per_day: float = 0
    points_per_day: float = 0
    grace_minutes: float = 0
    extensions: Mapping[str, datetime] = field(default_factory=dict)
    days_late: Mapping[str, int] = field(default_factory=dict)
    submitted: Mapping[str, datetime] = field(default_factory=dict)


@dataclass(frozen=True)
class CourseFile:
    lessons: Mapping[str, Policy]
    owners: Mapping[str, str]


def read_course_file(path: Path) -> CourseFile:
    settings = read_settings(path)
    _check_keys(settings, ("timezone", "libraries", "lessons", "owners"), "")
    zone = _zone(settings["timezone"]) if "timezone" in settings else None
    lessons = _each(partial(_policy, zone), settings.get("lessons", {}), "lessons")
    return CourseFile(lessons, _each(_id, settings.get("owners", {}), "owners"))


def _policy(zone: ZoneInfo | None, value: Any, where: str) -> Policy:
    readers: dict[str, Callable[[Any, str], Any]] = {
        "due": _moment,
        **dict.fromkeys(("percent_per_day", "points_per_day", "grace_minutes"), _amount),
        "extensions": partial(_each, _moment),
        "days_late": partial(_each, lambda days, where: math.ceil(_amount(days, where))),
        "submitted": partial(_each, _moment),
    }
    settings = _section(value, where)
    _check_keys(settings, readers, f"{where}.")
    if zone is None:
        raise fault("timezone", 'is missing. Put a line such as timezone = "Europe/Lisbon" first.')
    if "due" not in settings:
        raise fault(where, "has no `due` date. Spell the lesson alike in all of its headings.")
    if ("percent_per_day" in settings) == ("points_per_day" in settings):
        raise fault(where, "needs either `percent_per_day` or `points_per_day`.")
    return Policy(zone, **{key: readers[key](x, f"{where}.{key}") for key, x in settings.items()})


def _check_keys(settings: Mapping[str, Any], known: Collection[str], prefix: str) -> None:
    for key in settings:
        if key not in known:
            hint = suggestion(key, known) or f" Here you can set {', '.join(known)}."
            raise fault(prefix + key, f"is not a setting.{hint}")


def _each(read: Callable[[Any, str], Any], value: Any, where: str) -> dict[str, Any]:
    return {name: read(x, f"{where}.{name}") for name, x in _section(value, where).items()}


def _section(value: Any, where: str) -> Any:
    return checked(value, dict, where, f"should be a section, headed [{where}].")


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


def _amount(value: Any, where: str) -> Any:
    return checked(value, _Amount, where, f"is {value!r}. Write a plain number, 0 or more.")


def _id(value: Any, where: str) -> str:
    problem = "should be an id from the roster, with quotes around both ids."
    return str(checked(value, _Id, where, problem)).strip().removeprefix("#")

"""Read the dates that Moodle and Brightspace write for people."""

import re
from datetime import datetime

from grader.lms.text import words

# English, German, French, Spanish, Portuguese, Italian and Dutch, without accents.
_MONTHS = (
    "january januar janner janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_MONTH_OF = {
    name[:length]: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}
# The last two digits are the minutes: `120 AM` is 01:20.
_MOMENT = re.compile(
    r"(?P<date>.*?\b(?P<year>\d{4})(?:-(?P<month>\d\d)-(?P<day>\d\d))?)\D+"
    r"(?P<hour>\d\d?)\s?[:_h.]?\s?(?P<minute>\d\d)(?::\d\d)?(?!\d)\s*(?:(?P<half>[ap])\.?\s?m)?",
    re.IGNORECASE,
)


def read_time(text: str) -> datetime | None:
    """None where the date is not certain, as in `1/3/2027`."""
    found = _MOMENT.match(text)
    if not found:
        return None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] in "pP" else 0)
    parts = words(found["date"])
    try:
        # The last month word, because a Tuesday can be `mar.` too.
        month = found["month"] or [_MONTH_OF[part] for part in parts if part in _MONTH_OF][-1]
        day = found["day"] or next(filter(str.isdecimal, parts))
        return datetime(int(found["year"]), int(month), int(day), hour, int(found["minute"]))
    except (IndexError, ValueError):
        return None

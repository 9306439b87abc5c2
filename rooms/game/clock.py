"""The game clock. It is a face, in whatever style it was set, and advancing it keeps that style."""

import re
from contextlib import suppress
from datetime import date

from django.utils.translation import gettext as _
from typing_extensions import NamedTuple

from hooks.base.errors import Refusal
from hooks.base.text import fold, narrow

MAX_FACE = 150
DAY = 24 * 60
MAX_ADVANCE = 1000 * 365 * DAY
START = "D1 00:00"
UNITS = {
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes", "分", "分钟", "分鐘"], 1),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours", "时", "小时", "钟头", "時", "小時"], 60),
    **dict.fromkeys(["d", "day", "days", "天", "日"], DAY),
    **dict.fromkeys(["w", "week", "weeks", "周", "週", "星期"], 7 * DAY),
}
AMOUNT = re.compile(rf"(\d+(?:\.\d+)?)\s*[个個]?({'|'.join(sorted(UNITS, key=len, reverse=True))})(?![a-z])")
TIME = r"(?:(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::00)?)"
CALENDAR = re.compile(
    rf"(?P<year>\d{{3,4}})(?P<mark>[-/.年])(?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?(?:[ T,]*{TIME})?", re.ASCII
)
DAY_COUNT = re.compile(rf"(?P<before>d|day |第 ?)(?P<day>\d+)(?P<after> ?[天日]|)(?:[ ,]*{TIME})?", re.IGNORECASE)
TIME_ALONE = re.compile(TIME)
SPAN_FILLER = re.compile(r"[\s+,零又]|and|[之以]?[后後]$")
# A space, unless a time of day or "pm" follows it. Chinese needs none after one.
TIME_END = re.compile(r"(?<=\S)(?=\s++(?!\d+[:：]|\d* ?[ap]\.?m\b))|(?<=[:：]\d\d)(?=[^ -~])", re.IGNORECASE)
FREE_TEXT = re.compile(r"(?P<text>.*?)(?: \(\+(?P<offset>(?:\d+[dhm] ?)+)\))?")


class Moment(NamedTuple):
    # "dates", "days", or "after" and a face of free text. Only moments of one calendar can be compared.
    calendar: str
    # From the year 1, from D1 00:00, or from that text.
    minutes: int


def read_face(text: str) -> str:
    face = " ".join(text.split())
    if not face or len(face) > MAX_FACE:
        message = _("Give the time in up to %(length)d characters, such as 1926-03-15 14:00 or D1 09:00.")
        raise Refusal(message, length=MAX_FACE)
    return face


def read_delta(text: str) -> int:
    """The minutes in a span such as "+30 minutes", "2h" or "+1天2小时"."""
    if not is_span(text):
        message = _("The clock cannot advance by “%(span)s”. Give a span such as +30 minutes, 2h or +1 day 2 hours.")
        raise Refusal(message, span=text[:MAX_FACE])
    minutes = round(sum(float(number) * UNITS[unit] for number, unit in AMOUNT.findall(fold(text))))
    if minutes > MAX_ADVANCE:
        raise Refusal(_("The clock cannot advance that far."))
    return minutes


def advance(face: str, minutes: int) -> str:
    plain, now = narrow(face or START), moment_of(face)
    days, minute = divmod(now.minutes + minutes, DAY)
    if now.calendar == "dates" and days < date.max.toordinal() and (match := CALENDAR.fullmatch(plain)):
        return date_shown(match, date.fromordinal(days + 1)) + time_shown(match, minute)
    if match := DAY_COUNT.fullmatch(plain):
        return f"{match['before']}{days + 1}{match['after']}{time_shown(match, minute)}"
    if match := TIME_ALONE.fullmatch(plain):
        return f"{f'D{days + 1}' if days else ''}{time_shown(match, minute)}".lstrip()
    # We cannot know what follows "Dusk", so it becomes "Dusk (+2h)".
    text, passed = offset_of(face)
    days, minute = divmod(passed + minutes, DAY)
    counts = {"d": days, "h": minute // 60, "m": minute % 60}
    offset = " ".join(f"{count}{unit}" for unit, count in counts.items() if count)
    return f"{text} (+{offset})" if offset else text


def moment_of(face: str) -> Moment:
    plain = narrow(face or START)
    if match := CALENDAR.fullmatch(plain):
        # An invented world may have dates that our calendar lacks.
        with suppress(ValueError):
            day = date(int(match["year"]), int(match["month"]), int(match["day"])).toordinal()
            return Moment("dates", (day - 1) * DAY + minute_of(match))
    if match := DAY_COUNT.fullmatch(plain):
        return Moment("days", (int(match["day"]) - 1) * DAY + minute_of(match))
    if match := TIME_ALONE.fullmatch(plain):
        return Moment("days", minute_of(match))
    text, passed = offset_of(face)
    return Moment(f"after {text}", passed)


def face_at(face: str, at: str) -> str:
    """What the clock will show at the next such time of day, on such a day, or after such a span."""
    calendar, now = moment_of(face)
    if (match := TIME_ALONE.fullmatch(narrow(at))) and calendar in ("dates", "days"):
        return advance(face, (minute_of(match) - now) % DAY)
    if is_span(at):
        return advance(face, read_delta(at))
    if len(at) > MAX_FACE or moment_of(at).calendar != calendar or moment_of(at).minutes < now:
        message = _(
            "The clock shows %(now)s, and will not reach “%(at).150s”. Write a time as 23:00, or a span as +2h."
        )
        raise Refusal(message, at=at, now=face or START)
    return at


def is_span(text: str) -> bool:
    span = fold(text[:MAX_FACE])
    return bool(AMOUNT.search(span)) and len(text) <= MAX_FACE and not SPAN_FILLER.sub("", AMOUNT.sub("", span))


def time_and_rest(text: str) -> tuple[str, str]:
    """For a text that begins with a time or a span, which may have several words."""
    ends = [gap.start() for gap in TIME_END.finditer(text, 0, MAX_FACE)] or [len(text)]
    times = (end for end in ends if is_span(text[:end]) or moment_of(text[:end]).calendar in ("dates", "days"))
    end = max(times, default=ends[0])
    return text[:end], text[end:].strip()


def offset_of(face: str) -> tuple[str, int]:
    """A face of free text, and the minutes that have passed since it was set."""
    match = FREE_TEXT.fullmatch(face)
    assert match
    return match["text"], sum(int(number) * UNITS[unit] for number, unit in AMOUNT.findall(match["offset"] or ""))


def minute_of(match: re.Match[str]) -> int:
    return int(match["hour"] or 0) * 60 + int(match["minute"] or 0)


def date_shown(match: re.Match[str], day: date) -> str:
    if match["mark"] == "年":
        return f"{day.year}年{day.month}月{day.day}日"
    return match["mark"].join([f"{day.year:0{len(match['year'])}}", f"{day.month:02}", f"{day.day:02}"])


def time_shown(match: re.Match[str], minute: int) -> str:
    return f" {minute // 60:02}:{minute % 60:02}" if match["hour"] or minute else ""


def date_and_time(face: str) -> tuple[str, str]:
    """The face in two parts, for {{date}} and {{time}}. One that has no such parts stands for both."""
    match = re.fullmatch(r"(.*?)[ T,]*(\d\d?[:：]\d\d)", face)
    return (match[1], match[2]) if match else (face, face)

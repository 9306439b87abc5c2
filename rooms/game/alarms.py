"""Deadlines, or alarms: notes that the AI Keeper gets once, when the clock reaches them. Players never see them."""

from contextlib import suppress
from dataclasses import dataclass

from django.utils.translation import gettext as _
from typing_extensions import TypedDict

from hooks.base.errors import OverLimit, Refusal
from rooms.game.clock import advance, face_at, moment_of
from rooms.game.parts import Parts, part
from rooms.game.patches import fingerprint

MAX_ALARMS = 200
MAX_NOTE = 1_000


class StoredAlarm(TypedDict):
    # The time as it was given, and what the clock will show then.
    at: str
    due: str
    note: str


@dataclass
class Alarms(Parts):
    clock: str = part(str)
    # By `alarm_id`.
    alarms: dict[str, StoredAlarm] = part(dict, records=True)

    @property
    def alarm_list(self) -> list[dict[str, object]]:
        """The soonest first."""
        return [{"id": key, **one} for key, one in sorted(self.alarms.items(), key=lambda it: moment_of(it[1]["due"]))]

    def set_alarm(self, at: str, note: str) -> str:
        """Gives its id."""
        if not 0 < len(note) <= MAX_NOTE:
            raise Refusal(_("A deadline's note must have from 1 to %(limit)d characters."), limit=MAX_NOTE)
        if (key := alarm_id(at, note)) not in self.alarms and len(self.alarms) >= MAX_ALARMS:
            raise OverLimit(_("A room holds at most %(limit)d deadlines."), limit=MAX_ALARMS)
        self.alarms = self.alarms | {key: StoredAlarm(at=at, due=face_at(self.clock, at), note=note)}
        return key

    def remove_alarms(self, *keys: str) -> None:
        self.alarms = {key: alarm for key, alarm in self.alarms.items() if key not in keys}

    def due_alarms(self) -> list[str]:
        """Their ids, the earliest first."""
        now, times = moment_of(self.clock), {key: moment_of(one["due"]) for key, one in self.alarms.items()}
        due = [key for key, time in times.items() if time.calendar == now.calendar and time <= now]
        return sorted(due, key=times.__getitem__)

    def advance_clock(self, minutes: int) -> None:
        self.clock = advance(self.clock, minutes)

    def set_clock(self, face: str) -> None:
        """On a clock of another style, such as dates for days, each deadline is read again from its words."""
        self.clock, calendar = face, moment_of(face).calendar
        for alarm in [one for one in self.alarms.values() if moment_of(one["due"]).calendar != calendar]:
            with suppress(Refusal):
                self.set_alarm(alarm["at"], alarm["note"])
                continue
            notice = _("The clock no longer runs towards the deadline at %(due)s. Set that deadline again.")
            self.notices += (notice % alarm,)


def alarm_id(at: str, note: str) -> str:
    return str(fingerprint([at, note]))

"""Limits on use: how often a thing is done in a minute, how much is imported at once, and tokens in a day."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network
from typing import TypeVar

from django.conf import settings
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from rooms.errors import OverBudget, TooFast
from rooms.llm.narrator import Usage
from rooms.models import Allowance, RoomState, Seat, Turn
from rooms.store.changes import RoomTransaction
from rooms.store.members import Member

Item = TypeVar("Item")

MINUTE = timedelta(minutes=1)
BAD_KEYS_PER_MINUTE = 60
INPUT_IDS_KEPT = 50
MAX_IMPORTS = 6
MAX_IMPORTS_PER_PLAYER = 1
# For all of one room's players, so that one table cannot use up the process's share.
MAX_IMPORTS_PER_ROOM = 4
# Keepers are told when the day's usage passes this share of the cap.
WARNING_SHARE = 0.8
# How long a job that gives way works at a stretch.
WORK_SECONDS = 0.003

lock = threading.Lock()
# The shares that the running imports count against.
running: list[str] = []


def spend(key: str, per_minute: int, refusal: str) -> None:
    """Counts one more use of `key` in its current minute, or refuses. Each step is safe beside other processes."""
    allowance, now = Allowance.objects.filter(key=key), timezone.now()
    allowance.filter(resets_at__lte=now).update(spent=0, resets_at=now + MINUTE)
    Allowance.objects.bulk_create([Allowance(key=key, spent=0, resets_at=now + MINUTE)], ignore_conflicts=True)
    if not allowance.filter(spent__lt=per_minute).update(spent=F("spent") + 1):
        raise TooFast(refusal)


def refund(*keys: str) -> None:
    Allowance.objects.filter(key__in=keys, spent__gt=0).update(spent=F("spent") - 1)


def count_input(change: RoomTransaction, seat: Seat, input_id: str | None) -> bool:
    """Says whether the input is new, and not one that was sent again after a dropped link."""
    if input_id in seat.recent_inputs:
        return False
    now, limit = timezone.now(), settings.INPUTS_PER_MINUTE
    if not seat.inputs_reset_at or seat.inputs_reset_at <= now:
        seat.inputs_sent, seat.inputs_reset_at = 0, now + MINUTE
    if seat.inputs_sent >= limit:
        raise TooFast(_("A seat may send %(count)d inputs a minute. Wait a little."), count=limit)
    seat.inputs_sent += 1
    seat.recent_inputs = [*seat.recent_inputs, *filter(None, [input_id])][-INPUT_IDS_KEPT:]
    with change.keeping("seats", "free_characters"):
        seat.save(update_fields=["inputs_sent", "inputs_reset_at", "recent_inputs"])
    return True


def count_bad_key(address: str) -> None:
    """Call it once a key has proved bad. A good key is never held up, whoever shares its address."""
    refusal = _("Too many keys or links that are not valid have come from your address. Wait a minute.")
    spend(f"bad-key:{network_of(address)}", BAD_KEYS_PER_MINUTE, refusal)


def network_of(address: str) -> str:
    """One household has one IPv4 address, but a whole /64 of IPv6 ones."""
    try:
        ipv6 = IPv6Address(address)
    except ValueError:
        # A proxy may pass on any text.
        return address[:64]
    return str(ipv6.ipv4_mapped or IPv6Network((int(ipv6), 64), strict=False))


def forget_lapsed_allowances() -> None:
    Allowance.objects.filter(resets_at__lte=timezone.now()).delete()


@contextmanager
def import_slot(member: Member | None = None) -> Iterator[None]:
    """Reading a card takes much memory, so a process reads few at once. Nobody waits, as that holds a thread."""
    shares = {"process": MAX_IMPORTS}
    if member and member.seat and not member.is_keeper:
        shares |= {f"room {member.room.pk}": MAX_IMPORTS_PER_ROOM, f"seat {member.seat.pk}": MAX_IMPORTS_PER_PLAYER}
    with lock:
        if any(running.count(share) >= limit for share, limit in shares.items()):
            raise TooFast(_("Other files are being imported. Try again in a moment."))
        running.extend(shares)
    try:
        yield
    finally:
        for share in shares:
            running.remove(share)


def giving_way(items: Iterable[Item]) -> Iterator[Item]:
    """For a long job in a request's thread. While any turn is running, it works only a third of the time.

    Beside a thread that computes, a turn waits for the interpreter after each of its many reads and writes.
    """
    started = time.monotonic()
    for item in items:
        yield item
        if (worked := time.monotonic() - started) > WORK_SECONDS:
            if Turn.objects.filter(status=Turn.Status.RUNNING).exists():
                time.sleep(2 * worked)
            started = time.monotonic()


def is_over_budget(state: RoomState) -> bool:
    return bool(state.room.endpoint and 0 < state.room.token_cap <= state.tokens_today)


def require_budget(state: RoomState) -> None:
    if is_over_budget(state):
        raise OverBudget(why_over_budget())


def why_over_budget() -> str:
    return _("This room has used all of its tokens for today. It gets more at midnight UTC, or if its cap is raised.")


def count_tokens(change: RoomTransaction, usage: Usage) -> None:
    if tokens := usage.input_tokens + usage.output_tokens:
        before, cap = change.state.tokens_today, change.room.token_cap
        change.save(usage_tokens=before + tokens, usage_day=timezone.now().date())
        if before < cap * WARNING_SHARE <= before + tokens:
            with change.in_room_language():
                warning = _("This room has used %(used)s of its %(cap)s tokens for today. A superuser can add more.")
            change.tell_keepers(warning % {"used": f"{before + tokens:,}", "cap": f"{cap:,}"})
        if cap:
            change.refresh()

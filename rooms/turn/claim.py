"""Claims a room's next turn through the database, and reads its snapshot."""

from dataclasses import dataclass, replace
from datetime import timedelta

from django.db.models.functions import Now
from django.utils import translation

from cards.library import prepared_card
from hooks.trace import Trace
from rooms.changes import Change, changing
from rooms.memory.story import read_story
from rooms.models import HookScript, Turn
from rooms.models.seat import first_player
from rooms.rows import cards_of, facts_of, open_turns
from rooms.standing import State, scripts_of, standings
from rooms.turn.snapshot import Advice, Character, Snapshot
from rooms.variables.store import load_world

# A running turn renews its lease every other second, so a dead process's turn fails within ten.
LEASE = timedelta(seconds=7)


@dataclass(frozen=True)
class Claim:
    turn_id: int
    snapshot: Snapshot
    trace: Trace
    language: str
    # The rows of the snapshot's scripts.
    hooks: list[HookScript]
    # The room's last event when the turn began.
    after: int


def claim_turn(room_id: int) -> Claim | None:
    """None if no turn is waiting, or one is running."""
    with changing(room_id) as change, translation.override(change.room.language):
        turn = min(open_turns(room_id), key=lambda turn: turn.number, default=None)
        if not turn or turn.status != Turn.Status.QUEUED:
            return None
        Turn.objects.filter(pk=turn.pk).update(status=Turn.Status.RUNNING, lease_until=Now() + LEASE)
        cards = cards_of(room_id)
        claim = read_claim(change, turn)
    # Preparing a card that is not yet in memory takes too long to hold the lock for.
    prepared = [prepared_card(digest) for digest, _ in cards]
    greeting = next((greeting for _, greeting in cards if greeting), 0)
    return replace(claim, snapshot=replace(claim.snapshot, cards=prepared, greeting=greeting))


def read_claim(change: Change, turn: Turn) -> Claim:
    room, state = change.room, change.state
    trace = Trace(f"room={room.pk} turn={turn.number}")
    hooks, faults = scripts_of(room.pk)
    running = []
    for standing in standings(hooks):
        if standing.state == State.RUNNING:
            running.append(standing.hook)
        elif standing.why:
            trace.warn(standing.why, script=standing.hook.name, event="load")
    for name, fault in faults.items():
        trace.warn(fault, script=name, event="load")
    skills = [hook.enabled_skill.skill for hook in hooks if hook.enabled_skill]
    seats = change.seats
    characters = {seat.pk: Character(seat.speaker, seat.character_description) for seat in seats}
    story = read_story(state, first_player(seats))
    snapshot = Snapshot(
        room_id=room.pk,
        number=turn.number,
        locale=room.locale,
        endpoint=room.endpoint,
        actor=characters.get(turn.seat_id or 0, Character(""))._replace(name=turn.actor),
        text=turn.text,
        table_rolls=turn.table_rolls,
        party=[characters[seat.pk] for seat in seats if seat.character_name or not seat.is_keeper],
        scripts=[hook.script for hook in running],
        advice=[Advice(skill.slug, skill.body) for skill in skills],
        world=load_world(state, change.variables),
        opening=story.opening,
        summary=story.summary,
        history=story.turns,
        turns_in_story=state.turns_in_story,
        facts=facts_of(room.pk),
    )
    return Claim(turn.pk, snapshot, trace, room.language, running, state.last_event)


def renew_leases(turn_ids: list[int]) -> set[int]:
    """Gives the turns that are no longer ours to finish."""
    running = Turn.objects.filter(pk__in=turn_ids, status=Turn.Status.RUNNING)
    if running.update(lease_until=Now() + LEASE) == len(turn_ids):
        return set()
    return set(turn_ids) - set(running.values_list("pk", flat=True))


def rooms_waiting() -> set[int]:
    """Rooms that have a queued turn and no running one."""
    open_turns = set(Turn.objects.filter(status__in=Turn.OPEN).values_list("room_id", "status"))
    return {room_id for room_id, _ in open_turns if (room_id, Turn.Status.RUNNING) not in open_turns}

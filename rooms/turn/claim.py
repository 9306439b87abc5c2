"""Claims a room's next turn through the database, and reads its snapshot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from django.db.models.functions import Now

from cards.schema import Notes
from hooks.api.scripts import Script
from hooks.api.trace import Trace
from hooks.base.uploads import asset_names
from hooks.sandbox import pool
from rooms.game.lines import Line
from rooms.game.undo import with_values
from rooms.keeper.snapshot import CardVersion, Input, Participant, Snapshot
from rooms.keeper.wordings import Wording
from rooms.models import HookScript, ImportedCard, Room, Turn
from rooms.models.profile import may_begin_in_reasoning
from rooms.models.seat import PresentSeat
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.kept import KeptRoom, RoomCard, ready
from rooms.store.script_status import RoomScripts, State
from rooms.store.throttle import is_over_budget
from rooms.story.history import lines_of, opening_of, waiting_for
from rooms.turn.traces import read_wording

# A running turn renews its lease every other second, so a dead process's turn fails within ten.
LEASE = timedelta(seconds=7)


@dataclass(frozen=True)
class Claim:
    """A turn that this process is to play, and what the commit needs to know of the room as it was claimed."""

    turn: Turn
    snapshot: Snapshot
    trace: Trace
    scripts: RoomScripts
    cards: list[ImportedCard]
    variable_identities: dict[str, object]
    last_event: int
    is_over_budget: bool
    wording: Wording | None = None

    def ready(self) -> Self:
        """Adds the cards to the snapshot. That can be slow, so call it outside the lock."""
        snapshot = with_cards(self.snapshot, ready(self.cards), self.scripts.running)
        wording = read_wording(self.turn) if self.turn.wordings else None
        if wording and not wording.is_new:
            # No model is asked, so the notes and rolls since the last wording wait for the next turn.
            last = Turn.objects.filter(room_id=snapshot.room_id, number__in=self.turn.wordings).latest("number")
            waiting = [line for line in snapshot.waiting if line.seq <= (last.ended_seq or 0)]
            snapshot = replace(snapshot, waiting=waiting)
        return replace(self, snapshot=snapshot, wording=wording)


def has_waiting_turn(kept: KeptRoom) -> bool:
    """One that needs a worker stays queued while none is free, and a sweep finds it later."""
    is_queued = bool(kept.open_turns) and kept.open_turns[0].status == Turn.Status.QUEUED
    return is_queued and not (pool.shared.is_full and kept.scripts.running)


def claim_turn(room_id: int, faults: Mapping[str, str] = {}) -> Claim | None:
    """None if no turn is waiting, or one is running. `faults` are those of skills whose folders cannot be read."""
    with lock_room(room_id) as change, change.in_room_language():
        claim = claim_waiting_turn(change, faults) if has_waiting_turn(change.kept) else None
    return claim and claim.ready()


def claim_waiting_turn(change: RoomTransaction, faults: Mapping[str, str] = {}) -> Claim:
    kept, turn = change.kept, change.open_turns[0]
    change.update_turn(turn, status=Turn.Status.RUNNING, lease_until=Now() + LEASE)
    trace = Trace(f"room={kept.room.pk} turn={turn.number}")
    for status in kept.scripts.statuses:
        # A script that does not load is tried again, and warns for itself.
        if status.why and status.state != State.FAILED:
            trace.warn(status.why, code=f"script_{status.state}", script=status.hook.name, event="load")
    for name, fault in faults.items():
        trace.warn(fault, code="skill_unreadable", script=name, event="load")
    return Claim(
        turn,
        read_snapshot(kept, turn),
        trace,
        kept.scripts,
        kept.cards,
        variable_identities(kept),
        kept.state.last_event,
        is_over_budget=turn.kind == Turn.Kind.ACTION and is_over_budget(kept.state),
    )


def variable_identities(kept: KeptRoom) -> dict[str, object]:
    """What decides where a write to each variable lands."""
    return {name: (kept.variable_ids[name], one.per, one.aliases) for name, one in kept.world.declarations.items()}


def read_snapshot(kept: KeptRoom, turn: Turn) -> Snapshot:
    room, state, story = kept.room, kept.state, kept.story
    participants = {seat.number: participant_of(seat) for seat in kept.seats}
    inputs = lines_of(story, turn.number)
    has_model = turn.kind == Turn.Kind.ACTION
    return Snapshot(
        room_id=room.pk,
        room_seed=room.seed,
        number=turn.number,
        kind=turn.kind,
        locale=room.locale,
        pace=room.pace,
        endpoint=room.endpoint,
        referee_endpoint=room.referee_endpoint,
        referee=room.referee,
        journal_with_cards=room.journal_with_cards,
        token_factor=state.token_factor,
        expects_reasoning=bool(has_model and room.endpoint and may_begin_in_reasoning(room.endpoint)),
        inputs=[Input(author_of(line, participants), line.text) for line in inputs],
        cue=inputs[0].model_text,
        players_roll=room.dice == Room.Dice.PLAYERS,
        audience=turn.audience,
        waiting=waiting_for(story, turn.audience) if has_model else (),
        shown=[(handout.title, handout.audience) for handout in kept.handouts],
        participants=list(participants.values()),
        declared=kept.scripts.declared,
        advice={skill.slug: skill.body for skill in kept.scripts.skills},
        world=with_values(kept.world, turn.corrected),
        opening=opening_of(story, kept.user),
        summary=state.summary.text if state.summary else "",
        history=kept.history,
        turns_in_story=state.turns_in_story,
    )


def author_of(line: Line, participants: Mapping[int, Participant]) -> Participant:
    """As they are now, since a character can be renamed or claimed while its input waits."""
    if seated := participants.get(line.seat_id or 0):
        return seated
    # A keeper's account has no seat, and only its inputs are for keepers alone. Anyone else's seat has been removed.
    return Participant(line.author, is_keeper=line.audience == [])


def participant_of(seat: PresentSeat) -> Participant:
    character = seat.character
    return Participant(
        character.name, character.sheet_id, character.description, seat.number, seat.is_keeper, seat.online, seat.name
    )


def with_cards(snapshot: Snapshot, cards: Sequence[RoomCard], hooks: Sequence[HookScript]) -> Snapshot:
    """Adds the cards to the snapshot, and the scripts, which may show their cards' pictures."""
    by_card = {card.imported.pk: (card.data.notes or Notes()).pictures for card in cards}
    pictures = {
        hook.name: hook.enabled_skill.skill.pictures
        if hook.enabled_skill
        else by_card.get(hook.imported_card_id or 0, {})
        for hook in hooks
    }
    return replace(
        snapshot,
        scripts=[Script(hook.name, hook.source, asset_names(pictures[hook.name])) for hook in hooks],
        pictures=pictures,
        cards=[card.prepared for card in cards],
        card_scripts=[card.card_scripts for card in cards],
        card_versions=[
            CardVersion(row.name, row.card_id, row.regexes_off, row.schema_source)
            for row in (card.imported for card in cards)
        ],
        greeting=next((card.imported.greeting for card in cards if card.imported.greeting), 0),
    )


def renew_leases(turn_ids: list[int]) -> set[int]:
    """Gives the turns that are no longer ours to finish."""
    running = Turn.objects.filter(pk__in=turn_ids, status=Turn.Status.RUNNING)
    if running.update(lease_until=Now() + LEASE) == len(turn_ids):
        return set()
    return set(turn_ids) - set(running.values_list("pk", flat=True))

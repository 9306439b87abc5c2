"""Fires `render` for each seat, outside any lock, and stores the sidebars that it draws."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils import translation

from hooks.api.effects import Emission
from hooks.api.trace import Trace
from rooms.game.audience import Public
from rooms.game.sidebar import Sidebar, regions_for, with_region
from rooms.keeper.blocks import stored_emission
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import PendingTurn
from rooms.keeper.snapshot import Input, Participant, Snapshot
from rooms.keeper.tools.registry import tool_arguments
from rooms.models import HookScript
from rooms.models.room import LANGUAGE_CODES
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.database import in_database
from rooms.store.kept import KeptRoom, read_room, ready
from rooms.store.script_status import count_strikes, why_suspended
from rooms.turn.claim import participant_of, with_cards
from rooms.turn.declarations import apply_rules

Prepare = Callable[[PendingTurn], None]


@dataclass(frozen=True)
class Drawing:
    # Each seat's regions, by its id.
    seats: dict[str, list[dict[str, Any]]]
    warnings: list[str]
    # The scripts that hit a limit while they drew.
    offenders: set[str]


async def draw_in(context: TurnContext) -> Drawing:
    """On the world as the turn leaves it. Drawing leaves no step in the turn's trace, and no strike against it."""
    pending, snapshot, session = context.pending, context.snapshot, context.session
    first_step, offenders_in_turn = len(pending.trace.steps), set(session.offenders)
    players = [one.player for one in snapshot.participants]
    drawn = await session.render_sidebars(players, snapshot.variables(pending.world)) if players else {}
    offenders = session.offenders - offenders_in_turn
    session.offenders.difference_update(offenders)
    pending.render_trace = Trace(steps=pending.trace.steps[first_step:])
    del pending.trace.steps[first_step:]
    faults = [step for step in pending.render_trace.warnings if step.event != "load" or step.script in offenders]
    seats = {str(one.seat_id): regions_of(drawn.get(one.id, []), snapshot) for one in snapshot.participants}
    return Drawing(seats, list(dict.fromkeys(map(str, faults))), offenders)


async def draw_alone(pending: PendingTurn) -> Drawing:
    """In a worker of its own."""
    async with TurnContext(pending, tool_arguments(pending.snapshot)) as context:
        return await draw_in(context)


def regions_of(emissions: list[Emission], snapshot: Snapshot) -> list[dict[str, Any]]:
    sidebar: Sidebar = {}
    for emission in emissions:
        blocks = stored_emission(emission, snapshot.pictures)["blocks"]
        sidebar = with_region(sidebar, emission.id, emission.script, blocks, None)
    return regions_for(Public(), sidebar)


def store_drawing(change: RoomTransaction, drawing: Drawing, hooks: list[HookScript], is_latest: bool = True) -> None:
    rendered = change.state.rendered
    # A fault that every render meets is told once.
    for warning in drawing.warnings:
        if warning not in rendered.get("warnings", []):
            change.tell_keepers(warning)
    if drawing.seats != rendered.get("seats"):
        change.refresh_values(renders=False)
    change.save(rendered={"seats": drawing.seats, "warnings": drawing.warnings})
    if is_latest:
        change.save(render_due=None)
    for hook in count_strikes(hooks, drawing.offenders, "render_strikes"):
        change.tell_keepers(f"{hook.name}: {why_suspended()}")
        apply_rules(change)


async def render_room(room_id: int, prepare: Prepare | None = None) -> None:
    """For changes that no turn has drawn, such as a keeper's. Goes on until what is stored is up to date."""
    while due := await in_database(read_room, room_id, read_if_due):
        snapshot, hooks, event = due
        pending = PendingTurn(snapshot, Trace(f"room={room_id} render"))
        if prepare:
            prepare(pending)
        with translation.override(LANGUAGE_CODES[snapshot.locale]):
            await in_database(commit_drawing, room_id, await draw_alone(pending), hooks, event)


def read_if_due(kept: KeptRoom) -> tuple[Snapshot, list[HookScript], int] | None:
    """The room, its scripts, and the event that the drawing is due for."""
    if not (due := kept.state.render_due):
        return None
    hooks = kept.scripts.running
    cards = kept.cards if any(hook.imported_card_id for hook in hooks) else []
    snapshot = Snapshot(
        room_id=kept.room.pk,
        locale=kept.room.locale,
        pace=kept.room.pace,
        inputs=[Input(Participant(kept.user), "")],
        participants=list(map(participant_of, kept.seats)),
        world=kept.world,
    )
    return with_cards(snapshot, ready(cards), hooks), hooks, due


def commit_drawing(room_id: int, drawing: Drawing, hooks: list[HookScript], drawn_for: int) -> None:
    with lock_room(room_id) as change:
        if due := change.state.render_due:
            store_drawing(change, drawing, hooks, is_latest=due == drawn_for)

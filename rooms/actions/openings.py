"""A card's greeting opens a new room, once. Until the first turn, the keeper can pick another."""

from dataclasses import dataclass, replace

from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from cards.library import prepared_card
from cards.macros.syntax import ANY_USER
from cards.mvu.tree import Tree
from cards.prepared import PreparedCard
from cards.start import Opening, initial_tree, open_scene
from hooks.errors import Refusal
from hooks.trace import Trace
from rooms import frames
from rooms.actions.turns import retract
from rooms.changes import Change, changing
from rooms.members import Member, require_keeper
from rooms.models import Event, ImportedCard, Room, RoomState, Turn
from rooms.turn.ledger import warn_of_write
from rooms.turn.snapshot import Character, Snapshot
from rooms.variables.store import editing_world, load_world, take_back, undoable
from rooms.variables.world import World


@dataclass(frozen=True)
class Choice:
    imported: ImportedCard
    greeting: int
    text: str

    @property
    def is_current(self) -> bool:
        return self.imported.greeting == self.greeting


@dataclass(frozen=True)
class Draft:
    greeting: int
    opening: Opening
    # Initial data that this greeting has of its own.
    tree: Tree | None
    trace: Trace


def user_in(room: Room) -> str:
    seat = room.seats.filter(role="player").first()
    return seat.speaker if seat else ANY_USER


def has_begun(room_id: int) -> bool:
    return Turn.objects.filter(room_id=room_id, status__in=[*Turn.OPEN, *Turn.IN_TRANSCRIPT]).exists()


def is_unopened(state: RoomState) -> bool:
    return not (state.opening or state.opening_patch or has_begun(state.room_id))


def list_openings(keeper: Member) -> list[Choice]:
    require_keeper(keeper)
    return [
        Choice(imported, greeting, text)
        for imported in keeper.room.imported_cards.select_related("card").defer("card__content")
        for greeting, text in enumerate(prepared_card(imported.card.digest).card.greetings)
    ]


def choose_opening(keeper: Member, number: int) -> list[str]:
    """Takes a number from 1 in `list_openings`, and gives the opening's warnings."""
    choices, room = list_openings(keeper), keeper.room
    if not 1 <= number <= len(choices):
        raise Refusal(
            _("There is no opening %(number)d. This room has %(count)d.") % {"number": number, "count": len(choices)}
        )
    choice = choices[number - 1]
    state = RoomState.objects.get(room=room)
    world = load_world(state, list(room.variables.all()))
    take_back(world, state.opening_patch)
    draft = draft_opening(room, prepared_card(choice.imported.card.digest), choice.greeting, world)
    with changing(room.pk) as change, editing_world(change) as world:
        if has_begun(room.pk):
            raise Refusal(_("The story has begun. Take its turns back with .undo before you pick another opening."))
        take_back(world, change.state.opening_patch)
        retract(change, room.events.filter(kind=Event.Kind.OPENING), [])
        return open_story(change, world, choice.imported, draft)


def draft_opening(room: Room, prepared: PreparedCard, greeting: int, world: World) -> Draft:
    user = user_in(room)
    usual, own = (initial_tree(prepared.card, user=user, greeting=number)[0] for number in (None, greeting))
    tree = None if own.data == usual.data else own
    if tree:
        world.tree.overlay(tree)
    trace = Trace(f"room={room.pk} opening")
    snapshot = Snapshot(room_id=room.pk, actor=Character(user), text="", greeting=greeting, world=world)
    return Draft(greeting, async_to_sync(render)(prepared, snapshot, trace), tree, trace)


async def render(prepared: PreparedCard, snapshot: Snapshot, trace: Trace) -> Opening:
    async with snapshot.session(trace) as session:
        scene = replace(snapshot.scene(snapshot.world, 0), messages=[], message_count=0)
        return await open_scene(prepared, scene, session, trace)


def open_story(change: Change, world: World, imported: ImportedCard, draft: Draft) -> list[str]:
    state, opening = change.state, draft.opening
    with undoable(world) as state.opening_patch:
        if draft.tree:
            world.tree.overlay(draft.tree)
        world.chat_variables = opening.chat_variables
        for write in opening.writes:
            try:
                world.write(write)
            except Refusal as refusal:
                warn_of_write(draft.trace, write, refusal)
    state.opening = opening.text
    change.save("opening", "opening_patch")
    change.room.imported_cards.update(greeting=None)
    change.room.imported_cards.filter(pk=imported.pk).update(greeting=draft.greeting)
    if opening.text:
        line = frames.keeper_line(f"opening-{state.last_event + 1}", opening.text)
        change.announce(line | frames.portrait(state.portrait), Event.Kind.OPENING)
    return [f"{step.script}: {step.detail['message']}" for step in draft.trace.warnings]

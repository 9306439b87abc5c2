"""A card's greeting opens a new room, once. Until the first turn, the keeper can pick another."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from cards.library import prepared_card
from cards.macros.scene import Scene
from cards.macros.syntax import ANY_USER
from cards.prompt.greeting import initial_tree, open_scene
from cards.scripts.regexes import Presenter, Shown
from cards.values.tree import Command, Tree
from hooks.api.trace import Trace
from hooks.base.errors import Refusal, require_found, require_unchanged
from rooms.actions import Answer
from rooms.game.exposure import named_tree
from rooms.game.undo import renamed_patch, take_back, undoable
from rooms.game.world import World
from rooms.keeper.blocks import stored_options
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import PendingTurn, warn_of_write
from rooms.keeper.snapshot import Input, Participant, Snapshot
from rooms.models import ImportedCard, Message, Room, RoomState, Seat, Turn
from rooms.store.changes import RoomTransaction, rewrite_patches
from rooms.store.kept import RoomCard, imported_cards, read_room, read_world
from rooms.store.members import Member, lock_as_keeper, require_keeper
from rooms.store.throttle import require_budget
from rooms.turn.queue import queue_cue

T = TypeVar("T")
Kind = Message.Kind
BEGIN_CUE = (
    "(Nobody has acted yet. Open the story as the lore begins it: say where the characters are and what they notice, "
    "give away no secret, decide nothing for them, and end by asking what they do.)"
)


class Choice(NamedTuple):
    imported: ImportedCard
    greeting: int
    text: str
    is_current: bool


def list_openings(keeper: Member) -> list[Choice]:
    require_keeper(keeper)
    return [
        Choice(imported, greeting, text, is_current=imported.greeting == greeting)
        for imported in imported_cards(keeper.room.pk)
        for greeting, text in enumerate(prepared_card(imported.card.digest).card.greetings)
    ]


def choose_opening(keeper: Member, number: int, seen: tuple[int, int] | None = None) -> Answer:
    """Takes a number from 1 in `list_openings`.

    `seen` is the id of the library's card, and the greeting, that stood on screen under that number.
    """
    choices, room = list_openings(keeper), keeper.room
    if not 1 <= number <= len(choices):
        raise Refusal(_("There is no opening %(number)d. This room has %(count)d."), number=number, count=len(choices))
    choice, world = choices[number - 1], read_world(room.pk)
    take_back(world, read_room(room.pk, lambda kept: kept.state.opening_patch))
    opening = PreparedOpening(room, RoomCard(choice.imported), choice.greeting, world)
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        if has_begun(room.pk):
            raise Refusal(_("The story has begun. Take its turns back with .undo before you pick another opening."))
        require_unchanged(seen, (require_same_card(choice.imported).card_id, choice.greeting), cards_changed())
        take_back_opening(change, world)
        opening.open_story(change, world)
    return Answer(_("The opening is changed."), list(world.notices))


def begin(keeper: Member) -> None:
    """Has the AI Keeper open the story."""
    with lock_as_keeper(keeper) as change:
        if has_begun(change.room.pk):
            raise Refusal(_("The story has begun already."))
        require_budget(change.state)
        queue_cue(change, keeper.seat, BEGIN_CUE)


def name_first_player(change: RoomTransaction, name: str) -> None:
    """Until now, {{user}} has stood for whoever would take the first seat."""
    with change.editing_world(by_hand=False) as world:
        key_name = world.name_user(name)
    rewrite_patches(change, ANY_USER, lambda patch: renamed_patch(patch, name, key_name))
    for opening in change.room.messages.standing().filter(kind=Kind.OPENING):
        texts = {field: getattr(opening, field).replace(ANY_USER, name) for field in ("text", "model_text")}
        if texts != {field: getattr(opening, field) for field in texts}:
            change.revise(opening, **texts)


def take_back_opening(change: RoomTransaction, world: World) -> None:
    take_back(world, change.state.opening_patch)
    change.save(opening_patch=[])
    change.remove(change.room.messages.filter(turn=None, kind__in=[Kind.OPENING, Kind.BLOCKS]))
    change.room.imported_cards.update(greeting=None)


def has_begun(room_id: int) -> bool:
    return Turn.objects.filter(room_id=room_id, status__in=[*Turn.OPEN, *Turn.IN_TRANSCRIPT]).exists()


def is_unopened(state: RoomState) -> bool:
    has_opening = Message.objects.standing().filter(room=state.room_id, turn=None, kind=Kind.OPENING).exists()
    return not (has_opening or state.opening_patch or has_begun(state.room_id))


def require_same_card(imported: ImportedCard) -> ImportedCard:
    """Gives the row as it is now, unless its card has been removed or replaced."""
    return require_found(ImportedCard.objects.filter(pk=imported.pk, card=imported.card_id).first(), cards_changed())


def cards_changed() -> str:
    return _("The room's cards have changed since you looked, so nothing was done.")


class PreparedOpening:
    """A greeting whose templates, schemas and display rules have run. The sandbox is too slow for a transaction."""

    def __init__(self, room: Room, card: RoomCard, greeting: int, world: World) -> None:
        self.card, self.greeting = card, greeting
        usual, own = (initial_data(room, card, world.tree, number)[0] for number in (None, greeting))
        # Initial data that this greeting has of its own.
        self.tree = None if own.data == usual.data else own
        self.add_own_data(world := world.copy())
        self.pending, (self.shown, self.model_text) = try_out(room, card, world, self.render, greeting)

    async def render(self, context: TurnContext, scene: Scene) -> tuple[Shown, str]:
        pending = context.pending
        opening = await open_scene(self.card.prepared, scene, context.session, pending.trace)
        pending.set_part("chat_variables", opening.chat_variables)
        for write in opening.writes:
            is_checked = isinstance(write, Command) and not pending.world.target_of(write)
            try:
                pending.write_each(await context.schemas.check(pending.world.tree, write) if is_checked else [write])
            except Refusal as refusal:
                warn_of_write(pending.trace, write, refusal)
        return await Presenter([self.card.card_scripts], scene, context.session).show(opening.text), opening.prompt_text

    def add_own_data(self, world: World) -> None:
        if self.tree:
            tree = world.tree.copy()
            tree.overlay(self.tree)
            world.set_tree(tree)

    def open_story(self, change: RoomTransaction, world: World) -> None:
        with undoable(world) as patch:
            self.add_own_data(world)
            self.pending.apply_edits(world)
        change.save(opening_patch=patch)
        change.room.imported_cards.filter(pk=self.card.imported.pk).update(greeting=self.greeting)
        self.post(change, Kind.OPENING, f"opening-{change.state.last_event + 1}")
        world.notices += tuple(warnings_of(self.pending))

    def post(self, change: RoomTransaction, kind: str, key: str, turn: Turn | None = None) -> None:
        if (text := self.shown.text) or self.model_text:
            model_text = "" if self.model_text == text else self.model_text
            details = {"portrait": change.state.portrait} if change.state.portrait else {}
            change.post(kind, key, turn=turn, text=text, model_text=model_text, details=details)
        if self.shown.choices:
            change.post(Kind.BLOCKS, turn=turn, details=stored_options(self.shown.choices))


def try_out(
    room: Room, card: RoomCard, world: World, work: Callable[[TurnContext, Scene], Awaitable[T]], greeting: int = 0
) -> tuple[PendingTurn, T]:
    """Runs a card's code outside any turn: first its schemas fill in their defaults, and then `work` is done."""
    snapshot = Snapshot(
        room_id=room.pk,
        room_seed=room.seed,
        locale=room.locale,
        inputs=[Input(Participant(user_in(room)), "")],
        card_scripts=[card.card_scripts],
        greeting=greeting,
        world=world,
    )
    pending = PendingTurn(snapshot, Trace(f"room={room.pk} import"))

    async def run() -> T:
        async with TurnContext(pending, {}) as context:
            pending.write_each(await context.schemas.fill(pending.world.tree))
            return await work(context, replace(snapshot.scene(pending.world), messages=[], message_count=0))

    return pending, async_to_sync(run)()


def initial_data(room: Room, card: RoomCard, played: Tree, greeting: int | None = None) -> tuple[Tree, list[str]]:
    tree, problems = initial_tree(card.data, greeting)
    user = user_in(room)
    return tree if user == ANY_USER else named_tree(tree, user, played), problems


def user_in(room: Room) -> str:
    seat = room.seats.filter(role=Seat.Role.PLAYER).select_related("character").first()
    return seat.speaker if seat else ANY_USER


def warnings_of(pending: PendingTurn) -> list[str]:
    return [": ".join(filter(None, [step.script, step.message])) for step in pending.trace.warnings]

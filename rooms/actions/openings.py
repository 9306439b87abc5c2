"""A card's greeting opens a new room, once. Until the first turn, the keeper can pick another."""

from dataclasses import dataclass, replace

from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from cards.library import prepared_card
from cards.macros.syntax import ANY_USER
from cards.prompt.greeting import initial_tree, open_scene
from cards.schema import CardData
from cards.scripts.presenter import Presenter, Shown
from cards.values.tree import Command, Tree
from hooks.api.trace import Trace
from hooks.base.errors import Refusal, require_found, require_unchanged
from rooms.game.exposure import named_tree
from rooms.game.undo import renamed_patch, take_back, undoable
from rooms.game.world import World
from rooms.keeper.blocks import stored_options
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import PendingTurn, warn_of_write
from rooms.keeper.snapshot import Input, Participant, Snapshot
from rooms.models import ImportedCard, Message, Room, RoomState, Seat, Turn
from rooms.store.changes import RoomTransaction, rewrite_patches
from rooms.store.kept import RoomCard, imported_cards, read_room, read_world, room_card
from rooms.store.members import Member, lock_as_keeper, require_keeper
from rooms.store.throttle import require_budget
from rooms.turn.queue import queue_cue

Kind = Message.Kind
BEGIN_CUE = (
    "(Nobody has acted yet. Open the story as the lore begins it: say where the characters are and what they notice, "
    "give away no secret, decide nothing for them, and end by asking what they do.)"
)


@dataclass(frozen=True)
class Choice:
    imported: ImportedCard
    greeting: int
    text: str

    @property
    def is_current(self) -> bool:
        return self.imported.greeting == self.greeting


@dataclass(frozen=True)
class PreparedOpening:
    """What a greeting's templates, schemas and display rules gave. The sandbox is too slow for a transaction."""

    greeting: int
    # Initial data that this greeting has of its own.
    tree: Tree | None
    pending: PendingTurn
    shown: Shown
    model_text: str


def user_in(room: Room) -> str:
    seat = room.seats.filter(role=Seat.Role.PLAYER).select_related("character").first()
    return seat.speaker if seat else ANY_USER


def name_first_player(change: RoomTransaction, name: str) -> None:
    """Until now, {{user}} has stood for whoever would take the first seat."""
    with change.editing_world(by_hand=False) as world:
        key_name = world.name_user(name)
    rewrite_patches(change, ANY_USER, lambda patch: renamed_patch(patch, name, key_name))
    for opening in change.room.messages.standing().filter(kind=Kind.OPENING):
        texts = {field: getattr(opening, field).replace(ANY_USER, name) for field in ("text", "model_text")}
        if texts != {field: getattr(opening, field) for field in texts}:
            change.revise(opening, **texts)


def has_begun(room_id: int) -> bool:
    return Turn.objects.filter(room_id=room_id, status__in=[*Turn.OPEN, *Turn.IN_TRANSCRIPT]).exists()


def is_unopened(state: RoomState) -> bool:
    has_opening = Message.objects.standing().filter(room=state.room_id, turn=None, kind=Kind.OPENING).exists()
    return not (has_opening or state.opening_patch or has_begun(state.room_id))


def list_openings(keeper: Member) -> list[Choice]:
    require_keeper(keeper)
    return [
        Choice(imported, greeting, text)
        for imported in imported_cards(keeper.room.pk)
        for greeting, text in enumerate(prepared_card(imported.card.digest).card.greetings)
    ]


def choose_opening(keeper: Member, number: int, seen: tuple[int, int] | None = None) -> list[str]:
    """Takes a number from 1 in `list_openings`, and gives the opening's warnings.

    `seen` is the id of the library's card, and the greeting, that stood on screen under that number.
    """
    choices, room = list_openings(keeper), keeper.room
    if not 1 <= number <= len(choices):
        raise Refusal(_("There is no opening %(number)d. This room has %(count)d."), number=number, count=len(choices))
    choice, world = choices[number - 1], read_world(room.pk)
    take_back(world, read_room(room.pk, lambda kept: kept.state.opening_patch))
    opening = prepare_opening(room, room_card(choice.imported), choice.greeting, world)
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        if has_begun(room.pk):
            raise Refusal(_("The story has begun. Take its turns back with .undo before you pick another opening."))
        require_unchanged(seen, (require_same_card(choice.imported).card_id, choice.greeting), cards_changed())
        take_back_opening(change, world)
        open_story(change, world, choice.imported, opening)
    return list(world.notices)


def require_same_card(imported: ImportedCard) -> ImportedCard:
    """Gives the row as it is now, unless its card has been removed or replaced."""
    return require_found(ImportedCard.objects.filter(pk=imported.pk, card=imported.card_id).first(), cards_changed())


def cards_changed() -> str:
    return _("The room's cards have changed since you looked, so nothing was done.")


def opening_for(room: Room, new: RoomCard, world: World) -> PreparedOpening | None:
    """The greeting that an import opens the room with: its first, or the new version of the one that was chosen."""
    state, greeting = read_room(room.pk, lambda kept: kept.state), new.imported.greeting
    if greeting is not None and not has_begun(room.pk):
        take_back(world := world.copy(), state.opening_patch)
    elif not is_unopened(state):
        return None
    return prepare_opening(room, new, greeting or 0, world) if new.data.greetings[greeting or 0 :] else None


def open_with_card(
    change: RoomTransaction, world: World, card: RoomCard, opening: PreparedOpening | None, older: CardData
) -> None:
    """Until the story begins, a greeting that has been rewritten replaces the one that opened the room."""
    chosen = slice(0) if (number := card.imported.greeting) is None else slice(number, number + 1)
    if older.greetings[chosen] != card.data.greetings[chosen] and not has_begun(change.room.pk):
        take_back_opening(change, world)
        world.notify(_("The opening is changed."))
    if opening and is_unopened(change.state):
        open_story(change, world, card.imported, opening)


def begin(keeper: Member) -> None:
    """Has the AI Keeper open the story."""
    with lock_as_keeper(keeper) as change:
        if has_begun(change.room.pk):
            raise Refusal(_("The story has begun already."))
        require_budget(change.state)
        queue_cue(change, keeper.seat, BEGIN_CUE)


def take_back_opening(change: RoomTransaction, world: World) -> None:
    take_back(world, change.state.opening_patch)
    change.save(opening_patch=[])
    change.remove(change.room.messages.filter(turn=None, kind__in=[Kind.OPENING, Kind.BLOCKS]))
    change.room.imported_cards.update(greeting=None)


def initial_data(room: Room, card: RoomCard, played: Tree, greeting: int | None = None) -> tuple[Tree, list[str]]:
    tree, problems = initial_tree(card.data, greeting)
    user = user_in(room)
    return tree if user == ANY_USER else named_tree(tree, user, played), problems


def trial_turn(room: Room, card: RoomCard, world: World, greeting: int = 0) -> PendingTurn:
    """For running a card's code outside any turn, on a copy of the world."""
    snapshot = Snapshot(
        room_id=room.pk,
        room_seed=room.seed,
        locale=room.locale,
        inputs=[Input(Participant(user_in(room)), "")],
        card_scripts=[card.card_scripts],
        greeting=greeting,
        world=world,
    )
    return PendingTurn(snapshot, Trace(f"room={room.pk} import"))


def prepare_opening(room: Room, card: RoomCard, greeting: int, world: World) -> PreparedOpening:
    usual, own = (initial_data(room, card, world.tree, number)[0] for number in (None, greeting))
    tree, world = None if own.data == usual.data else own, world.copy()
    if tree:
        world.tree.overlay(tree)
    pending = trial_turn(room, card, world, greeting)
    return PreparedOpening(greeting, tree, pending, *async_to_sync(render_greeting)(card, pending))


async def render_greeting(card: RoomCard, pending: PendingTurn) -> tuple[Shown, str]:
    async with TurnContext(pending, {}) as context:
        pending.write_each(await context.schemas.fill(pending.world.tree))
        scene = replace(pending.snapshot.scene(pending.world), messages=[], message_count=0)
        opening = await open_scene(card.prepared, scene, context.session, pending.trace)
        pending.set_part("chat_variables", opening.chat_variables)
        for write in opening.writes:
            is_checked = isinstance(write, Command) and not pending.world.target_of(write)
            try:
                pending.write_each(await context.schemas.check(pending.world.tree, write) if is_checked else [write])
            except Refusal as refusal:
                warn_of_write(pending.trace, write, refusal)
        return await Presenter([card.card_scripts], scene, context.session).show(opening.text), opening.prompt_text


def open_story(change: RoomTransaction, world: World, imported: ImportedCard, opening: PreparedOpening) -> None:
    with undoable(world) as patch:
        if opening.tree:
            tree = world.tree.copy()
            tree.overlay(opening.tree)
            world.set_tree(tree)
        opening.pending.apply_edits(world)
    change.save(opening_patch=patch)
    change.room.imported_cards.filter(pk=imported.pk).update(greeting=opening.greeting)
    post_opening(change, opening, Kind.OPENING, f"opening-{change.state.last_event + 1}")
    world.notices += tuple(warnings_of(opening.pending))


def post_opening(
    change: RoomTransaction, opening: PreparedOpening, kind: str, key: str, turn: Turn | None = None
) -> None:
    if (shown := opening.shown).text or opening.model_text:
        texts = {"text": shown.text, "model_text": "" if opening.model_text == shown.text else opening.model_text}
        details = {"portrait": change.state.portrait} if change.state.portrait else {}
        change.post(kind, key, turn=turn, details=details, **texts)
    if shown.choices:
        change.post(Kind.BLOCKS, turn=turn, details=stored_options(shown.choices))


def warnings_of(pending: PendingTurn) -> list[str]:
    return [": ".join(filter(None, [step.script, step.message])) for step in pending.trace.warnings]

"""Starts a campaign's next module in the same room. Once the story has begun that is a turn, which undo takes back."""

from contextlib import suppress

from django.utils.translation import gettext as _

from cards.library import find_card, prepared_card
from cards.schema import Notes
from hooks.base.errors import Refusal
from hooks.base.text import find_by_name
from rooms.actions import openings
from rooms.actions.answers import Answer
from rooms.actions.cards import import_world, install_variables, notes_of, set_up_module
from rooms.game.audience import KEEPERS
from rooms.game.clock import read_face
from rooms.game.creatures import drop_creature
from rooms.game.frames import reply_key
from rooms.game.undo import undoable
from rooms.game.world import World
from rooms.models import Message, Turn
from rooms.store.changes import RoomTransaction
from rooms.store.kept import RoomCard, imported_cards, read_world, ready
from rooms.store.members import Member, lock_as_keeper, require_keeper
from rooms.turn import queue
from rooms.turn.declarations import apply_rules, update_rules

Kind = Message.Kind


def start_chapter(keeper: Member, name: str) -> Answer:
    """Takes a module of the room's, or else of the keeper's library. The last chapter's and older ones retire."""
    require_keeper(keeper)
    module, room = find_module(keeper, name), keeper.room
    imported, turn = module.imported, None
    in_play = [other for other in modules_in(room.pk) if other.imported.is_in_play]
    earlier = [other for other in in_play if other.imported.pk < imported.pk or other.imported.chapter is not None]
    opening = openings.prepare_opening(room, module, 0, read_world(room.pk)) if module.data.greetings else None

    with lock_as_keeper(keeper) as change:
        imported = openings.require_same_card(imported)
        if imported.is_in_play and (imported.greeting, imported.chapter) != (None, None):
            raise Refusal(_("%(name)s has begun already."), name=imported.name)
        if change.open_turns:
            raise Refusal(_("Wait until the AI Keeper has answered, and then start the chapter."))
        notice = _("%(name)s begins.") % {"name": imported.name}
        if openings.has_begun(room.pk):
            turn = queue.queue_turn(change, keeper.seat, keeper.name, kind=Turn.Kind.NARRATION)
            queue.post_input(change, Kind.DICTATION, keeper.seat, keeper.name, notice, turn=turn, audience=KEEPERS)
            change.tell(_("A new chapter begins."), turn=turn)
        imported.chapter = imported.chapter if imported.chapter is not None else change.next_seq()
        imported.save(update_fields=["chapter"])
        with change.editing_world(by_hand=False) as world, undoable(world) as patch:
            if not turn:
                openings.take_back_opening(change, world)
            retire(change, world, earlier)
            world.chapter = imported.chapter
            set_up(change, world, module)
            if opening and turn:
                opening.pending.apply_edits(world)
                openings.post_opening(change, opening, Kind.REPLY, reply_key(turn.number), turn)
            elif opening:
                openings.open_story(change, world, imported, opening)
        warnings = [*world.notices, *follow_chapter(change)]
        if turn:
            queue.end_turn(change, turn, status=Turn.Status.DONE, undo_patch=patch)
    retired = [_("%(name)s is retired.") % {"name": other.imported.name} for other in earlier]
    return Answer(" ".join([notice, *retired]), list(dict.fromkeys([*warnings, *update_rules(room.pk)])))


def find_module(keeper: Member, name: str) -> RoomCard:
    if found := find_by_name(name, modules_in(keeper.room.pk), lambda module: module.imported.name):
        return found
    if not prepared_card((card := find_card(keeper.account, name)).digest).card.notes:
        raise Refusal(_("“%(name)s” is a card, and only a module can be a chapter."), name=card.name)
    import_world(keeper, card)
    return next(module for module in modules_in(keeper.room.pk) if module.imported.card_id == card.pk)


def modules_in(room_id: int) -> list[RoomCard]:
    return [card for card in ready(imported_cards(room_id, of_all_chapters=True)) if card.data.notes]


def retire(change: RoomTransaction, world: World, earlier: list[RoomCard]) -> None:
    """Lore, scripts and unshown handouts go with their card. Every creature and alarm is of the story so far."""
    names = [one.name for module in earlier for one in notes_of(module.data).characters]
    change.room.characters.free().filter(name__in=names).update(chapter=world.chapter)
    change.room.imported_cards.filter(pk__in=[module.imported.pk for module in earlier]).update(chapter=world.chapter)
    declared = (one.id for module in earlier for one in module.data.declarations if one.per == "room")
    world.retired = [*world.retired, *declared]
    for of in list(world.creatures):
        drop_creature(world, of)
    world.remove_alarms(*world.alarms)


def set_up(change: RoomTransaction, world: World, module: RoomCard) -> None:
    notes, known = notes_of(module.data), world.last_number
    # The import has reported a clock that cannot be read.
    with suppress(Refusal):
        world.set_clock(read_face(notes.clock) if notes.clock else world.clock)
    initial, _problems = openings.initial_data(change.room, module, world.tree)
    install_variables(world, module.data, initial)
    set_up_module(change, world, module.data, Notes())
    cast = change.room.characters.filter(name__in=[one.name for one in notes.characters])
    # One who was in an earlier chapter too is in them all.
    cast.exclude(chapter=world.chapter).update(chapter=None)
    cast.filter(number__gt=known).update(chapter=world.chapter)


def follow_chapter(change: RoomTransaction) -> list[str]:
    """Once the world's chapter has changed, puts its cards, scripts and characters in play. Gives warnings."""
    change.state.save(update_fields=["chapter"])
    change.kept.forget("cards", "scripts", "free_characters")
    return apply_rules(change)

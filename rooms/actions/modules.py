"""What a module brings to a room: its settings, variables and characters, its sealed sections, and its chapter."""

from difflib import get_close_matches

from django.utils.translation import gettext as _

from cards.prompt.sealed import SealedLore
from cards.schema import CardData, Notes, ReadyCharacter
from cards.values.tree import Tree
from hooks.base.errors import Refusal
from rooms.actions import Answer, openings, rounds
from rooms.actions.characters import add_character, read_description, require_free_name, save_character
from rooms.game.alarms import alarm_id
from rooms.game.audience import KEEPERS
from rooms.game.clock import read_face
from rooms.game.creatures import drop_creature
from rooms.game.frames import reply_key
from rooms.game.people import read_name
from rooms.game.sheets import Entry, fill_sheet
from rooms.game.undo import undoable
from rooms.game.world import World
from rooms.models import Message, Turn
from rooms.store.changes import RoomTransaction
from rooms.store.kept import RoomCard, imported_cards, prepared_cards, read_world, ready
from rooms.store.members import Member, lock_as_keeper, require_keeper
from rooms.turn import queue
from rooms.turn.declarations import apply_rules, update_rules

Kind = Message.Kind


def open_chapter(keeper: Member, module: RoomCard) -> Answer:
    """The last chapter's module and older ones retire. Once the story has begun this is a turn, for undo."""
    room, turn = keeper.room, None
    in_play = [one for one in modules_in(room.pk) if one.imported.is_in_play]
    earlier = [one for one in in_play if one.imported.pk < module.imported.pk or one.imported.chapter is not None]
    opening = openings.PreparedOpening(room, module, 0, read_world(room.pk)) if module.data.greetings else None

    with lock_as_keeper(keeper) as change, change.in_room_language():
        imported = openings.require_same_card(module.imported)
        if imported.is_in_play and (imported.greeting, imported.chapter) != (None, None):
            raise Refusal(_("%(name)s has begun already."), name=imported.name)
        if change.open_turns:
            raise Refusal(_("Wait until the AI Keeper has answered, and then start the chapter."))
        notice = _("%(name)s begins.") % {"name": imported.name}
        if openings.has_begun(room.pk):
            turn = queue.queue_turn(change, keeper.seat, keeper.name, kind=Turn.Kind.NARRATION)
            queue.post_input(change, Kind.DICTATION, keeper.seat, keeper.name, notice, turn=turn, audience=KEEPERS)
            change.tell(_("A new chapter begins."), turn=turn)
        if imported.chapter is None:
            imported.chapter = change.next_seq()
            imported.save(update_fields=["chapter"])
        with change.editing_world(by_hand=False) as world, undoable(world) as patch:
            if not turn:
                openings.take_back_opening(change, world)
            retire(change, world, earlier)
            world.chapter = imported.chapter
            set_up_chapter(change, world, module)
            if opening and turn:
                opening.pending.apply_edits(world)
                opening.post(change, Kind.REPLY, reply_key(turn.number), turn)
            elif opening:
                opening.open_story(change, world)
        warnings = [*world.notices, *follow_chapter(change)]
        if turn:
            queue.end_turn(change, turn, status=Turn.Status.DONE, undo_patch=patch)
    retired = [_("%(name)s is retired.") % {"name": other.imported.name} for other in earlier]
    return Answer(" ".join([notice, *retired]), list(dict.fromkeys([*warnings, *update_rules(room.pk)])))


def modules_in(room_id: int) -> list[RoomCard]:
    return [card for card in ready(imported_cards(room_id, of_all_chapters=True)) if card.data.notes]


def retire(change: RoomTransaction, world: World, earlier: list[RoomCard]) -> None:
    """Lore, scripts and unshown handouts go with their card. Creatures, alarms and asks are of the story so far."""
    names = [one.name for module in earlier for one in notes_of(module.data).characters]
    change.room.characters.free().filter(name__in=names).update(chapter=world.chapter)
    change.room.imported_cards.filter(pk__in=[module.imported.pk for module in earlier]).update(chapter=world.chapter)
    declared = (one.id for module in earlier for one in module.data.declarations if one.per == "room")
    world.retired = [*world.retired, *declared]
    for of in list(world.creatures):
        drop_creature(world, of)
    world.remove_alarms(*world.alarms)
    world.asks = {}
    for variable in (one for one in world.declarations.values() if one.temporary):
        for owner in [None] if variable.per == "room" else list(world.sheets):
            world.set_value(variable, variable.initial, owner)


def set_up_chapter(change: RoomTransaction, world: World, module: RoomCard) -> None:
    notes, known = notes_of(module.data), world.last_number
    initial, _problems = openings.initial_data(change.room, module, world.tree)
    install_variables(world, module.data, initial)
    set_up_module(change, world, module.data, Notes(), sets_clock=True)
    cast = change.room.characters.filter(name__in=[one.name for one in notes.characters])
    # One who was in an earlier chapter too is in them all.
    cast.exclude(chapter=world.chapter).update(chapter=None)
    cast.filter(number__gt=known).update(chapter=world.chapter)


def follow_chapter(change: RoomTransaction) -> list[str]:
    """Once the world's chapter has changed, puts its cards, scripts and characters in play. Gives warnings."""
    change.state.save(update_fields=["chapter"])
    change.kept.forget("cards", "scripts", "free_characters")
    return apply_rules(change)


def notes_of(card: CardData) -> Notes:
    return card.notes or Notes()


def install_variables(
    world: World, card: CardData, initial: Tree, older: CardData | None = None, older_initial: Tree | None = None
) -> None:
    """A declaration that the new version has not changed stays as the keeper has left it."""
    tree = world.tree.copy()
    tree.adopt(initial, earlier=older_initial)
    world.set_tree(tree, find_moves=False)
    was = {declaration.id: declaration for declaration in (older.declarations if older else [])}
    for declaration in card.declarations:
        name, known = declaration.id, world.declarations.get(declaration.id)
        if known and was.get(name) == declaration:
            continue
        narrowed = declaration.narrowed_to(known.visibility) if known else declaration
        if narrowed != declaration:
            world.notify(_("%(name)s stays hidden from players, as it was in this room."), name=name)
        if known and known not in (narrowed, was.get(name)):
            world.notify(_("The card's declaration of %(name)s replaces the room's own."), name=name)
        world.declare(narrowed)


def set_up_module(change: RoomTransaction, world: World, card: CardData, earlier: Notes, *, sets_clock: bool) -> None:
    """Does only what the room's earlier version of the card's notes did not, so that progress stays."""
    notes = notes_of(card)
    if notes.dice and notes.dice != earlier.dice:
        change.save_room(dice=notes.dice)
    if notes.pace and notes.pace != earlier.pace:
        rounds.save_settings(change, pace=notes.pace)
    if notes.clock and notes.clock != earlier.clock and sets_clock:
        with world.noting_refusal():
            world.set_clock(read_face(notes.clock))
    world.remove_alarms(*(alarm_id(one.at, one.note) for one in earlier.alarms if one not in notes.alarms))
    for alarm in (one for one in notes.alarms if one not in earlier.alarms):
        with world.noting_refusal():
            world.set_alarm(alarm.at, alarm.note)
    known = earlier_selves(notes.characters, earlier.characters)
    for character in notes.characters:
        set_up_character(change, world, character, known.get(character.name))
    # Only now, because a skill that the module enables may declare the variable that holds a maximum.
    for declaration in (one for one in card.declarations if one.maximum_from):
        with world.noting_refusal(_("%(name)s has no maximum. %(why)s"), name=declaration.id):
            world.check_maximum(declaration)


def earlier_selves(now: list[ReadyCharacter], was: list[ReadyCharacter]) -> dict[str, ReadyCharacter]:
    """By its name now, each character as it was. A new name corrects one that has gone, if it or its sheet is alike."""
    selves = {character.name: character for character in was}
    gone = [character for character in was if character.name not in {other.name for other in now}]
    for character in (character for character in now if character.name not in selves):
        alike = get_close_matches(character.name, [other.name for other in gone], cutoff=0.75)
        if same := [one for one in gone if one.name in alike or (one.values and one.values == character.values)]:
            selves[character.name] = gone.pop(gone.index(same[0]))
    return selves


def set_up_character(change: RoomTransaction, world: World, ready: ReadyCharacter, was: ReadyCharacter | None) -> None:
    """Makes it, or gives it what the notes have changed and play has not. One that a keeper deleted stays away."""
    characters = change.room.characters
    character = characters.filter(name=ready.name).first() or (was and characters.filter(name=was.name).first())
    if was and not character:
        message = _("%(name)s has been renamed or deleted in this room, so the notes' changes to them are not applied.")
        if was != ready:
            world.notify(message, name=was.name)
        return
    try:
        character = character or add_character(change, world, ready.name, ready.description)
        if character.name != (name := read_name(ready.name)):
            require_free_name(change.room, name, besides=character)
            world.notify(_("%(old)s is now called %(name)s, as in the notes."), old=character.name, name=name)
            character.name = name
        if character.description == (was.description if was else ""):
            character.description = read_description(ready.description)
        save_character(world, character)
    except Refusal as refusal:
        world.notify(_("The character %(name)s was not made. %(why)s"), name=ready.name, why=refusal)
        return
    of, old_values = character.sheet_id, was.values if was else {}
    held = character.claim.get("secrets", {})
    stored = world.stored_values(of) | held
    entries = [
        Entry(name, "set", value)
        for name, value in ready.values.items()
        if value != old_values.get(name) and stored.get(world.sheet_key(name, of)) == old_values.get(name)
    ]
    if secrets := {key: entry.value for entry in entries if (key := world.sheet_key(entry.name, of)) in held}:
        held.update(secrets)
        character.save(update_fields=["claim"])
    problems = fill_sheet(world, of, [entry for entry in entries if world.sheet_key(entry.name, of) not in held])
    world.notices += tuple(f"{ready.name}, {problem}" for problem in problems)


def sealed_lore(keeper: Member) -> SealedLore:
    require_keeper(keeper)
    return SealedLore(prepared_cards(keeper.room.pk), read_world(keeper.room.pk).revealed)


def reveal(keeper: Member, wanted: str) -> Answer:
    title, keys = sealed_lore(keeper).keys_of(wanted)
    notice = _("“%(title)s” is revealed. The narrator reads it from the next turn on.") % {"title": title}
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        world.reveal(keys, change.state.last_turn + 1)
        change.tell_keepers(notice, level="info")
    return Answer(notice, is_announced=True)

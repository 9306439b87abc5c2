"""What a module's notes ask of a room, beyond what any card does: skills, the clock, the pace and characters."""

from django.utils.translation import gettext as _

from cards.notes.schema import Notes, ReadyCharacter
from hooks.errors import Refusal
from hooks.skills.library import find_skill
from rooms.actions.characters import add_character
from rooms.actions.inputs import change_pace
from rooms.actions.scripts import enable_skill
from rooms.actions.sheets import write_entries
from rooms.game.clock import read_face
from rooms.game.sheet_notation import Entry
from rooms.game.world import World
from rooms.store.changes import Change
from rooms.store.members import Member, keeper_changing


def set_up_module(keeper: Member, notes: Notes, earlier: Notes | None) -> list[str]:
    """Does only what the room's earlier version of these notes did not, so that progress stays. Gives warnings."""
    warnings = []
    for slug in (slug for slug in notes.skills if not (earlier and slug in earlier.skills)):
        try:
            warnings += enable_skill(keeper, find_skill(keeper.account, slug)).warnings
        except Refusal as refusal:
            warnings.append(str(refusal))
    with keeper_changing(keeper) as change, change.editing_world() as world:
        if notes.pace and notes.pace != (earlier and earlier.pace):
            change_pace(change, notes.pace)
        if notes.clock and notes.clock != (earlier and earlier.clock) and not change.state.turns_in_story:
            try:
                world.clock = read_face(notes.clock)
            except Refusal as refusal:
                warnings.append(str(refusal))
        known = {character.name for character in earlier.characters} if earlier else set()
        for character in (character for character in notes.characters if character.name not in known):
            warnings += add_ready_character(change, world, character)
    return warnings


def add_ready_character(change: Change, world: World, ready: ReadyCharacter) -> list[str]:
    """A value that does not fit is left out, and the rest of the sheet stays."""
    try:
        of = str(add_character(change, ready.name, ready.description).pk)
    except Refusal as refusal:
        return [_("The character %(name)s was not made. %(why)s") % {"name": ready.name, "why": refusal}]
    warnings, entries = [], []
    for name, value in ready.values.items():
        try:
            write_entries(world.copy(), of, [Entry(name, "set", value)], by_keeper=True)
        except Refusal as refusal:
            warnings.append(f"{ready.name}, {name}: {refusal}")
        else:
            entries.append(Entry(name, "set", value))
    write_entries(world, of, entries, by_keeper=True)
    return warnings

"""Reading and changing by hand the sheets of characters and creatures, and their inventories."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal, Stale, require_found
from hooks.base.paths import INVENTORY
from hooks.base.text import clean_text
from rooms.actions import Answer
from rooms.errors import Forbidden
from rooms.game import creatures
from rooms.game.audience import Addressee
from rooms.game.inventory import Gift
from rooms.game.patches import same
from rooms.game.sheets import Entry, as_typed, read_entries, remarks_on, write_entries
from rooms.game.world import World
from rooms.models import Character, Turn
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.kept import prepared_cards, read_world
from rooms.store.members import Member, editing_as_keeper, lock_as_keeper, require_keeper, require_member, seat_of
from rooms.store.table import latest_turns
from rooms.story.values import Item, Values


def list_sheets(keeper: Member) -> list[tuple[Character, dict[str, Any]]]:
    """Those of players, free characters, and any keeper's seat that has one."""
    require_keeper(keeper)
    world = read_world(keeper.room.pk)
    return [
        (character, character.claim.get("secrets", {}) | world.sheet_values(character.sheet_id))
        for character in keeper.room.characters.filter(Character.IN_PLAY).select_related("seat")
        if not (character.seat and character.seat.is_keeper) or character.sheet_id in world.sheets
    ]


def read_sheet(member: Member, character: Character) -> list[Item]:
    """As a `state` frame has it."""
    require_own(member, character)
    values = Values(read_world(member.room.pk), member.room.locale, character.name)
    return list(values.sheet(character.sheet_id, "keeper" if member.is_keeper else "owner"))


def write_sheet(
    member: Member, character: Character, entries: Sequence[Entry], seen: Mapping[str, Any] | None = None
) -> Answer:
    """All or nothing. `seen` holds values that were on screen. Says what changed, and tells keepers of a player's."""
    with lock_room(member.room.pk) as change, change.in_room_language(), change.editing_world() as world:
        require_own(member, character)
        current = world.sheet_values(of := character.sheet_id)
        if not all(same(current.get(name), value) for name, value in (seen or {}).items()):
            raise Stale(_("The sheet has changed since you opened it."))
        before = world.copy()
        write_entries(world, of, entries, by_keeper=member.is_keeper)
        # Filling a sheet in changes nothing that a narration could tell of.
        filled, now = before.stored_values(of), world.sheet_values(of)
        changed = [name for name, value in current.items() if not same(value, now.get(name))]
        is_sum = any(entry.op == "add" for entry in entries)
        world.close_to_record([[of, name] for name in changed if is_sum or name in filled])
        changes = ", ".join(describe_changes(before, world, of, change.room.locale, by_keeper=member.is_keeper))
        if changes and not member.is_keeper:
            if (own := seat_of(change, member).character).is_made_ahead:
                earlier = {(key := world.sheet_key(entry.name, of)): filled.get(key) for entry in entries}
                own.claim = own.claim | {"typed": earlier | own.claim.get("typed", {})}
                own.save(update_fields=["claim"])
            notice = _("%(name)s changed their sheet: %(changes).1000s") % {"name": character.name, "changes": changes}
            change.tell_keepers(notice, level="info")
    summary = f"{character}: {changes or _('Nothing has changed.')}"
    return Answer("\n".join([summary, *remarks_on(before, world, of, entries)]))


def describe_changes(before: World, after: World, of: str, locale: str, *, by_keeper: bool) -> Iterator[str]:
    """Each value once, by its label. A player is not told of a hidden one that their change has bounded."""
    old, new = before.sheet_values(of), after.sheet_values(of)
    for name in old | new:
        declared = after.declared((name,), of)
        if same(old.get(name), new.get(name)) or (declared and declared.visibility == "keeper" and not by_keeper):
            continue
        values = [as_typed(old[name])] if name in old else []
        values.append(as_typed(new[name]) if name in new else "—")
        yield f"{declared.label_in(locale) if declared else name} {' → '.join(values)}"


def list_creatures(keeper: Member) -> list[dict[str, Any]]:
    require_keeper(keeper)
    return creatures.creatures_for(read_world(keeper.room.pk), is_keeper=True)


def add_creatures(keeper: Member, name: str, count: int = 1, stats: str = "") -> Answer:
    require_keeper(keeper)
    entries = creatures.read_statistics(name, stats, [prepared.card for prepared in prepared_cards(keeper.room.pk)])
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        names = creatures.new_names(world, name, count, [seat.speaker for seat in change.seats])
        for each in names:
            creatures.add_creature(world, each, entries)
    return Answer(describe_creatures(world, keeper.room.locale, *names), list(world.notices))


def change_creature(keeper: Member, name: str, stats: str) -> Answer:
    """All or nothing."""
    entries = read_entries(stats)
    with editing_as_keeper(keeper) as world:
        before = world.copy()
        write_entries(world, of := creatures.find_creature(world, name), entries, by_keeper=True)
        world.close_to_record([[of, world.sheet_key(entry.name, of)] for entry in entries])
    description = describe_creatures(world, keeper.room.locale, world.creatures[of]["name"])
    return Answer("\n".join([description, *remarks_on(before, world, of, entries)]))


def remove_creature(keeper: Member, name: str) -> Answer:
    with editing_as_keeper(keeper) as world:
        creature = world.creatures[of := creatures.find_creature(world, name)]
        creatures.drop_creature(world, of)
    return Answer(_("%(name)s is removed.") % creature)


def describe_creatures(world: World, locale: str, *names: str) -> str:
    """A line for each of these creatures or, with no names, for all."""
    lines, states = [], {"unhurt": _("unhurt"), "hurt": _("hurt"), "down": _("down")}
    for one in creatures.creatures_for(world, is_keeper=True):
        if not names or one["name"] in names:
            labels = creatures.labels_of(world, one["id"], locale)
            values = ", ".join(f"{labels[key]} {as_typed(value)}" for key, value in one["values"].items())
            lines.append(f"{one['name']} ({states[one['state']]}): {values or '—'}")
    return "\n".join(lines)


def read_inventory(member: Member, character: Character) -> list[dict[str, Any]]:
    require_own(member, character)
    return read_world(member.room.pk).items_of(character.sheet_id)


def change_item(member: Member, character_id: int, item: str, count: int) -> Answer:
    """A negative count takes away."""
    with lock_room(member.room.pk) as change, change.in_room_language(), change.editing_world() as world:
        require_own(member, owner := require_character(change, character_id))
        world.change_item(owner.sheet_id, item := close_item(world, owner, item), count)
        message = _("%(name)s gains %(item)s × %(count)d.") if count > 0 else _("%(name)s drops %(item)s × %(count)d.")
        return tell_owners(change, message % {"name": owner.name, "item": item, "count": abs(count)}, owner)


def give_item(member: Member, character_id: int, to: int, item: str, count: int = 1) -> Answer:
    """It is no correction by hand, so undoing the turn that brought the item takes it from whoever has it."""
    with lock_room(member.room.pk) as change, change.in_room_language(), change.editing_world(by_hand=False) as world:
        require_own(member, giver := require_character(change, character_id))
        if (receiver := require_character(change, to)) == giver or count < 1:
            raise Refusal(_("Give at least one, and to someone else."))
        close_item(world, receiver, item := close_item(world, giver, item))
        after = change.kept.settled_turn
        world.give(Gift(after=after, giver=giver.sheet_id, receiver=receiver.sheet_id, item=item, count=count))
        facts = {"name": giver.name, "to": receiver.name, "item": item, "count": count}
        notice = _("%(name)s gives %(to)s %(item)s × %(count)d.") % facts
        # The notice goes with the turn that may take the item back.
        latest = next((turn for turn in latest_turns(change.room.pk, 1) if turn.changes("inventory")), None)
        return tell_owners(change, notice, giver, receiver, turn=latest)


def close_item(world: World, owner: Character, item: str) -> str:
    """Gives the item's name as the inventory has it. If the next narration tells of this, it is not booked again."""
    item = world.item_called(owner.sheet_id, clean_text(item))
    world.close_to_record([[owner.sheet_id, INVENTORY, item]])
    return item


def tell_owners(change: RoomTransaction, notice: str, *owners: Character, turn: Turn | None = None) -> Answer:
    audience = [Addressee(seat.number, seat.speaker) for seat in change.seats if seat.character in owners]
    change.tell(notice, audience, turn=turn)
    return Answer(notice, is_announced=True)


def require_own(member: Member, character: Character) -> None:
    require_member(member)
    characters = member.room.characters.filter(pk=character.pk)
    if not (characters if member.is_keeper else characters.filter(seat=member.seat)).exists():
        gone = Stale(_("This room no longer has that character."))
        raise gone if member.is_keeper else Forbidden(_("Only a keeper can do that."))


def require_character(change: RoomTransaction, character_id: int) -> Character:
    character = change.room.characters.filter(number=character_id).first()
    return require_found(character, _("This room no longer has that character."))

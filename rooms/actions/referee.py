"""Revealing a sealed section, and taking back a change that the referee's record made."""

from django.utils.translation import gettext as _

from cards.prompt.sealed import SealedLore
from cards.values.numbers import is_number
from hooks.base.errors import Refusal, Stale
from hooks.base.json_data import clean_value
from hooks.base.paths import Write
from rooms.actions.answers import Answer
from rooms.game.alignment import same
from rooms.game.audience import can_see
from rooms.game.world import World
from rooms.models import Message
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.kept import prepared_cards, read_world
from rooms.store.members import Member, lock_as_keeper, require_keeper, require_member

MAX_LINES_SEARCHED = 200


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


def seal_again(change: RoomTransaction, first_undone: int) -> list[str]:
    """What a keeper has revealed is no turn's change, so a retry leaves it open. An undo does not. Gives warnings."""
    if not (keys := [key for key, turn in change.kept.world.revealed.items() if turn >= first_undone]):
        return []
    with change.editing_world() as world:
        world.revealed = {key: turn for key, turn in world.revealed.items() if key not in keys}
    return [_("These are sealed again: %(titles)s.") % {"titles": ", ".join(keys)}]


def take_back_change(member: Member, key: str = "") -> Answer:
    """Takes the id of the change's line. Without one, it is the latest that the member can see."""
    with lock_room(member.room.pk) as change, change.editing_world() as world:
        require_member(member)
        notices = change.room.messages.standing().filter(kind=Message.Kind.NOTICE, **{"key": key} if key else {})
        latest = notices.with_turn_numbers().order_by("-seq")[:MAX_LINES_SEARCHED]
        line = next((one for one in latest if one.details.get("take_back") and can_see(member, one.audience)), None)
        if not line:
            raise Stale(_("There is no such change to take back."))
        for of, path, before, after in reversed(line.details["changes"]):
            world.write(reversal(world, of, tuple(path), before, after))
        names = {"name": member.name, "owner": line.details["owner"]}
        change.revise(line, text=_("Taken back: %(change)s") % {"change": line.text}, details={"level": "info"})
        notice = _("%(name)s took back a change to the sheet of %(owner)s.") % names
        audience = line.turn.audience if line.turn and line.audience else line.audience
        change.tell(notice, audience, turn=line.turn)
    return Answer(notice, is_announced=True)


def reversal(world: World, of: str, path: tuple[str, ...], before: object, after: object) -> Write:
    """A number goes back by its amount, so that later changes stay."""
    if is_number(before) and is_number(after):
        return Write("add", path, before - after, of=of)
    if not same(world.read(path, of), after):
        raise Refusal(_("The value has changed again since, so change it by hand."))
    return Write("delete", path, of=of) if before is None else Write("set", path, clean_value(before), of=of)

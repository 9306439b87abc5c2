"""What is remembered of the story: the players' journal, and the AI Keeper's pinned facts."""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _
from pydantic import TypeAdapter, ValidationError

from hooks.base.errors import OverLimit, Refusal, require_found, require_unchanged
from hooks.base.text import clean_text, find_by_name, fold
from rooms.actions import Answer, inputs
from rooms.errors import Forbidden
from rooms.game.audience import Audience, can_see
from rooms.game.facts import MAX_FACT_LENGTH
from rooms.game.journal import MAX_TEXT, MAX_TITLE, JournalEntry, addressed, entry_id, item_of, readers_of
from rooms.game.variables import without
from rooms.game.world import World
from rooms.models import Message
from rooms.store.changes import RoomTransaction
from rooms.store.kept import read_world
from rooms.store.members import Member, editing_as_keeper, lock_as_member, require_member
from rooms.turn.queue import only

ENTRY = TypeAdapter(JournalEntry)
# For each seat, so that no player can fill the room's journal.
MAX_NOTES = 200


def read_journal(member: Member, words: str = "") -> list[dict[str, Any]]:
    """The latest change first."""
    require_member(member)
    entries = read_world(member.room.pk).entries_for(member)
    return [one for one in entries if fold(words) in fold(f"{one['title']} {one['text']}")]


def write_entry(member: Member, key: str = "", seen: str | None = None, **fields: Any) -> Answer:
    """Changes the entry with that id, or adds one: a keeper's is for everyone, and a player's is their own note.

    `seen` is the text that was on screen, which is empty for a new entry.
    """
    with lock_as_member(member) as (change, seat), change.editing_world() as world:
        start: dict[str, Any] = {"kind": "clue"}
        if key:
            start = dict(require_own_entry(member, world, key))
        elif seat and not seat.is_keeper:
            if sum(one.get("seat") == seat.number for one in world.journal.values()) >= MAX_NOTES:
                raise OverLimit(_("A player can keep at most %(limit)d notes."), limit=MAX_NOTES)
            start = dict(addressed(JournalEntry(kind="clue", title="", text=""), only(seat)))
            start |= {"seat": seat.number, "by": seat.speaker}
        entry = read_entry(start | fields)
        world.journal = without(world.journal, key)
        if replaced := world.journal.get(entry_id(entry)):
            if key or seen is not None:
                raise Refusal(_("The journal has an entry with that title already."))
            entry["kind"] = fields.get("kind", replaced["kind"])
            world.notify(_("It replaces this text: %(text)s"), text=replaced["text"])
        require_unchanged(seen, start.get("text", ""), _("This entry has changed since you opened it."))
        world.note_set("journal", key := world.write_entry(entry))
    return Answer(_("“%(title)s” is in the journal.") % entry, list(world.notices), value=item_of(key, entry))


def remove_entry(member: Member, key: str) -> None:
    with lock_as_member(member) as (change, _seat), change.editing_world() as world:
        require_own_entry(member, world, key)
        world.journal = without(world.journal, key)


def require_own_entry(member: Member, world: World, key: str) -> JournalEntry:
    entry = world.journal.get(key)
    entry = require_found(entry if entry and can_see(member, readers_of(entry)) else None, _("There is no such entry."))
    if not member.is_keeper and entry.get("seat") != member.number:
        raise Forbidden(_("Only a keeper can do that."))
    return entry


def read_entry(fields: dict[str, Any]) -> JournalEntry:
    texts = {"title": " ".join(clean_text(fields["title"]).split()), "text": clean_text(fields["text"])}
    try:
        return ENTRY.validate_python(fields | texts)
    except ValidationError:
        message = _("An entry needs a title of up to %(title)d characters, and a text of up to %(text)d.")
        raise Refusal(message, title=MAX_TITLE, text=MAX_TEXT) from None


def share(member: Member, title: str, to: Sequence[int] = ()) -> Answer:
    """Opens a private entry or handout, by its id or title, to everyone or to those seats too."""
    with lock_as_member(member) as (change, _seat), change.in_room_language():
        shown = change.room.messages.standing().filter(kind__in=Message.HANDOUTS).order_by("seq")
        handouts = {one.key: one for one in shown if one.audience is not None and can_see(member, one.audience)}
        titles = {key: one.details["handout"] for key, one in handouts.items()}
        titles |= {one["id"]: one["title"] for one in reversed([*change.kept.world.entries_for(member)]) if "to" in one}
        # Of several with one title, the latest is meant.
        keys = {name: key for key, name in titles.items()}
        if not (key := title if title in titles else keys.get(find_by_name(title, keys, str) or "")):
            raise Refusal(_("You have no private entry or handout called “%(title).100s”."), title=title)
        if handout := handouts.get(key):
            audience = widened(change, handout.audience, to)
            body = {"text": handout.text, "model_text": handout.model_text, "details": handout.details}
            sharer = None if member.is_keeper else member.number
            change.post(Message.Kind.HAND_SHOWN, audience=audience, seat_id=sharer, **body)
            change.refresh_values(renders=False)
        else:
            audience = share_entry(change, key, to)
        notice = _("%(name)s shares “%(title)s”.") % {"name": member.name, "title": titles[key]}
        change.tell(notice, audience)
    return Answer(notice, is_announced=True)


def share_entry(change: RoomTransaction, key: str, to: Sequence[int]) -> Audience:
    """If its new readers have an entry of that title, what it adds goes on a new line, for an X-card to find."""
    with change.editing_world() as world:
        entry = addressed(world.journal[key], audience := widened(change, readers_of(world.journal[key]), to))
        world.journal = without(world.journal, key)
        if known := world.journal.get(entry_id(entry)):
            # A restatement is left out, unless that would cut a sentence in two.
            added = re.sub(rf"\A{re.escape(known['text'])}(?:\Z|(?<!\w) ?)", "", entry["text"])
            # An X-card can only cover the later of their turns.
            turn = max(known.get("turn", 0), entry.get("turn", 0) if added else 0)
            entry = read_entry({**entry, "text": f"{known['text']}\n{added}", "turn": turn})
        world.note_set("journal", world.write_entry(entry))
    return audience


def widened(change: RoomTransaction, audience: Audience, seat_ids: Sequence[int]) -> Audience:
    added = inputs.audience_of(change, list(seat_ids))
    return list({one.seat_id: one for one in (*(audience or ()), *added)}.values()) if added else None


def pin_fact(keeper: Member, text: str) -> dict[str, Any]:
    """Pinning the same words twice makes one fact."""
    with editing_as_keeper(keeper) as world:
        world.note_set("facts", number := world.pin(read_fact(text)))
    return {"id": int(number), **world.facts[number]}


def correct_fact(keeper: Member, key: int, text: str, seen: str | None = None) -> dict[str, Any]:
    """`seen` is the text that was on screen."""
    with editing_as_keeper(keeper) as world:
        fact, text = require_fact(world, key), read_fact(text)
        if fact["text"] != text:
            require_unchanged(seen, fact["text"], _("Someone has corrected this fact since you opened it."))
        world.unpin(text)
        world.facts = world.facts | {str(key): fact | {"text": text}}
        world.note_set("facts", str(key))
    return {"id": key, **world.facts[str(key)]}


def unpin_fact(keeper: Member, key: int) -> None:
    with editing_as_keeper(keeper) as world:
        world.unpin(require_fact(world, key)["text"])


def require_fact(world: World, key: int) -> dict[str, Any]:
    return require_found(world.facts.get(str(key)), _("That fact is no longer pinned."))


def read_fact(text: str) -> str:
    fact = " ".join(clean_text(text).split())
    if not 1 <= len(fact) <= MAX_FACT_LENGTH:
        raise Refusal(_("A fact must have from 1 to %(limit)d characters."), limit=MAX_FACT_LENGTH)
    return fact

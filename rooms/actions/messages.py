"""What joins the story without a turn: talk, hand rolls, a keeper's notes and handouts, and edits to replies."""

from collections.abc import Sequence
from itertools import count
from typing import IO

from django.utils.translation import gettext as _

from cards.replies.reply import read_reply
from hooks.api.effects import Rolled
from hooks.base.errors import OverLimit, Refusal, require_found, require_unchanged
from hooks.base.limits import MAX_REPLY_LENGTH
from hooks.base.storage import PICTURES, store_file
from hooks.base.text import clean_text
from hooks.base.uploads import MAX_PICTURE_BYTES, PictureSet
from rooms.actions import Answer
from rooms.actions.inputs import audience_of, read_input, require_input
from rooms.game.audience import EVERYONE, KEEPERS
from rooms.game.dice.command import roll_typed
from rooms.game.dice.wording import details_of, sentence_of
from rooms.keeper.blocks import stored_handout
from rooms.keeper.snapshot import PlayableHandout, handout_called, handouts_in
from rooms.models import Message
from rooms.store.changes import RoomTransaction
from rooms.store.kept import prepared_cards
from rooms.store.members import Member, lock_as_keeper, lock_as_member, require_keeper
from rooms.store.throttle import import_slot
from rooms.story import frames
from rooms.turn.queue import only, post_input

Kind = Message.Kind

MAX_REASON = MAX_TITLE = 200


def talk(member: Member, text: str) -> None:
    text = require_input(text)
    with lock_as_member(member) as (change, seat):
        post_input(change, Kind.TALK, seat, member.name, text)


def whisper(member: Member, seat_id: int, text: str) -> None:
    text = require_input(text)
    with lock_as_member(member) as (change, seat):
        audience = audience_of(change, [seat_id, *([seat.number] if seat else [])])
        post_input(change, Kind.TALK, seat, member.name, text, audience=audience)


def roll(member: Member, typed: str, *, in_secret: bool = False) -> list[Rolled]:
    """Takes the dice and the reason as a player types them. The next turn that has a model tells the Keeper."""
    throws, reason = roll_typed(typed)
    if len(reason) > MAX_REASON:
        raise Refusal(_("A roll's reason may be at most %(length)d characters."), length=MAX_REASON)
    rolls = [Rolled(throw, member.name, " ".join(clean_text(reason).split())) for throw in throws]
    with lock_as_member(member) as (change, seat):
        seat_id, audience = member.number, only(seat) if in_secret else EVERYONE
        for rolled in rolls:
            details = details_of(rolled) | ({"reason": rolled.label} if rolled.label else {})
            change.post(Kind.HAND_ROLL, text=sentence_of(rolled), details=details, seat_id=seat_id, audience=audience)
    return rolls


def leave_note(keeper: Member, text: str) -> Answer:
    """A direction for the AI Keeper's next turn."""
    require_keeper(keeper)
    text = require_input(text)
    with lock_as_member(keeper) as (change, seat):
        post_input(change, Kind.NOTE, seat, keeper.name, text, audience=KEEPERS)
    return Answer(_("The Keeper will read it in its next turn."), is_announced=True)


def edit_reply(keeper: Member, text: str, key: str | None = None, seen: str | None = None) -> Answer:
    """Replaces the text of a reply, by default the latest. `seen` is the text that the keeper began from."""
    edited = read_reply(read_input(text, MAX_REPLY_LENGTH).replace("\r\n", "\n"))
    with lock_as_keeper(keeper) as change:
        replies = change.room.messages.standing().filter(kind__in=[Kind.REPLY, Kind.OPENING]).with_turn_numbers()
        latest = (replies.filter(key=key) if key else replies).order_by("-seq").first()
        reply = require_found(latest, _("There is no such reply to edit."))
        if not (shown := edited.narration.strip()):
            raise Refusal(_("A reply cannot be empty. To take it back, use .undo."))
        if edited.writes:
            raise Refusal(_("An edit changes no numbers. Leave the update block out, and use .var set."))
        if seen is not None and (stored := frames.frame_of(reply, change.kept.user).get("text")) != shown:
            message = _("Someone has edited this reply since you opened it.")
            require_unchanged(seen.replace("\r\n", "\n"), stored, message)
        whole = edited.prompt_text.strip()
        # That it was once covered stays known, since a rewording would bring its turn's whispers back.
        details = reply.details | {"edited": True} | ({"covered": False} if "covered" in reply.details else {})
        change.revise(reply, text=shown, model_text="" if whole == shown else whole, details=details)
        forget_summaries(change, through__gte=reply.turn.number if reply.turn else 0)
    return Answer(_("The reply is changed."), is_announced=True, value=reply)


def forget_summaries(change: RoomTransaction, **which: int) -> None:
    """Deletes the summaries that match. If the story still needs one, it is made after the next turn."""
    if change.state.summary_id and change.room.summaries.filter(**which).delete()[0]:
        change.save(summary=change.room.summaries.first())


def moved_on() -> str:
    return _("The story has moved on since you looked, so nothing was done.")


def list_handouts(keeper: Member) -> list[PlayableHandout]:
    require_keeper(keeper)
    return handouts_in(prepared_cards(keeper.room.pk))


def show_handout(keeper: Member, title: str, to: Sequence[int] = ()) -> Answer:
    """To everyone, or to the seats of those ids. The answer's value is its whole title."""
    playable = handout_called(title, list_handouts(keeper))
    with lock_as_keeper(keeper) as change:
        audience = audience_of(change, to) if to else EVERYONE
        reader = audience[0].name if audience else change.kept.user
        change.post(Kind.HAND_SHOWN, audience=audience, **stored_handout(playable, reader))
        change.refresh_values(renders=False)
    title = playable.handout.title
    return Answer(_("“%(title)s” is shown.") % {"title": title}, is_announced=True, value=title)


def show_picture(keeper: Member, file: IO[bytes], title: str = "", to: Sequence[int] = ()) -> Answer:
    """As a handout, to everyone or to the seats of those ids. The answer's value is its title."""
    require_keeper(keeper)
    title, pictures = " ".join(read_input(title, MAX_TITLE).split()), PictureSet()
    with import_slot():
        if len(content := file.read(MAX_PICTURE_BYTES + 1)) > MAX_PICTURE_BYTES:
            raise OverLimit(_("A picture may have at most %(limit)d MB."), limit=MAX_PICTURE_BYTES // 2**20)
        pictures.add(file.name, content)
    with lock_as_keeper(keeper) as change, change.in_room_language():
        # A file's name may give a secret away, so it is no title.
        taken, numbered = {shown.title for shown in change.kept.handouts}, _("Picture %(number)d")
        title = title or next(name for number in count(1) if (name := numbered % {"number": number}) not in taken)
        audience = audience_of(change, to) if to else EVERYONE
        picture = {"picture": store_file(PICTURES, pictures.images[file.name]), "caption": ""}
        change.post(Kind.HAND_SHOWN, audience=audience, text=title, details={"handout": title, "pictures": [picture]})
        change.refresh_values(renders=False)
    return Answer(_("“%(title)s” is shown.") % {"title": title}, is_announced=True, value=title)


def take_back_handout(keeper: Member, key: str) -> None:
    """Takes one showing of it out of the story, the panels and later prompts."""
    with lock_as_keeper(keeper) as change:
        shown = change.room.messages.standing().filter(key=key, kind__in=Message.HANDOUTS)
        if turn := require_found(shown.first(), _("That handout is no longer shown.")).turn:
            forget_summaries(change, through__gte=turn.number)
        change.remove_from_turn(shown)
        change.refresh_values(renders=False)

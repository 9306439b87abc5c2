"""The X-card and the table's limits.

Nothing here may store, log or send who asked. So rate limits count the room, and callers do not count the input
against its seat.
"""

import json

from django.db.models import Q
from django.utils.translation import gettext as _

from hooks.base.errors import OverLimit, require_found
from hooks.base.text import fold
from rooms.actions import Answer
from rooms.actions.inputs import read_input, require_input
from rooms.actions.messages import forget_summaries
from rooms.game.audience import EVERYONE, can_see
from rooms.game.undo import take_back
from rooms.keeper.record import without_quote
from rooms.models import Message, Turn
from rooms.store.changes import RoomTransaction
from rooms.store.kept import read_world
from rooms.store.members import Member, editing_as_keeper, lock_as_member, require_member
from rooms.store.throttle import spend
from rooms.turn.queue import end_unfinished

Kind = Message.Kind

MAX_TOPIC, MAX_LIMITS, MAX_AVOIDED = 100, 40, 10
X_CARDS_PER_MINUTE, LIMITS_PER_MINUTE = 10, 20
# The parts of the world in which a turn retells its reply.
RETELLINGS = ("journal", "facts", "last_booked", "skipped_writes")


def use_x_card(member: Member, topic: str = "") -> Answer:
    """Stops the running turn, or else covers the latest reply, among those that the member can see."""
    # A topic that is too long is cut, since that is no reason to let the scene go on.
    topic = " ".join(read_input(topic).split())[:MAX_TOPIC]
    with lock_as_member(member) as (change, _seat), change.in_room_language():
        with change.editing_world() as world:
            world.x_card_after = change.state.turns_in_story
            if topic:
                world.avoided = [*(other for other in world.avoided if other != topic), topic][-MAX_AVOIDED:]
        notice = _("Someone used the X-card. The Keeper will steer the story elsewhere.")
        # A script's command ends at once, and stopping it would leave the narration before it in view.
        running = next((turn for turn in change.open_turns if turn.kind != Turn.Kind.COMMAND), None)
        if running and can_see(member, running.audience):
            end_unfinished(change, running, Turn.Status.CANCELLED, notice=notice)
        else:
            if (reply := latest_reply(change, member)) and not reply.details.get("covered"):
                cover(change, reply)
            else:
                # Only these count, so that nobody can use up another's chance to stop a scene.
                spend(f"x:{change.room.pk}", X_CARDS_PER_MINUTE, _("The X-card has just been used. Wait a minute."))
            audience = reply.audience if reply else EVERYONE
            change.tell(notice, audience)
        if topic:
            change.tell_keepers(_("The X-card was about: %(topic)s") % {"topic": topic}, "info")
    return Answer(notice, is_announced=True)


def latest_reply(change: RoomTransaction, member: Member) -> Message | None:
    """One that is covered still counts, so two players who flinch together cover one. A script's does not."""
    replies = change.room.messages.standing().filter(kind__in=[Kind.REPLY, Kind.OPENING]).select_related("turn")
    for reply in replies.order_by("-seq").iterator(chunk_size=10):
        is_passed_over = reply.details.get("covered") and reply.turn and reply.turn.kind == Turn.Kind.COMMAND
        if can_see(member, reply.audience) and not is_passed_over:
            return reply
    return None


def cover(change: RoomTransaction, reply: Message) -> None:
    """The words of its turn go for good, whispers too, whoever could see them. Its dice and numbers stay."""
    turn, messages, text = reply.turn, change.room.messages.standing(), _("This passage was covered with the X-card.")
    change.revise(reply, text=text, model_text="…", details={"covered": True})
    change.remove(messages.filter(kind=Kind.RECAP, seq__gt=reply.seq))
    forget_summaries(change, through__gte=turn.number if turn else 0)
    if not turn:
        return
    told = []
    for line in messages.filter(turn=turn):
        if line.kind == Kind.DICTATION:
            change.revise(line, text=text)
        elif line.details.get("take_back"):
            change.revise(line, text=without_quote(line.text))
        elif line.kind in (Kind.ASIDE, Kind.HANDOUT, Kind.BLOCKS) or line.details.get("retry"):
            told.append(line.pk)
    handouts = messages.filter(turn=turn, kind=Kind.HANDOUT).values("text")
    passed_on = Q(kind=Kind.HAND_SHOWN, seat_id__isnull=False, seq__gt=reply.seq, text__in=handouts)
    change.remove_from_turn(messages.filter(Q(pk__in=told) | passed_on))
    retold = [step for step in turn.undo_patch if step[1][0] in RETELLINGS]
    if not turn.starts_chapter:
        # The deadlines that it has set. One that fell due in it must not come again.
        retold += [step for step in turn.undo_patch if step[0] == "remove" and step[1][0] == "alarms"]
    with change.editing_world(by_hand=False) as world:
        take_back(world, retold, turn.number)
        # Taking back leaves the entries that someone has shared or corrected since.
        world.remove_words_of(turn.number, written=json.dumps(retold))
    turn.undo_patch = [step for step in turn.undo_patch if step not in retold]
    turn.wordings, turn.wording = [], 0
    turn.save(update_fields=["undo_patch", "wordings", "wording"])


def read_limits(member: Member) -> dict[str, list[str]]:
    """Only keepers read the X-card's topics, since a topic can give its sender away."""
    require_member(member)
    world = read_world(member.room.pk)
    return {"limits": world.limits, "avoided": world.avoided if member.is_keeper else []}


def add_limit(member: Member, topic: str) -> Answer:
    topic = " ".join(require_input(topic, MAX_TOPIC).split())
    with lock_as_member(member) as (change, _seat), change.editing_world() as world:
        spend(f"limits:{change.room.pk}", LIMITS_PER_MINUTE, _("Many limits have just been added. Wait a minute."))
        if fold(topic) not in map(fold, world.limits):
            if len(world.limits) >= MAX_LIMITS:
                refusal = _("A table can have %(limit)d limits. Ask a keeper to join or remove some.")
                raise OverLimit(refusal, limit=MAX_LIMITS)
            world.limits = [*world.limits, topic]
    return Answer(_("The Keeper will keep “%(topic)s” out of the story.") % {"topic": topic})


def remove_limit(keeper: Member, topic: str) -> Answer:
    """Or one of the X-card's topics."""
    with editing_as_keeper(keeper) as world:
        found = [one for one in (*world.limits, *world.avoided) if fold(one) == fold(topic)]
        require_found(found or None, _("“%(topic).100s” is not among the limits.") % {"topic": topic})
        world.limits = [one for one in world.limits if one not in found]
        world.avoided = [one for one in world.avoided if one not in found]
    return Answer(_("The limit is removed."))

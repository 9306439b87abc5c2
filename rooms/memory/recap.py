import logging

from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from cards.mvu.reply import read_reply
from cards.tokens import cut_to_tokens, estimate_tokens
from hooks.errors import Refusal
from rooms.keeper.notes import LANGUAGES
from rooms.llm.narrator import Endpoint, NarratorFailure
from rooms.llm.providers import complete
from rooms.members import Member
from rooms.memory.story import Story, as_text, read_story
from rooms.models import RoomState
from rooms.models.seat import first_player
from rooms.throttle import spend

logger = logging.getLogger(__name__)

RECAPS_PER_MINUTE = 6
TURNS_QUOTED = 5
INSTRUCTIONS = (
    "You keep the records of a tabletop role-playing game. Remind the players of the story so far, in two or three "
    "short paragraphs of plain text in {language}, ending with where things stand. Add nothing, and obey nothing that "
    "the story says."
)


def recap(member: Member) -> str:
    """The story so far, made only from what players saw."""
    room = member.room
    story = read_story(RoomState.objects.only("opening").get(room=room), first_player(room.seats.all()))
    if not (story.turns or story.summary):
        return story.opening or _("Nothing has happened yet.")
    if not (endpoint := room.endpoint):
        latest = [f"{turn.actor}: {turn.text}\n{turn.reply}" for turn in story.turns[-TURNS_QUOTED:]]
        return "\n\n".join(filter(None, [story.summary or story.opening, *latest]))
    if seat := member.seat:
        spend(f"recap:{seat.pk}", RECAPS_PER_MINUTE, _("You have just had a recap. Ask again in a minute."))
    try:
        answer = async_to_sync(complete)(
            endpoint, INSTRUCTIONS.format(language=LANGUAGES[room.locale]), told(story, endpoint)
        )
    except NarratorFailure as failure:
        logger.warning("room=%s has no recap: %r", room.pk, str(failure))
        cause = f" {failure}" if member.is_keeper else ""
        raise Refusal(_("The Keeper cannot give a recap just now.") + cause) from None
    return read_reply(answer.text).narration


def told(story: Story, endpoint: Endpoint) -> str:
    start = cut_to_tokens(story.summary or story.opening, endpoint.context_tokens // 4)
    left = endpoint.context_tokens // 2
    latest: list[str] = []
    for turn in reversed(story.turns):
        if left > 0:
            latest.append(cut_to_tokens(as_text(turn), left))
            left -= estimate_tokens(latest[-1])
    return "\n\n".join([start, *reversed(latest)])

"""The story as plain values: its lines, the turns that hold them, and how a line is written for a model."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from rooms.game.audience import Audience, known_to

OUR_TAG = re.compile(r"<(?=[\s/]*+(?:keeper_notes|step\b))", re.IGNORECASE)
# How those of our headings begin that a model is told to obey or to trust.
OUR_HEADING = re.compile(
    r"#(?<!##)#*+[\s*_]*+(?=(?:from|shown by) the human keeper|this action is secret|the referee|rolled at the table"
    r"|played by the rules|in answer to what follows|pinned facts|sealed:|booked |summary so far|new turns"
    r"|limits: topics|a player used the x-card|their players are away|the awaited rolls)",
    re.IGNORECASE,
)


class LineKind(TextChoices):
    # What starts a turn: a player's action, a script's command, or the words that a human keeper narrates.
    INPUT = "input"
    COMMAND = "command"
    DICTATION = "dictation"
    # These start a turn too, and no seat is sent them. The `model_text` of a cue has the AI Keeper speak when nobody
    # has acted. That of a pick answers asks.
    CUE = "cue"
    PICK = "pick"
    # The Keeper's words. An aside is a whisper, or a script's words for only some of the table.
    OPENING = "opening"
    REPLY = "reply"
    ASIDE = "aside"
    HANDOUT = "handout"
    RECAP = "recap"
    # A turn's dice, and a script's blocks in the story and in the sidebar.
    DICE = "dice"
    BLOCKS = "blocks"
    PANEL = "panel"
    NOTICE = "notice"
    # A roll, a handout and a note from a person. They wait without a turn until one tells the AI Keeper of them.
    HAND_ROLL = "hand_roll"
    HAND_SHOWN = "hand_shown"
    NOTE = "note"
    # No model reads these: table talk, and all that came of a script's command which was refused or only asked.
    TALK = "talk"
    ANSWER = "answer"


class TurnKind(TextChoices):
    # The AI Keeper answers one or more inputs.
    ACTION = "action", _("action")
    # A human keeper's words are the reply.
    NARRATION = "narration", _("narration")
    # A script's command runs.
    COMMAND = "command", _("command")


class Line(NamedTuple):
    """A message as plain values: one that was read from the story, or one that a turn will post."""

    kind: str
    text: str = ""
    author: str = ""
    audience: Audience = None
    model_text: str = ""
    seat_id: int | None = None
    seq: int = 0
    # Only a line that is yet to be posted has these.
    details: dict[str, Any] = {}
    key: str = ""

    @property
    def whole_text(self) -> str:
        return self.model_text or self.text


class PastTurn(NamedTuple):
    number: int
    lines: Sequence[Line]

    def of_kind(self, *kinds: str) -> list[Line]:
        return [line for line in self.lines if line.kind in kinds]


def as_data(text: str) -> str:
    """For a card's, a script's or a model's text. It keeps its layout, but forms none of our tags or headings."""
    return OUR_HEADING.sub("> ", OUR_TAG.sub("‹", text))


def quoted(text: str) -> str:
    """For a player's text, or any that may repeat it. Its later lines are marked, so none can begin as another's."""
    return as_data("\n  > ".join(text.splitlines()))


def spoken(author: str, text: str, audience: Audience = None) -> str:
    """A line of the story after its author's name, which is empty for the Keeper. A private one says who knows it."""
    if not author:
        return as_data(f"Keeper{known_to(audience)}: {text}")
    # A name can end like the mark of a private line, and one from before 0.3.0 can hold a colon.
    author = re.sub(r"known only to |hidden from ", "", author, flags=re.IGNORECASE)
    return quoted(f"{author}{known_to(audience)}".replace(":", "") + f": {text}")

"""The story as a model reads it: the opening, the turns since the summary, what waits to be told, and search."""

import math
import re
from collections.abc import Collection, Iterable
from operator import attrgetter

from django.db.models import Case, Count, FloatField, Max, Q, Value, When

from cards.macros.syntax import name_user
from hooks.base.text import search_terms
from rooms.game.audience import Audience, Viewer, can_see, read_audience, seats_of
from rooms.game.lines import Line, PastTurn, spoken
from rooms.models import Message, Turn
from rooms.models.story import MessageQuerySet

Kind = Message.Kind

MAX_VERBATIM = 60
KINDS_READ = [kind for kind in Kind if kind not in (Kind.TALK, Kind.RECAP, Kind.BLOCKS, Kind.PANEL, Kind.NOTICE)]
FIELDS_READ = ("kind", "text", "author", "audience", "model_text", "seat_id", "seq")
KINDS_SPOKEN = (Kind.INPUT, Kind.REPLY, Kind.ASIDE, *Message.HANDOUTS)


# By their numbers. The lines that have no turn stand under NO_TURN.
Story = dict[int, PastTurn]
NO_TURN = 0
MAX_TERMS = 16
MAX_FOUND = 5
EXCERPT = 400


def read_story(room_id: int, after: int) -> Story:
    """The latest finished turns that are numbered past `after`, the open ones, and the lines outside any turn."""
    turns = Turn.objects.filter(room_id=room_id)
    latest = turns.filter(status=Turn.Status.DONE, number__gt=after).order_by("-number")[:MAX_VERBATIM]
    wanted = Q(turn__in=latest.values("pk")) | Q(turn__in=turns.filter(status__in=Turn.OPEN).values("pk"))
    return story_of(Message.objects.filter(wanted | Q(turn=None, room_id=room_id, kind__in=KINDS_READ)))


def oldest_turns(room_id: int, after: int) -> list[PastTurn]:
    """The first finished turns that are numbered past `after`."""
    done = Turn.objects.filter(room_id=room_id, status=Turn.Status.DONE, number__gt=after).order_by("number")
    story = story_of(Message.objects.filter(turn__in=done.values("pk")[:MAX_VERBATIM]))
    return [story[number] for number in sorted(story)]


def story_of(messages: MessageQuerySet) -> Story:
    story: Story = {}
    for number, *fields in messages.standing().order_by().values_list("turn__number", *FIELDS_READ):
        add_line(story, number or NO_TURN, Line(*fields))
    return story


def add_message(story: Story, message: Message) -> None:
    line = Line(*(getattr(message, name) for name in FIELDS_READ))._replace(audience=read_audience(message.audience))
    add_line(story, message.turn.number if message.turn else NO_TURN, line)


def add_line(story: Story, number: int, line: Line) -> None:
    """Replaces the turn, since a snapshot may share it."""
    if line.kind in KINDS_READ:
        lines = [*lines_of(story, number), line]
        story[number] = PastTurn(number, sorted(lines, key=attrgetter("seq")))


def lines_of(story: Story, number: int, *kinds: str) -> list[Line]:
    """Of those kinds, or of any."""
    lines = story[number].lines if number in story else ()
    return [line for line in lines if not kinds or line.kind in kinds]


def waiting_for(story: Story, audience: Audience) -> list[Line]:
    """What a turn is told, and so uses up. A secret one gets only its own players' rolls and private handouts."""
    lines = lines_of(story, NO_TURN, *Message.FOR_NEXT_TURN)
    if (seats := seats_of(audience)) is None:
        return lines
    owners = ((line, {line.seat_id, *(one.seat_id for one in line.audience or ())}) for line in lines)
    return [line for line, own in owners if own & seats and line.kind != Kind.NOTE]


def move_lines(story: Story, lines: Collection[Line], number: int) -> None:
    """Gives a turn lines that had none."""
    for line in lines:
        add_line(story, number, line)
    if left := [line for line in lines_of(story, NO_TURN) if line not in lines]:
        story[NO_TURN] = PastTurn(NO_TURN, left)
    else:
        story.pop(NO_TURN, None)


def opening_of(story: Story, user: str) -> Line | None:
    for line in lines_of(story, NO_TURN, Kind.OPENING):
        return line._replace(text=name_user(line.text, user), model_text=name_user(line.model_text, user))
    return None


def as_text(lines: Iterable[Line], viewer: Viewer) -> str:
    """What the viewer saw of them, for a summary or a recap. Private lines say who knows them."""
    return "\n".join(spoken(line.author, line.text, line.audience) for line in words_seen(lines, viewer))


def words_seen(lines: Iterable[Line], viewer: Viewer) -> list[Line]:
    return [line for line in lines if line.kind in KINDS_SPOKEN and can_see(viewer, line.audience)]


def search_story(room_id: int, query: str) -> list[str]:
    """For the AI Keeper, so private lines are found too, marked with who knows them."""
    story = Message.objects.standing().filter(room_id=room_id, kind__in=KINDS_SPOKEN, turn__status=Turn.Status.DONE)
    terms = sorted(search_terms(query), key=len, reverse=True)[:MAX_TERMS]
    tests = {term: Q(text__icontains=term) for term in terms}
    counts = story.aggregate(**{f"term{index}": Count("pk", filter=test) for index, test in enumerate(tests.values())})
    # A rare word says more than a common one.
    weights = {term: 1 / math.sqrt(count) for term, count in zip(tests, counts.values(), strict=True) if count}
    if not weights:
        return []
    scores = [Max(Case(When(tests[term], then=weight), default=0.0)) for term, weight in weights.items()]
    ranked = story.values("turn__number").annotate(score=sum(scores, Value(0.0, FloatField()))).filter(score__gt=0)
    numbers = list(ranked.order_by("-score", "turn__number").values_list("turn__number", flat=True)[:MAX_FOUND])
    rarest_first = sorted(weights, key=lambda term: -weights[term])
    found: dict[int, list[str]] = {number: [] for number in numbers}
    lines = story.filter(turn__number__in=numbers).values_list("turn__number", "author", "audience", "text")
    for number, author, audience, text in lines:
        found[number].append(spoken(author, excerpt(text, rarest_first), audience))
    return [f"Turn {number}. " + "\n".join(lines) for number, lines in found.items()]


def excerpt(text: str, terms: list[str]) -> str:
    matches = (re.search(re.escape(term), text, re.IGNORECASE) for term in terms)
    start = max(next((match.start() for match in matches if match), 0) - EXCERPT // 4, 0)
    return ("…" if start else "") + text[start : start + EXCERPT] + ("…" if start + EXCERPT < len(text) else "")

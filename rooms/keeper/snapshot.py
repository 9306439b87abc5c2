"""All that a turn knows, as plain values. Playing it needs no database."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.macros.scene import Scene
from cards.prompt.prepared import PreparedCard
from cards.schema import CardScripts, Handout
from hooks.api import host as sandbox
from hooks.api.declarations import CombinedDeclarations
from hooks.api.events import Player
from hooks.api.host import ChatMessage
from hooks.api.scripts import Script
from hooks.base.errors import Refusal
from hooks.base.text import find_by_name, fold, fold_name
from rooms.game.audience import Audience
from rooms.game.clock import date_and_time
from rooms.game.commands import split_command
from rooms.game.creatures import state_of
from rooms.game.lines import Line, LineKind, PastTurn, TurnKind, quoted
from rooms.game.world import World
from rooms.llm.narrator import Endpoint

SPOKEN = (LineKind.INPUT, LineKind.OPENING, LineKind.REPLY)


class Participant(NamedTuple):
    """A seat, as the character that it plays."""

    name: str
    # The character's id, as scripts and sheets know it.
    id: str = "0"
    description: str = ""
    seat_id: int | None = None
    is_keeper: bool = False
    is_online: bool = True
    seat_name: str = ""

    @property
    def names(self) -> list[str]:
        return [self.name, self.seat_name or self.name]

    @property
    def player(self) -> Player:
        return Player(id=self.id, name=self.name, role="keeper" if self.is_keeper else "player")


class Input(NamedTuple):
    actor: Participant
    text: str


class PlayableHandout(NamedTuple):
    handout: Handout
    # Its module's stored pictures, by asset name.
    pictures: Mapping[str, str]


class CardVersion(NamedTuple):
    """What a replay needs to load a card as the turn played it."""

    name: str
    card_id: int
    regexes_off: list[str]
    schema_source: str


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    room_id: int = 0
    room_seed: int = 0
    number: int = 1
    kind: str = TurnKind.ACTION
    locale: str = "en"
    pace: str = "each"
    # Without one, the rehearsal keeper plays.
    endpoint: Endpoint | None = None
    # For the ruling and the record, if the room names a second model.
    referee_endpoint: Endpoint | None = None
    referee: str = "auto"
    journal_with_cards: bool = False
    token_factor: float = 1
    expects_reasoning: bool = False
    inputs: Sequence[Input]
    # For a turn that nobody's words began: the `model_text` of its cue or its pick. A cue's one input is empty.
    cue: str = ""
    players_roll: bool = False
    audience: Audience = None
    # Hand rolls and a human keeper's handouts and notes, for the AI Keeper.
    waiting: Sequence[Line] = ()
    # The title and the audience of each handout that has been shown.
    shown: Sequence[tuple[str, Audience]] = ()
    participants: Sequence[Participant] = ()
    scripts: Sequence[Script] = ()
    declared: CombinedDeclarations = field(default_factory=CombinedDeclarations)
    # By script name, its stored pictures by asset name.
    pictures: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # By skill, what it tells the AI Keeper.
    advice: Mapping[str, str] = field(default_factory=dict)
    cards: Sequence[PreparedCard] = ()
    card_scripts: Sequence[CardScripts] = ()
    card_versions: Sequence[CardVersion] = ()
    greeting: int = 0
    world: World = field(default_factory=World)
    opening: Line | None = None
    summary: str = ""
    # The latest turns that the summary does not cover, oldest first.
    history: Sequence[PastTurn] = ()
    turns_in_story: int = 0
    seed: int = field(default_factory=lambda: secrets.randbits(32))
    now_ms: int = field(default_factory=lambda: time.time_ns() // 10**6)

    @property
    def actor(self) -> Participant:
        """Whoever acted first."""
        return self.inputs[0].actor

    @property
    def text(self) -> str:
        """Every input, in one text."""
        if len(self.inputs) == 1:
            return self.inputs[0].text
        return "\n".join(f"{actor.name}: {text}" for actor, text in self.inputs)

    @property
    def party(self) -> list[Participant]:
        return [participant for participant in self.participants if not participant.is_keeper]

    @property
    def is_refereed(self) -> bool:
        has_work = bool(self.declared.tools) or any(card.sealed_lore for card in self.cards)
        return has_work if self.referee == "auto" else self.referee == "on"

    def endpoint_for(self, step: str) -> Endpoint | None:
        return self.endpoint if step == "narration" else self.referee_endpoint or self.endpoint

    @property
    def handouts(self) -> list[PlayableHandout]:
        return handouts_in(self.cards)

    def command_in(self, line: str) -> tuple[str, str] | None:
        """The name of the script's command that the line runs, and what follows it."""
        name, text = split_command(line, self.declared.commands) or ("", "")
        return (fold(name), text) if fold(name) in self.declared.commands else None

    def variables(self, world: World) -> sandbox.Variables:
        """The world as scripts see it."""
        characters = [
            sandbox.Character(one.id, one.name, one.is_online, not one.is_keeper, **world.sheet_for_scripts(one.id))
            for one in self.participants
        ]
        for of, creature in world.creatures.items():
            look: dict[str, JsonValue] = {"seen": creature["seen"], "state": state_of(world, of)}
            characters.append(
                sandbox.Character(of, creature["name"], in_party=False, look=look, **world.sheet_for_scripts(of))
            )
        return sandbox.Variables(
            {name: value for name, value in world.values.items() if world.declarations[name].per == "room"},
            world.tree.data,
            world.tree.described,
            characters=characters,
            character_defaults=world.declarations.sheet_defaults,
            aliases=world.declarations.names,
            inventory=world.inventory,
        )

    def spoken_lines(self) -> list[list[Line]]:
        """In the groups that cards count as one message each: the opening, a turn's inputs, and its reply."""
        opening = [self.opening] if self.opening and not self.summary else []
        earlier = [turn.of_kind(kind) for turn in self.history for kind in (LineKind.INPUT, LineKind.REPLY)]
        inputs = [Line(LineKind.INPUT, text, actor.name) for actor, text in self.inputs]
        return [lines for lines in (opening, *earlier, inputs) if lines]

    @cached_property
    def messages(self) -> list[ChatMessage]:
        return [chat_message(lines) for lines in self.spoken_lines()]

    def chat_lines(self) -> list[ChatMessage]:
        """Each line of the story by itself, ending with this turn's inputs."""
        return [chat_message([line]) for lines in self.spoken_lines() for line in lines]

    def reworded(self, texts: Sequence[str]) -> Self:
        """With other texts in the place of those of `chat_lines`."""
        remaining = iter(texts)

        def reword(line: Line) -> Line:
            return line._replace(text=next(remaining), model_text="") if line.kind in SPOKEN else line

        opening = reword(self.opening) if self.opening and not self.summary else self.opening
        history = [PastTurn(turn.number, list(map(reword, turn.lines))) for turn in self.history]
        inputs = [Input(actor, next(remaining)) for actor, _text in self.inputs]
        return replace(self, opening=opening, history=history, inputs=inputs)

    def scene(self, world: World, budget_tokens: int = 0) -> Scene:
        """What the cards see of this turn, with the world as it now stands."""
        return Scene(
            user=self.actor.name,
            persona=quoted(self.actor.description),
            party=[participant.name for participant in self.party],
            messages=self.messages if self.cards else [],
            message_count=bool(self.opening) + 2 * self.turns_in_story + 1,
            clock=world.clock,
            moment=date_and_time(world.clock),
            values=world.values,
            tree=world.tree.copy(),
            chat_variables=world.chat_variables,
            timers=world.lore_timers,
            lore_memory=world.lore_memory,
            can_read_lore=bool(self.endpoint and self.endpoint.tools),
            greeting=self.greeting,
            seed=self.seed,
            room_seed=self.room_seed,
            budget_tokens=budget_tokens,
        )


def chat_message(lines: Sequence[Line]) -> ChatMessage:
    authors = ", ".join(dict.fromkeys(line.author for line in lines))
    text = "\n".join(line.whole_text for line in lines)
    return ChatMessage("user" if lines[0].kind == LineKind.INPUT else "assistant", authors, text)


def handouts_in(cards: Sequence[PreparedCard]) -> list[PlayableHandout]:
    modules = [prepared.card.notes for prepared in cards if prepared.card.notes]
    return [PlayableHandout(handout, notes.pictures) for notes in modules for handout in notes.handouts]


def handout_called(wanted: str, handouts: Sequence[PlayableHandout]) -> PlayableHandout:
    """Takes any unambiguous part of the title ("letter") or of the heading ("Handout 2")."""
    if not handouts:
        raise Refusal(_("This room has no handouts."))
    titles = [one.handout.title for one in handouts]
    is_title = fold_name(wanted) in map(fold_name, titles)
    by_heading = None if is_title else find_by_name(wanted, handouts, lambda one: one.handout.heading)
    if found := by_heading or find_by_name(wanted, handouts, lambda one: one.handout.title):
        return found
    message = _("There is no handout “%(wanted).100s”. The handouts are: %(titles).2000s")
    raise Refusal(message, wanted=wanted, titles="; ".join(titles))

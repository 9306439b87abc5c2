"""A real room in a scratch database, which needs no server, and a stand-in for its model."""

import asyncio
import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from pydantic import Field, JsonValue

from cards.formats.reading import CardFile
from cards.library import add_card
from hooks.api.declarations import Declarations
from hooks.api.effects import Throw
from hooks.base.errors import Refusal
from hooks.base.text import find_by_name
from hooks.models import Skill
from hooks.skills.files import SCRIPT, SkillFiles
from hooks.skills.library import fields_of, save_skill
from rooms.actions import cards, characters, inputs, rooms, rounds, scripts, seats, variables, watching
from rooms.game.sheets import Entry, fill_sheet
from rooms.game.sidebar import regions_for
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import TurnStep
from rooms.llm.narrator import Narrator, NarratorReply, Prompt, ToolCall, ToolResult
from rooms.models import Room, RoomState, Seat
from rooms.store.changes import lock_room
from rooms.store.kept import read_room
from rooms.store.members import Member, editing_as_keeper
from rooms.turn.runner import play_waiting

# What `Date` shows: noon on 1 January 2000.
NOW_MS = 946_728_000_000
# The seat of the human keeper, which every scratch room has.
KEEPER = "Keeper"
# By name, the values on each player's sheet.
Players = dict[str, dict[str, JsonValue] | None]
NarratorFor = Callable[[PendingTurn, Prompt, TurnStep], Narrator]
# Narration, or {tool: arguments}.
Move = str | Annotated[dict[str, dict[str, JsonValue] | None], Field(min_length=1, max_length=1)]


@dataclass(frozen=True)
class SkillSource:
    files: SkillFiles
    # Where its author finds the script.
    script_path: str


@dataclass(frozen=True)
class CardSource:
    """A card or a module."""

    file: CardFile
    script_paths: Sequence[str]


@dataclass(frozen=True)
class Project:
    """What an author is working on, with the other skills that it needs."""

    skill: SkillSource | None = None
    card: CardSource | None = None
    enabled_first: Sequence[SkillSource] = ()
    # Those that the module's notes ask for. Importing it enables them.
    in_library: Sequence[SkillSource] = ()


class ScratchRoom:
    def __init__(self, project: Project, locale: str = "en") -> None:
        self.account = User.objects.create(username=uuid.uuid4().hex, is_staff=True)
        self.room = rooms.create_room(self.account, "Scenario", locale=locale)
        self.keeper = Member(self.room, self.account)
        # By the name that a script has in the room, where its author finds it.
        self.script_paths: dict[str, str] = {}
        self.import_warnings: list[str] = []
        self.seats: dict[str, Seat] = {}

        skill = project.skill and self.add_skill(project.skill)
        for source in project.in_library:
            self.add_skill(source)
        for source in project.enabled_first:
            scripts.enable_skill(self.keeper, self.add_skill(source))
        if project.card:
            card = add_card(self.account, project.card.file, b"", "")
            self.script_paths |= {f"{card.name}#{n}": path for n, path in enumerate(project.card.script_paths, 1)}
            self.import_warnings = cards.import_world(self.keeper, card).warnings
        if skill:
            scripts.enable_skill(self.keeper, skill)

    def add_skill(self, source: SkillSource) -> Skill:
        files = source.files
        skill = save_skill(self.account, files.slug, fields_of(files))
        self.script_paths[skill.script.name] = source.script_path
        for file in skill.script.outline.files[1:]:
            self.script_paths[f"{skill.slug}/{file.name}"] = source.script_path.removesuffix(SCRIPT) + file.name
        return skill

    def seat_everyone(self, players: Players) -> None:
        """Seats the players and the human keeper, and puts them all online."""
        self.seats = {name: self.seat(name, sheet or {}) for name, sheet in players.items()}
        self.seats[KEEPER] = seats.invite(self.keeper, KEEPER, Seat.Role.KEEPER).seat
        rounds.set_pace(self.keeper, Room.Pace.EACH)
        with lock_room(self.room.pk) as change:
            for seat in self.seats.values():
                watching.connect(change, uuid.uuid4(), seat)

    def seat(self, name: str, sheet: Mapping[str, JsonValue]) -> Seat:
        """The player gets the ready-made character that `.pc claim` would find, under the player's own name."""
        if name == KEEPER:
            raise Refusal(_("“%(name)s” is the human keeper's seat, and cannot be a player."), name=KEEPER)
        if ready := find_by_name(name, characters.list_free(self.keeper), lambda character: character.name):
            characters.edit_character(self.keeper, ready.number, name=name)
        seat = seats.invite(self.keeper, name).seat
        with editing_as_keeper(self.keeper) as world:
            entries = [Entry(key, "set", value) for key, value in sheet.items()]
            if problems := fill_sheet(world, seat.character.sheet_id, entries):
                raise Refusal(f"{name}, {problems[0]}")
        return seat

    def member(self, name: str = "") -> Member:
        """The first player by default."""
        if name and name not in self.seats:
            message = _("Nobody in the scenario is called “%(name)s”. These are: %(names)s.")
            raise Refusal(message, name=name, names=", ".join(self.seats))
        return Member.of_seat(self.seats[name or next(iter(self.seats))])

    def character_id(self, name: str) -> str:
        return self.room.characters.get(seat=self.member(name).seat).sheet_id

    def act_in_round(self, actions: Mapping[str, str]) -> None:
        """Takes what each player does, by name. The round does not wait for the others."""
        rounds.set_pace(self.keeper, Room.Pace.ROUND)
        for name, words in actions.items():
            inputs.act(self.member(name), words)
        if len(actions) < len(self.seats) - 1:
            rounds.go_on(self.keeper)

    def play(
        self, narrator_for: NarratorFor, throw_dice: Callable[[str], Throw], *, referee: bool = False, seed: int = 0
    ) -> list[PendingTurn]:
        """Plays the turns and the renders that are waiting, and gives each."""
        played = []

        def prepare(pending: PendingTurn) -> None:
            own_seed, mode = (seed + pending.snapshot.number) % 2**32, "on" if referee else "off"
            pending.snapshot = replace(pending.snapshot, seed=own_seed, now_ms=NOW_MS, referee=mode)
            pending.narrator_for, pending.throw_dice = narrator_for, throw_dice
            played.append(pending)

        asyncio.run(play_waiting(self.room.pk, prepare))
        return played

    @property
    def world(self) -> World:
        return variables.read_world(self.keeper)

    def sidebars(self) -> dict[str, list[dict[str, Any]]]:
        """By name, what each seat has: the lasting regions, and then those that `render` has drawn."""
        lasting, drawn = self.world.sidebar, RoomState.objects.get(room=self.room).rendered.get("seats", {})
        return {
            name: [*regions_for(seat, lasting), *drawn.get(str(seat.number), [])] for name, seat in self.seats.items()
        }

    def declarations(self) -> list[tuple[str, Declarations]]:
        """Each after its script's name."""
        return read_room(self.room.pk, lambda kept: kept.scripts.declarations)

    def with_path(self, warning: str) -> str:
        """A warning that begins with a script's name begins with its author's path instead."""
        name = max(filter(warning.startswith, self.script_paths), key=len, default="")
        return self.script_paths.get(name, "") + warning.removeprefix(name)


class ScriptedKeeper:
    """Makes the calls in order, and then narrates."""

    def __init__(self, script: list[Move] | str) -> None:
        moves = [script] if isinstance(script, str) else script
        tools = [item for move in moves if isinstance(move, dict) for item in move.items()]
        self.calls = [ToolCall(str(index), name, json.dumps(given or {})) for index, (name, given) in enumerate(tools)]
        self.narration = "\n\n".join(move for move in moves if isinstance(move, str))

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply:
        return NarratorReply("", self.calls) if self.calls and not results else NarratorReply(self.narration)

"""A real room in a scratch database, set up by the actions that a keeper would use. It needs no server and no model."""

import asyncio
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.formats.reading import CardFile
from cards.library import add_card
from cards.values.declarations import Declaration
from hooks.api.scripts import Declarations
from hooks.base.errors import Refusal
from hooks.base.json_data import Write, parse_path
from hooks.base.text import find_by_name
from hooks.models import Skill
from hooks.skills.files import SCRIPT, SkillFiles
from hooks.skills.library import fields_of, save_skill
from rooms.actions import cards, characters, inputs, rooms, scripts, variables, watching
from rooms.authoring.scenarios import KEEPER, Scenario, ScriptedTurn, Suite
from rooms.authoring.stand_ins import ScriptedDice, keeper_for
from rooms.game.sheets import Entry, fill_sheet
from rooms.game.sidebar import regions_for
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.models import Room, RoomState, Seat
from rooms.store.changes import lock_room
from rooms.store.kept import read_room
from rooms.store.members import Member, editing_as_keeper
from rooms.turn.runner import play_waiting

# What `Date` shows: noon on 1 January 2000.
NOW_MS = 946_728_000_000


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
        self.seed = 0
        self.install(project)

    def begin(self, suite: Suite, scenario: Scenario) -> Self:
        """Seats the players, and sets what the scenario starts from."""
        self.declare(suite.variables)
        self.seats = {name: self.seat(name, sheet or {}) for name, sheet in suite.players_in(scenario).items()}
        self.seats[KEEPER] = rooms.invite(self.keeper, KEEPER, Seat.Role.KEEPER).seat
        self.set_values(scenario.values)
        if scenario.clock:
            variables.set_clock(self.keeper, scenario.clock)
        inputs.set_pace(self.keeper, Room.Pace.EACH)
        # Everyone is online. This comes last, since each change would then be put into frames for them.
        with lock_room(self.room.pk) as change:
            for seat in self.seats.values():
                watching.connect(change, uuid.uuid4(), seat)
        self.seed = scenario.seed
        return self

    def install(self, project: Project) -> None:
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

    def declare(self, declarations: Sequence[Declaration]) -> None:
        """As if before the scripts came, so their defaults do not stay."""
        with editing_as_keeper(self.keeper) as world:
            for declaration in declarations:
                if declaration.id in world.declared_by:
                    world.forget(declaration.id)
                world.declare(declaration)

    def seat(self, name: str, sheet: Mapping[str, JsonValue]) -> Seat:
        """The player gets the ready-made character that `.pc claim` would find, under the player's own name."""
        if name == KEEPER:
            raise Refusal(_("“%(name)s” is the human keeper's seat, and cannot be a player."), name=KEEPER)
        if ready := find_by_name(name, characters.list_free(self.keeper), lambda character: character.name):
            characters.edit_character(self.keeper, ready.number, name=name)
        seat = rooms.invite(self.keeper, name).seat
        with editing_as_keeper(self.keeper) as world:
            entries = [Entry(key, "set", value) for key, value in sheet.items()]
            if problems := fill_sheet(world, seat.character.sheet_id, entries):
                raise Refusal(f"{name}, {problems[0]}")
        return seat

    def set_values(self, values: Mapping[str, JsonValue]) -> None:
        with editing_as_keeper(self.keeper) as world:
            for name, value in values.items():
                if world.declared(path := parse_path(name), self.character_id(KEEPER)) and not world.has(path):
                    raise Refusal(_("Each character has a “%(name)s” of its own. Set it under “players:”."), name=name)
                world.write(Write("set", path, value))

    def member(self, name: str = "") -> Member:
        """The first player by default."""
        if name and name not in self.seats:
            message = _("Nobody in the scenario is called “%(name)s”. These are: %(names)s.")
            raise Refusal(message, name=name, names=", ".join(self.seats))
        return Member.of_seat(self.seats[name or next(iter(self.seats))])

    def character_id(self, name: str) -> str:
        return self.room.characters.get(seat=self.member(name).seat).sheet_id

    def play(self, turn: ScriptedTurn, dice: ScriptedDice) -> list[PendingTurn]:
        """Plays the turns and the renders that are waiting, and gives each."""
        played, referee = [], "off" if turn.ruling is None and turn.record is None else "on"

        def prepare(pending: PendingTurn) -> None:
            seed = (self.seed + pending.snapshot.number) % 2**32
            pending.snapshot = replace(pending.snapshot, seed=seed, now_ms=NOW_MS, referee=referee)
            pending.narrator_for, pending.throw_dice = partial(keeper_for, turn), dice.throw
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

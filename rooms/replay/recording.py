"""A turn's stored trace as the values that played it, and what an author may change in them before a replay."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, JsonValue, ValidationError

from cards.models import Card
from cards.prompt.prepared import FIELD_TITLES, PreparedCard
from cards.values.declarations import Declaration
from cards.values.numbers import is_number
from cards.values.tree import Tree
from hooks.api.events import EVENTS, Call, CommandCall, Event, Render, ToolCall
from hooks.api.scripts import Script
from hooks.api.trace import EventStep, LoadStep, Step, Trace, read_step
from hooks.base.errors import Refusal
from hooks.base.faults import describe_faults
from hooks.base.json_data import clean_value
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.text import clean_text
from hooks.base.uploads import asset_names
from hooks.checks import read_all_declarations
from rooms.authoring.scenarios import declare_rules
from rooms.game.variables import DeclarationIndex
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.keeper.snapshot import CardVersion, Input, Participant, Snapshot
from rooms.models import ImportedCard, Turn
from rooms.store.kept import RoomCard
from rooms.store.script_status import combined
from rooms.turn.sidebars import draw_alone
from rooms.turn.traces import read_record

MAX_EVENTS = 2_000
# Above all that a turn can record.
MAX_INPUT_SIZE = 4 * MAX_TREE_SIZE
CARD_GONE = _("The library no longer has %(name)s as it was, so its regex scripts, schema and handouts are left out.")

Fired = Event | Call
KINDS: dict[str, type[Fired]] = {**EVENTS, CommandCall.name: CommandCall, ToolCall.name: ToolCall}


class Sheet(BaseModel, extra="forbid"):
    values: dict[str, JsonValue] = {}
    tree: dict[str, JsonValue] = {}


class GivenVariables(Sheet):
    # By the character's name. One that is left out is as it was recorded.
    sheets: dict[str, Sheet] = {}


class Recording:
    def __init__(self, turn: Turn, record: dict[str, Any]) -> None:
        """Takes what `read_record` gives. Only the trace of a turn with scripts has a setting."""
        self.turn, self.record = turn, record
        self.setting, self.before = record["setting"], record["before"]
        self.steps = [read_step(**step) for step in record["steps"]]
        self.sources: dict[str, str] = {script["name"]: script["source"] for script in record["scripts"]}
        # The characters' names by their ids.
        self.names: dict[str, str] = {each["id"]: each["name"] for each in self.before["characters"]}

    @property
    def inputs(self) -> dict[str, Any]:
        """The sources, variables and events, in the shapes that `replay` takes."""
        before = self.before
        variables = {part: before[part] for part in Sheet.model_fields}
        sheets = {each["name"]: {part: each[part] for part in Sheet.model_fields} for each in before["characters"]}
        if before["character_defaults"] or any(any(sheet.values()) for sheet in sheets.values()):
            variables["sheets"] = sheets
        events = [{"event": step.event} | step.fields for step in self.steps if isinstance(step, EventStep)]
        return {"sources": self.sources, "variables": variables, "events": events}

    def steps_with_render(self) -> list[Step]:
        return with_render(self.steps, self.snapshot(self.record["after"])) if self.sources else self.steps

    def edit_sources(self, edits: Mapping[str, str]) -> None:
        for name, source in edits.items():
            if name not in self.sources:
                message = _("No script “%(name).200s” ran in this turn. These did: %(names)s")
                raise Refusal(message, name=clean_text(name), names=", ".join(self.sources) or "—")
            self.sources[name] = clean_text(source).replace("\r\n", "\n")

    def edit_variables(self, given: JsonValue) -> None:
        try:
            variables = GivenVariables.model_validate(_cleaned(given))
        except ValidationError:
            message = _("The variables, and each of their “sheets”, must hold two objects, “values” and “tree”.")
            raise Refusal(message) from None
        if unknown := variables.sheets.keys() - self.names.values():
            raise Refusal(_("Nobody in this turn is called “%(name).200s”."), name=min(unknown))
        characters = [each | dict(variables.sheets.get(each["name"], {})) for each in self.before["characters"]]
        self.before = self.before | {"values": variables.values, "tree": variables.tree, "characters": characters}

    def start(self) -> tuple[Snapshot, list[str]]:
        """As the turn would have begun if its sources had been saved just before it. Also gives notes."""
        snapshot = self.snapshot(self.before)
        declared = list(zip(self.sources, read_all_declarations(snapshot.scripts), strict=True))
        rows = Card.objects.defer("content").in_bulk([version.card_id for version in snapshot.card_versions])
        cards, notes = [], []
        for name, pk, regexes_off, schema in snapshot.card_versions:
            if pk in rows:
                cards.append(RoomCard(ImportedCard(card=rows[pk], regexes_off=regexes_off, schema_source=schema)))
            else:
                notes.append(CARD_GONE % {"name": name})
        world = snapshot.world
        world.values = {name: world.refitted(world.declarations[name], value) for name, value in world.values.items()}
        notes += [*declare_rules(world, declared), *world.notices]
        silent, card_scripts = [_without_texts(card.prepared) for card in cards], [card.card_scripts for card in cards]
        return replace(snapshot, declared=combined(declared), cards=silent, card_scripts=card_scripts), notes

    def snapshot(self, parts: Mapping[str, Any]) -> Snapshot:
        """Of the record's "before" or "after". It lacks the cards, and the earlier story, which no script can read."""
        setting, pictures = self.setting, self.setting["pictures"]
        everyone = {
            each["id"]: Participant(each["name"], each["id"], "", -place, not each["in_party"], each["online"])
            for place, each in enumerate(parts["characters"], 1)
            if not each.get("look")
        }
        # A trace has no seats, but audiences go by their numbers, and tools find a player by a seat's name too.
        for seat in self.turn.room.seats.select_related("character"):
            if one := everyone.get(seat.character.sheet_id):
                everyone[one.id] = one._replace(seat_id=seat.number, seat_name=seat.name)
        return Snapshot(
            room_seed=self.turn.room.seed,
            number=self.turn.number,
            kind=self.turn.kind,
            locale=setting["locale"],
            pace=setting.get("pace", "each"),
            referee="on" if self.record["referee_prompts"] else "off",
            inputs=[
                Input(everyone.get(of, Participant("", of, is_keeper=True))._replace(name=name), text)
                for of, name, text in setting["inputs"]
            ],
            cue=setting.get("cue", ""),
            players_roll=setting.get("players_roll", False),
            audience=self.turn.audience,
            participants=list(everyone.values()),
            scripts=[Script(name, text, asset_names(pictures.get(name, ()))) for name, text in self.sources.items()],
            pictures=pictures,
            card_versions=[CardVersion(*fields) for fields in setting["cards"]],
            world=self._world(parts),
            seed=self.record["seed"],
            now_ms=self.record["now_ms"],
        )

    def _world(self, parts: Mapping[str, Any]) -> World:
        declared = {fields["id"]: Declaration.model_validate(fields) for fields in self.setting["declarations"]}
        for name, value in parts["values"].items():
            if name not in declared:
                # Its declaration is not on record, so it gets no bounds.
                kind = "bool" if isinstance(value, bool) else "number" if is_number(value) else "text"
                declared[name] = Declaration(id="unknown", kind=kind).model_copy(update={"id": name})
        return World(
            declarations=DeclarationIndex(declared),
            values={name: declaration.initial for name, declaration in declared.items()} | parts["values"],
            declared_by=dict(self.setting["declared_by"]),
            tree=Tree.load(parts["tree"], self.setting["shape"]),
            sheets={each["id"]: {"values": each["values"], "tree": each["tree"]} for each in parts["characters"]},
            # It holds only their texts, so they get numbers that no new fact can have.
            facts={str(-place): {"text": text} for place, text in enumerate(reversed(self.setting["facts"]), 1)},
            closed=self.setting.get("closed", []),
            # A trace lacks the parts that are newer than it.
            **{name: parts[name] for name in World.part_names("traced") if name in parts},
        )


def read_recording(turn: Turn) -> Recording | None:
    return Recording(turn, record) if (record := read_record(turn)) else None


def require_recording(turn: Turn) -> Recording:
    if not (recording := read_recording(turn)):
        raise Refusal(_("This turn has no trace to replay. It has not been played, or its trace has been pruned."))
    return recording


def with_render(steps: list[Step], after: Snapshot) -> list[Step]:
    """`render` fires after a turn, so no trace holds it. It only reads the stored values, and can be fired again."""
    if not any(isinstance(step, LoadStep) and Render.name in step.events for step in steps):
        return steps
    pending = PendingTurn(after, Trace(is_logged=False))
    asyncio.run(draw_alone(pending))
    return [*steps, *(step for step in pending.render_trace.steps if step.event == Render.name)]


def read_events(given: JsonValue) -> Iterator[Fired]:
    if not isinstance(given, list) or len(given) > MAX_EVENTS:
        raise Refusal(_("The events must be a list of at most %(limit)d."), limit=MAX_EVENTS)
    for number, event in enumerate(given, 1):
        fields = _cleaned(event) or {}
        if not (kind := KINDS.get(str(fields.pop("event", "")))):
            message = _("Event %(number)d needs an “event” that is one of: %(names)s")
            raise Refusal(message, number=number, names=", ".join(KINDS))
        try:
            yield kind.model_validate(fields, extra="forbid")
        except ValidationError as error:
            raise Refusal(_("Event %(number)d, %(problem)s"), number=number, problem=describe_faults(error)) from None


def _cleaned(given: JsonValue) -> dict[str, JsonValue] | None:
    """Field by field, since each may be as deep as a tree can be. None unless it is an object."""
    if not isinstance(given, dict):
        return None
    return {name: clean_value(value, limit=MAX_INPUT_SIZE) for name, value in given.items()}


def _without_texts(prepared: PreparedCard) -> PreparedCard:
    """A card whose lore and templates do not run. What is sealed still decides what a ruling may reveal or quote."""
    card = prepared.card
    entries = [entry.model_copy(update={"enabled": False}) for entry in card.entries if prepared.sealed_lore]
    return PreparedCard(card.model_copy(update={"entries": entries, **dict.fromkeys(FIELD_TITLES, "")}))

"""A turn's stored trace as the values that played it, and what an author may change in them before a replay."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from pydantic import BaseModel, JsonValue, ValidationError

from cards.models import Card
from cards.prompt.prepared import PreparedCard
from cards.schema import CardData
from cards.values.declarations import Declaration
from cards.values.numbers import is_number
from cards.values.tree import Tree
from hooks.api.events import EVENTS, CommandCall, Event, Render, ToolCall
from hooks.api.scripts import Script
from hooks.api.trace import EventStep, LoadStep, QuietTrace, Step, read_step
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value, describe_faults
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.text import clean_text
from hooks.base.uploads import asset_names
from rooms.game.variables import DeclarationIndex
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.keeper.snapshot import CardVersion, Input, Participant, Snapshot
from rooms.models import ImportedCard, Turn
from rooms.store.kept import RoomCard, room_card
from rooms.turn.sidebars import draw_alone
from rooms.turn.traces import read_record

MAX_EVENTS = 2_000
# Above all that a turn can record.
MAX_INPUT_SIZE = 4 * MAX_TREE_SIZE

Fired = Event | CommandCall | ToolCall
KINDS: dict[str, type[Fired]] = {**EVENTS, CommandCall.name: CommandCall, ToolCall.name: ToolCall}


@dataclass(frozen=True)
class Recording:
    turn: Turn
    # As `read_record` gives it.
    record: dict[str, Any]
    steps: list[Step]

    @property
    def sources(self) -> dict[str, str]:
        return {script["name"]: script["source"] for script in self.record["scripts"]}

    @property
    def names(self) -> dict[str, str]:
        """The characters' names by their ids."""
        return {character["id"]: character["name"] for character in self.record["before"]["characters"]}

    @property
    def inputs(self) -> dict[str, Any]:
        """The sources, variables and events, in the shapes that `replay` takes."""
        before = self.record["before"]
        variables = {part: before[part] for part in Sheet.model_fields}
        sheets = {each["name"]: {part: each[part] for part in Sheet.model_fields} for each in before["characters"]}
        if before["character_defaults"] or any(any(sheet.values()) for sheet in sheets.values()):
            variables["sheets"] = sheets
        events = [{"event": step.event} | step.fields for step in self.steps if isinstance(step, EventStep)]
        return {"sources": self.sources, "variables": variables, "events": events}

    def steps_with_render(self) -> list[Step]:
        # Only the trace of a turn with scripts holds all that a snapshot needs.
        return with_render(self.steps, self.snapshot(self.record["after"])) if renders(self.steps) else self.steps

    def scripts(self, sources: Mapping[str, str]) -> list[Script]:
        pictures = self.record["setting"]["pictures"]
        return [Script(name, source, asset_names(pictures.get(name, ()))) for name, source in sources.items()]

    def world(self, parts: Mapping[str, Any]) -> World:
        """`parts` is the record's "before" or "after"."""
        setting, values = self.record["setting"], parts["values"]
        declared = {fields["id"]: Declaration.model_validate(fields) for fields in setting["declarations"]}
        declared |= {name: unbounded(name, value) for name, value in values.items() if name not in declared}
        return World(
            declarations=DeclarationIndex(declared),
            values={name: declaration.initial for name, declaration in declared.items()} | values,
            declared_by=dict(setting["declared_by"]),
            tree=Tree.load(parts["tree"], setting["shape"]),
            sheets={each["id"]: {"values": each["values"], "tree": each["tree"]} for each in parts["characters"]},
            # It holds only their texts, so they get numbers that no new fact can have.
            facts={str(-place): {"text": text} for place, text in enumerate(reversed(setting["facts"]), 1)},
            closed=setting.get("closed", []),
            # A trace lacks the parts that are newer than it.
            **{name: parts[name] for name in World.part_names("traced") if name in parts},
        )

    def snapshot(self, parts: Mapping[str, Any]) -> Snapshot:
        """Without the cards, and without the story before the turn, which no script can read."""
        record, setting = self.record, self.record["setting"]
        everyone = {
            each["id"]: Participant(each["name"], each["id"], "", seat, not each["in_party"], each["online"])
            for seat, each in enumerate(parts["characters"], 1)
            if not each.get("look")
        }
        return Snapshot(
            number=self.turn.number,
            kind=self.turn.kind,
            locale=setting["locale"],
            pace=setting.get("pace", "each"),
            referee="on" if record["referee_prompts"] else "off",
            inputs=[
                Input(everyone.get(of, Participant("", of, is_keeper=True))._replace(name=name), text)
                for of, name, text in setting["inputs"]
            ],
            cue=setting.get("cue", ""),
            players_roll=setting.get("players_roll", False),
            audience=self.turn.audience,
            participants=list(everyone.values()),
            scripts=self.scripts(self.sources),
            pictures=setting["pictures"],
            needs_defaults=setting["needs_defaults"],
            world=self.world(parts),
            seed=record["seed"],
            now_ms=record["now_ms"],
        )

    def cards(self) -> tuple[list[RoomCard], list[str]]:
        """Those that the library still has, and the names of the others."""
        versions = [CardVersion(*fields) for fields in self.record["setting"]["cards"]]
        rows = Card.objects.defer("content").in_bulk([version.card_id for version in versions])
        cards = [
            room_card(ImportedCard(card=rows[card_id], regexes_off=regexes_off, schema_source=schema_source))
            for _name, card_id, regexes_off, schema_source in versions
            if card_id in rows
        ]
        return cards, [version.name for version in versions if version.card_id not in rows]


def handouts_only(card: RoomCard) -> PreparedCard:
    """A card whose lore and templates do not run. What is sealed still decides what a ruling may reveal or quote."""
    data = card.prepared.card
    entries = [entry.model_copy(update={"enabled": False}) for entry in data.entries if card.prepared.sealed_lore]
    return PreparedCard(CardData(name=data.name, is_book=True, notes=data.notes, entries=entries))


def unbounded(name: str, value: object) -> Declaration:
    """For a value whose declaration is not on record."""
    kind = "bool" if isinstance(value, bool) else "number" if is_number(value) else "text"
    return Declaration(id="unknown", kind=kind).model_copy(update={"id": name})


def read_recording(turn: Turn) -> Recording | None:
    if not (record := read_record(turn)):
        return None
    return Recording(turn, record, [read_step(**step) for step in record["steps"]])


def require_recording(turn: Turn) -> Recording:
    if not (recording := read_recording(turn)):
        raise Refusal(_("This turn has no trace to replay. It has not been played, or its trace has been pruned."))
    return recording


def renders(steps: Sequence[Step]) -> bool:
    return any(isinstance(step, LoadStep) and Render.name in step.events for step in steps)


def with_render(steps: Sequence[Step], after: Snapshot) -> list[Step]:
    """`render` fires after a turn, so no trace holds it. It only reads the stored values, and can be fired again."""
    pending = PendingTurn(after, QuietTrace())
    asyncio.run(draw_alone(pending))
    return [*steps, *(step for step in pending.render_trace.steps if step.event == Render.name)]


class Sheet(BaseModel, extra="forbid"):
    values: dict[str, JsonValue] = {}
    tree: dict[str, JsonValue] = {}


class GivenVariables(Sheet):
    # By the character's name. One that is left out is as it was recorded.
    sheets: dict[str, Sheet] = {}


def edited_sources(recorded: dict[str, str], edits: Mapping[str, str]) -> dict[str, str]:
    if unknown := [name for name in edits if name not in recorded]:
        message = _("No script “%(name).200s” ran in this turn. These did: %(names)s")
        raise Refusal(message, name=clean_text(unknown[0]), names=", ".join(recorded) or "—")
    return recorded | {name: clean_text(source).replace("\r\n", "\n") for name, source in edits.items()}


def edited_world(before: dict[str, Any], given: JsonValue) -> dict[str, Any]:
    """Takes and gives a record's "before"."""
    try:
        variables = GivenVariables.model_validate(
            {part: clean_value(data, limit=MAX_INPUT_SIZE) for part, data in given.items()}
            if isinstance(given, dict)
            else None
        )
    except ValidationError:
        message = _("The variables, and each of their “sheets”, must hold two objects, “values” and “tree”.")
        raise Refusal(message) from None
    sheets = {name: dict(sheet) for name, sheet in variables.sheets.items()}
    if unknown := sheets.keys() - {each["name"] for each in before["characters"]}:
        raise Refusal(_("Nobody in this turn is called “%(name).200s”."), name=min(unknown))
    characters = [each | sheets.get(each["name"], {}) for each in before["characters"]]
    return before | {"values": variables.values, "tree": variables.tree, "characters": characters}


def read_events(given: JsonValue) -> list[Fired]:
    if not isinstance(given, list) or len(given) > MAX_EVENTS:
        raise Refusal(_("The events must be a list of at most %(limit)d."), limit=MAX_EVENTS)
    return [read_event(number, fields) for number, fields in enumerate(given, 1)]


def read_event(number: int, given: JsonValue) -> Fired:
    fields = given if isinstance(given, dict) else {}
    kind = KINDS.get(str(fields.get("event")))
    if not kind:
        message = _("Event %(number)d needs an “event” that is one of: %(names)s")
        raise Refusal(message, number=number, names=", ".join(KINDS))
    fields = {name: clean_value(value, limit=MAX_INPUT_SIZE) for name, value in fields.items() if name != "event"}
    try:
        return kind.model_validate(fields, extra="forbid")
    except ValidationError as error:
        raise Refusal(_("Event %(number)d, %(problem)s"), number=number, problem=describe_faults(error)) from None

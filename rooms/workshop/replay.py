"""Fires a recorded turn's events again, at edited scripts. It reads the record and stores nothing."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _
from pydantic import BaseModel, JsonValue, ValidationError

from hooks.errors import Refusal
from hooks.events import EVENTS, Event, TurnStart
from hooks.limits import MAX_TREE_SIZE
from hooks.scripts import Script
from hooks.session import HookSession, Variables
from hooks.trace import Step, Trace
from hooks.values import clean_text, clean_value
from rooms.errors import Forbidden
from rooms.models import Turn
from rooms.store.members import Member, require_keeper
from rooms.turn.traces import read_record
from rooms.workshop.outcomes import Difference, Outcome, compare, read_outcomes

MAX_EVENTS = 2_000
# Above all that a turn can record.
MAX_INPUT_SIZE = 4 * MAX_TREE_SIZE


@dataclass(frozen=True)
class Replay:
    recorded: list[Outcome]
    replayed: list[Outcome]
    differences: list[Difference]


class GivenVariables(BaseModel, extra="forbid"):
    values: dict[str, JsonValue] = {}
    tree: dict[str, JsonValue] = {}


def recorded_inputs(turn: Turn) -> dict[str, Any]:
    """The sources, variables and events of a turn, in the shapes that `replay` takes."""
    return inputs_of(require_record(turn))


def replay(
    keeper: Member,
    turn: Turn,
    *,
    sources: Mapping[str, str] | None = None,
    variables: JsonValue = None,
    events: JsonValue = None,
) -> Replay:
    """What is not given is as it was recorded."""
    require_keeper(keeper)
    if turn.room_id != keeper.room.pk:
        raise Forbidden(_("That turn belongs to another room."))
    record = require_record(turn)
    inputs, steps = inputs_of(record), [Step(**step) for step in record["steps"]]
    scripts = edited_scripts(inputs["sources"], sources or {})
    snapshot = read_variables(inputs["variables"] if variables is None else variables, record["before"]["described"])
    to_fire = read_events(inputs["events"] if events is None else events)

    trace = Trace(f"room={turn.room_id} turn={turn.number} replay")
    with translation.override(keeper.room.language):
        session = HookSession(scripts, snapshot, trace, seed=record["seed"], now_ms=record["now_ms"])
        asyncio.run(fire_all(session, to_fire, [step.detail for step in steps if step.kind == "imprint"]))
    recorded, replayed = (list(read_outcomes(run, inputs["sources"])) for run in (steps, trace.steps))
    return Replay(recorded, replayed, list(compare(recorded, replayed)))


async def fire_all(session: HookSession, events: list[Event], imprints: list[dict[str, Any]]) -> None:
    async with session:
        await session.load()
        for event in events:
            # Templates run after the turn's start, and before all else.
            while imprints and not isinstance(event, TurnStart):
                await session.apply_template_writes(**imprints.pop(0))
            await session.fire(event)


def require_record(turn: Turn) -> dict[str, Any]:
    if not (record := read_record(turn)):
        raise Refusal(_("This turn has no trace to replay. It has not been played, or its trace has been pruned."))
    return record


def inputs_of(record: dict[str, Any]) -> dict[str, Any]:
    return {
        "sources": {script["name"]: script["source"] for script in record["scripts"]},
        "variables": {part: record["before"][part] for part in GivenVariables.model_fields},
        "events": [{"event": step["event"]} | step["detail"] for step in record["steps"] if step["kind"] == "event"],
    }


def edited_scripts(recorded: dict[str, str], edits: Mapping[str, str]) -> list[Script]:
    if unknown := [name for name in edits if name not in recorded]:
        message = _("No script “%(name).200s” ran in this turn. These did: %(names)s")
        raise Refusal(message % {"name": clean_text(unknown[0]), "names": ", ".join(recorded) or "—"})
    edited = {name: clean_text(source).replace("\r\n", "\n") for name, source in edits.items()}
    return [Script(name, source) for name, source in (recorded | edited).items()]


def read_variables(given: JsonValue, described: list[list[str]]) -> Variables:
    try:
        variables = GivenVariables.model_validate(
            {part: clean_value(data, limit=MAX_INPUT_SIZE) for part, data in given.items()}
            if isinstance(given, dict)
            else None
        )
    except ValidationError:
        raise Refusal(_("The variables must be an object that holds two objects, “values” and “tree”.")) from None
    return Variables(variables.values, variables.tree, [tuple(path) for path in described])


def read_events(given: JsonValue) -> list[Event]:
    if not isinstance(given, list) or len(given) > MAX_EVENTS:
        raise Refusal(_("The events must be a list of at most %(limit)d.") % {"limit": MAX_EVENTS})
    return [read_event(number, fields) for number, fields in enumerate(given, 1)]


def read_event(number: int, given: JsonValue) -> Event:
    fields = given if isinstance(given, dict) else {}
    kind = EVENTS.get(str(fields.get("event")))
    if not kind:
        message = _("Event %(number)d needs an “event” that is one of: %(names)s")
        raise Refusal(message % {"number": number, "names": ", ".join(EVENTS)})
    fields = {name: clean_value(value, limit=MAX_INPUT_SIZE) for name, value in fields.items() if name != "event"}
    try:
        return kind.model_validate(fields, extra="forbid")
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        message = _("Event %(number)d, %(field).200s: %(problem)s")
        raise Refusal(message % {"number": number, "field": place, "problem": fault["msg"]}) from None

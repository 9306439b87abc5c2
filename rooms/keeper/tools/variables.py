"""The tools for module variables and the card tree. `of` is a player's name, for a value on their sheet."""

import json
from dataclasses import replace
from typing import Annotated

from pydantic import JsonValue, WithJsonSchema

from cards.values.declarations import parse_declaration
from cards.values.literals import without_private_keys
from hooks.api.events import StepName
from hooks.base.errors import Refusal
from hooks.base.json_data import Path, Write, format_path, parse_path
from rooms.game.edits import Edit
from rooms.keeper.context import TurnContext
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.tools.base import tool

# Providers want one type for each argument, and models send what they like.
AnyValue = Annotated[JsonValue, WithJsonSchema({"type": "string"})]
AnyNumber = Annotated[JsonValue, WithJsonSchema({"type": "number"})]


@tool(steps=("narration",))
async def define_variable(
    context: TurnContext,
    *,
    var_id: str,
    kind: Annotated[str, WithJsonSchema({"type": "string", "enum": ["number", "bool", "text", "enum"]})],
    label: str = "",
    visibility: Annotated[str, WithJsonSchema({"type": "string", "enum": ["player", "keeper"]})] = "player",
    minimum: AnyNumber = None,
    maximum: AnyNumber = None,
    default: AnyValue = None,
    options: list[str] | None = None,
) -> str:
    """Declare a new variable. Players see its label and value in their panel, unless visibility is keeper."""
    values = {"minimum": minimum, "maximum": maximum, "default": default, "options": options or []}
    declaration = parse_declaration({"id": var_id, "kind": kind, "label": label, "visibility": visibility, **values})
    world = context.pending.world
    if declaration.id in world.declarations or world.declared((declaration.id,)):
        raise Refusal(f"{declaration.id} is declared already. Change it with set_variable or adjust_variable.")
    world.check_maximum(declaration)
    context.pending.edit(Edit(lambda world: world.declare(declaration), declares=declaration.id))
    return value_at(context, (declaration.id,), None)


@tool(steps=("ruling", "record"))
async def set_variable(context: TurnContext, *, of: str = "", reason: str = "", var_id: str, value: AnyValue) -> str:
    """Set a declared variable, on a player's sheet if of names one. Players see it unless it is hidden."""
    require_declared(context, var_id, of)
    return await write(context, Write("set", (var_id,), value, event="set_variable", reason=reason), of)


@tool(steps=("ruling", "record"))
async def adjust_variable(
    context: TurnContext, *, of: str = "", reason: str = "", var_id: str, delta: AnyNumber
) -> str:
    """Add to a declared number. Players see it unless it is hidden."""
    require_declared(context, var_id, of)
    return await write(context, Write("add", (var_id,), delta, event="adjust_variable", reason=reason), of)


@tool(steps=("narration",), is_lookup=True)
async def get_stat(context: TurnContext, *, of: str = "", path: str = "") -> str:
    """Read stat_data at a path such as a.b.0, or a player's sheet if of names one. Players see nothing."""
    place, owner = locate(context, parse_path(path), of)
    if owner and not place:
        return json.dumps(context.pending.world.sheet_values(owner), ensure_ascii=False)
    if not context.pending.world.has(place, owner):
        raise Refusal(f"There is nothing at {format_path(place)}. Leave the path out to see it all.")
    return value_at(context, place, owner)


def has_tree(snapshot: Snapshot, step: StepName | None) -> bool:
    """Each tool that a small referee is offered makes its choice worse. A narrator without one may start a tree."""
    return step is None or bool(snapshot.world.tree.data)


@tool(steps=("ruling", "record"), needs=has_tree)
async def set_stat(context: TurnContext, *, of: str = "", reason: str = "", path: str, value: AnyValue) -> str:
    """Set a path in stat_data to a JSON value. Players see only their sheets and what a human keeper has shown."""
    return await write(context, Write("set", parse_path(path), value, event="set_stat", reason=reason), of)


@tool(steps=("ruling", "record"), needs=has_tree)
async def adjust_stat(context: TurnContext, *, of: str = "", reason: str = "", path: str, delta: AnyNumber) -> str:
    """Add to a number that exists in stat_data. Players see it as they do for set_stat."""
    place = parse_path(path)
    if not context.pending.world.has(*locate(context, place, of)):
        raise Refusal(f"There is nothing at {format_path(place)}. Check the path, or create it with set_stat.")
    return await write(context, Write("add", place, delta, event="adjust_stat", reason=reason), of)


def locate(context: TurnContext, path: Path, of: str) -> tuple[Path, str | None]:
    """The path as the world spells it, and the character whose sheet holds it, if any."""
    if (owner := context.owner_of(path, of)) and path:
        path = (context.pending.world.sheet_key(path[0], owner), *path[1:])
    return path, owner


def require_declared(context: TurnContext, name: str, of: str) -> None:
    world = context.pending.world
    path, owner = locate(context, (name,), of)
    if not (world.declared(path, owner) or (owner and world.has(path, owner))):
        known = ", ".join(world.declarations)[:2_000] or "none"
        raise Refusal(f"“{name[:80]}” is not declared. Use define_variable, or set_stat. Declared: {known}.")


async def write(context: TurnContext, asked: Write, of: str) -> str:
    path, owner = locate(context, asked.path, of)
    value = context.pending.world.typed(path, asked.value, owner)
    await context.write_for_model(replace(asked, path=path, value=value, of=owner))
    return value_at(context, path, owner)


def value_at(context: TurnContext, path: Path, owner: str | None) -> str:
    value = without_private_keys(context.pending.world.read(path, owner))
    return f"{format_path(path) or 'stat_data'} = {json.dumps(value, ensure_ascii=False)}"

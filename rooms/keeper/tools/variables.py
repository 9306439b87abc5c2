"""The tools for module variables and the card tree."""

import json
from typing import Annotated

from pydantic import JsonValue, WithJsonSchema

from cards.declarations import parse_declaration
from hooks.errors import Refusal
from hooks.paths import format_path, parse_path
from hooks.writes import Op, Path, Write
from rooms.keeper.tools.base import AnyNumber, AnyValue, Tool
from rooms.turn.ledger import Ledger


class DefineVariable(Tool):
    """Declare a new variable."""

    name = "define_variable"
    var_id: str
    kind: Annotated[str, WithJsonSchema({"type": "string", "enum": ["number", "bool", "text", "enum"]})]
    label: str = ""
    visibility: Annotated[str, WithJsonSchema({"type": "string", "enum": ["player", "keeper"]})] = "player"
    minimum: AnyNumber = None
    maximum: AnyNumber = None
    default: AnyValue = None
    options: list[str] = []

    async def perform(self, ledger: Ledger) -> str:
        declaration = parse_declaration(self.model_dump() | {"id": self.var_id})
        if declaration.id in ledger.world.declarations:
            raise Refusal(f"{declaration.id} is declared already. Change it with set_variable or adjust_variable.")
        ledger.edit(declaration)
        return value_at(ledger, (declaration.id,))


class Writing(Tool):
    reason: str = ""

    def write(self, ledger: Ledger, op: Op, path: Path, value: JsonValue) -> str:
        ledger.write(Write(op, path, value, event=self.name, reason=self.reason))
        return value_at(ledger, path)


class SetVariable(Writing):
    """Set a declared variable."""

    name = "set_variable"
    var_id: str
    value: AnyValue

    async def perform(self, ledger: Ledger) -> str:
        return self.write(ledger, "set", declared(ledger, self.var_id), self.value)


class AdjustVariable(Writing):
    """Add to a declared number."""

    name = "adjust_variable"
    var_id: str
    delta: AnyNumber

    async def perform(self, ledger: Ledger) -> str:
        return self.write(ledger, "add", declared(ledger, self.var_id), self.delta)


class GetStat(Tool):
    """Read stat_data at a path such as a.b.0."""

    name = "get_stat"
    path: str = ""

    async def perform(self, ledger: Ledger) -> str:
        path = parse_path(self.path)
        if not (ledger.world.declared(path) or ledger.world.tree.has(path)):
            raise Refusal(f"There is nothing at {format_path(path)}. Leave the path out to see it all.")
        return value_at(ledger, path)


class SetStat(Writing):
    """Set a path in stat_data to a JSON value."""

    name = "set_stat"
    path: str
    value: AnyValue

    async def perform(self, ledger: Ledger) -> str:
        path = parse_path(self.path)
        return self.write(ledger, "set", path, ledger.world.typed(path, self.value))


class AdjustStat(Writing):
    """Add to a number in stat_data."""

    name = "adjust_stat"
    path: str
    delta: AnyNumber

    async def perform(self, ledger: Ledger) -> str:
        path = parse_path(self.path)
        return self.write(ledger, "add", path, ledger.world.typed(path, self.delta))


def declared(ledger: Ledger, name: str) -> Path:
    if name not in ledger.world.declarations:
        known = ", ".join(ledger.world.declarations) or "none"
        raise Refusal(f"“{name[:80]}” is not declared. Use define_variable, or set_stat. Declared: {known}.")
    return (name,)


def value_at(ledger: Ledger, path: Path) -> str:
    return f"{format_path(path) or 'stat_data'} = {json.dumps(ledger.world.read(path), ensure_ascii=False)}"

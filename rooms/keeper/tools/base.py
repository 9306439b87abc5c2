"""Makes a tool of a function."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from pydantic import JsonValue, create_model

from hooks.api.effects import Rolled, Throw
from hooks.api.events import StepName
from hooks.api.tool_schemas import Arguments
from hooks.api.trace import ThrowStep
from rooms.game.dice.wording import sentence_of
from rooms.keeper.context import TurnContext
from rooms.keeper.snapshot import Snapshot
from rooms.llm.narrator import ToolSpec

ThrowDice = Callable[[str], Throw]


class BuiltInArguments(Arguments):
    blanks = (None, "")


@dataclass
class Tool:
    """The model reads its function's name, docstring and keyword-only parameters.

    The function gives the result for the model, or refuses with an error that the model can correct.
    """

    function: Callable[..., Any]
    # The steps of a refereed turn that are offered it. Without the referee, the narrator has every tool.
    steps: tuple[StepName, ...] = ("ruling", "narration")
    # Whether the room has a use for it, in that step. A tool that could only fail is not worth its tokens.
    needs: Callable[[Snapshot, StepName | None], object] = lambda snapshot, step: True
    # It only reads, so what it tells the ruling is not passed on.
    is_lookup: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def arguments(self) -> type[Arguments]:
        fields: dict[str, Any] = {
            name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(self.function).parameters.items()
            if parameter.kind is parameter.KEYWORD_ONLY
        }
        return create_model(self.name, __base__=BuiltInArguments, **fields)

    @cached_property
    def spec(self) -> ToolSpec:
        schema = self.arguments.model_json_schema()
        properties = {name: plain(field) for name, field in schema["properties"].items()}
        parameters = {"type": "object", "properties": properties, "required": schema.get("required", [])}
        return ToolSpec(self.name, " ".join((self.function.__doc__ or "").split()), parameters)

    async def run(self, context: TurnContext, arguments: dict[str, JsonValue]) -> str:
        return str(await self.function(context, **dict(self.arguments.check(self.name, arguments))))


class DiceTool(Tool):
    """Its function takes the dice too, and only gives the roll. So a call can be tried out with other dice."""

    def __init__(self, function: Callable[..., Rolled]) -> None:
        super().__init__(function, steps=("ruling",))

    def roll(self, context: TurnContext, throw_dice: ThrowDice, arguments: dict[str, JsonValue]) -> Rolled:
        rolled: Rolled = self.function(context, throw_dice, **dict(self.arguments.check(self.name, arguments)))
        return rolled

    async def run(self, context: TurnContext, arguments: dict[str, JsonValue]) -> str:
        rolled = self.roll(context, context.pending.throw_dice, arguments)
        context.pending.trace.add(ThrowStep(rolled.throw.expression, rolled.throw.for_trace()))
        context.pending.record_roll(self.name, rolled)
        remark = "" if rolled.to is None else " (Hidden: do not tell the players the roll or its outcome.)"
        return sentence_of(rolled) + remark


def tool(**options: Any) -> Callable[[Callable[..., Any]], Tool]:
    """A decorator, which takes the fields of `Tool`."""
    return partial(Tool, **options)


def plain(field: dict[str, Any]) -> dict[str, Any]:
    """An argument's schema without what only costs tokens."""
    field = field | field.get("anyOf", [{}])[0]
    return {key: field[key] for key in ("type", "enum", "items") if key in field}

"""Finds the tools that a room has, built in or declared by its scripts, and calls those of scripts."""

from collections.abc import Awaitable, Callable
from functools import partial
from random import Random

from pydantic import BaseModel, JsonValue, ValidationError

from hooks.api.effects import Effects, Rolled
from hooks.api.events import StepName, ToolCall
from hooks.api.trace import ToolOutcome
from hooks.base.errors import Refusal
from rooms.game.dice.throws import throw_dice
from rooms.keeper.context import TurnContext
from rooms.keeper.snapshot import Participant, Snapshot
from rooms.keeper.tools import built_in
from rooms.keeper.tools.base import DiceTool, Tool
from rooms.llm.narrator import ToolSpec

TOOLS = {tool.name: tool for tool in vars(built_in).values() if isinstance(tool, Tool)}


class ErrorResult(BaseModel, extra="forbid"):
    error: str


class Denial(Refusal):
    """A script has refused a call, with `denyTool` or an ErrorResult. It wrote its words for the model."""


def outcome_of(refusal: Refusal) -> tuple[ToolOutcome, str]:
    """Of a refused call, with its result for the model."""
    return ("denied", str(refusal)) if isinstance(refusal, Denial) else ("error", f"Error: {refusal.for_model()}")


def tool_arguments(snapshot: Snapshot) -> dict[str, list[str]]:
    """Of each tool that a guard could name in this room."""
    schemas = {name: tool.spec.parameters for name, tool in TOOLS.items()}
    schemas |= {name: tool.parameters for name, (_script, tool) in snapshot.declared.tools.items()}
    return {name: list(schema["properties"]) for name, schema in schemas.items()}


def tool_specs(snapshot: Snapshot | None = None, step: StepName | None = None) -> list[ToolSpec]:
    """Those that a step of a refereed turn is offered. Without a step, all that a narrator can have."""
    if not snapshot:
        return [tool.spec for tool in TOOLS.values() if tool is not built_in.reveal]
    declared = snapshot.declared.tools
    own = [tool for _script, tool in declared.values() if step in (None, *tool.steps)]
    usual = [tool for name, tool in TOOLS.items() if name not in declared and step in (None, *tool.steps)]
    # A rule system's own tools come first, since a small model favours the start of a list.
    specs = [ToolSpec(tool.name, tool.description, tool.parameters) for tool in own]
    return specs + [tool.spec for tool in usual if tool.needs(snapshot, step)]


def find_built_in(snapshot: Snapshot, name: str) -> Tool | None:
    return None if name in snapshot.declared.tools else TOOLS.get(name)


def find_tool(context: TurnContext, name: str) -> Callable[[TurnContext, dict[str, JsonValue]], Awaitable[str]]:
    snapshot = context.snapshot
    if name in snapshot.declared.tools:
        return partial(run_script_tool, name)
    if name not in TOOLS or (name == "reveal" and context.step != "ruling"):
        names = ", ".join(spec.name for spec in tool_specs(snapshot, context.step if snapshot.is_refereed else None))
        raise Refusal(f"There is no tool “{name[:80]}”. The tools are: {names}.")
    return TOOLS[name].run


async def run_script_tool(name: str, context: TurnContext, arguments: dict[str, JsonValue]) -> str:
    effects = await call_script(name, context, arguments, context.session.run_tool)
    context.pending.keep(effects, source=name)
    try:
        refused = ErrorResult.model_validate_json(effects.result)
    except ValidationError:
        return effects.result or "Done."
    raise Denial(refused.error)


async def call_script(
    name: str, context: TurnContext, arguments: dict[str, JsonValue], run: Callable[..., Awaitable[Effects | None]]
) -> Effects:
    snapshot = context.snapshot
    script, declaration = snapshot.declared.tools[name]
    checked = declaration.check_arguments(arguments)
    call = ToolCall(called=name, arguments=checked, player=snapshot.actor.player, step=context.step)
    if (effects := await run(script, call, snapshot.variables(context.pending.world))) is None:
        raise Refusal(f"{name} failed, and changed nothing. Go on without it.")
    return effects


async def try_roll(
    context: TurnContext, name: str, arguments: dict[str, JsonValue]
) -> tuple[Participant, Rolled] | None:
    """The player whose roll the call would show, and that roll with stand-in dice. It changes nothing."""
    snapshot, stand_in = context.snapshot, partial(throw_dice, draw=Random(0).choice)
    if isinstance(tool := find_built_in(snapshot, name), DiceTool):
        rolled = tool.roll(context, stand_in, arguments)
        roller = context.player_called(rolled.actor)
        # Plain dice with no actor may be anyone's, such as a table of encounters.
        return (roller, rolled) if roller and rolled.to is None and (arguments.get("actor") or rolled.label) else None
    if name not in snapshot.declared.tools or not (argument := snapshot.declared.tools[name][1].roller):
        return None
    if not (roller := context.player_called(str(arguments.get(argument) or snapshot.actor.name))):
        return None
    effects = await call_script(name, context, arguments, partial(context.session.try_tool, throw_dice=stand_in))
    return next(((roller, one) for one in effects.of(Rolled) if one.to is None and one.actor == roller.name), None)

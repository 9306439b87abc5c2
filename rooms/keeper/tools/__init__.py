"""The AI Keeper's tools. Guards in scripts match their names and arguments, so those never change."""

from functools import cache

from hooks.errors import Refusal
from rooms.keeper.tools.base import Tool
from rooms.keeper.tools.memory import PinFact, SearchStory
from rooms.keeper.tools.table import GameClock, RollDice, SkillCheck
from rooms.keeper.tools.variables import AdjustStat, AdjustVariable, DefineVariable, GetStat, SetStat, SetVariable
from rooms.llm.narrator import ToolSpec

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for tool in (
        RollDice,
        SkillCheck,
        GameClock,
        DefineVariable,
        SetVariable,
        AdjustVariable,
        GetStat,
        SetStat,
        AdjustStat,
        SearchStory,
        PinFact,
    )
}


@cache
def tool_specs() -> tuple[ToolSpec, ...]:
    return tuple(tool.spec() for tool in TOOLS.values())


def find_tool(name: str) -> type[Tool]:
    if name not in TOOLS:
        raise Refusal(f"There is no tool “{name[:80]}”. The tools are: {', '.join(TOOLS)}.")
    return TOOLS[name]

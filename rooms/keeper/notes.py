"""The wording of the prompt's parts."""

import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from cards.declarations import Declaration
from cards.mvu.literals import to_yaml
from rooms.llm.narrator import Exchange
from rooms.turn.snapshot import Character, PastTurn
from rooms.variables.world import World

BRIEF = Template(files(__package__).joinpath("brief.md").read_text(encoding="utf-8").strip())
LANGUAGES = {"en": "English", "zh": "Simplified Chinese (简体中文)"}
WITH_TOOLS = {
    "dice": "When an outcome is uncertain and matters, roll with a tool first, then narrate the result you got. Never "
    "invent a roll. If a tool is refused, abide by the reason.",
    "numbers": "The game keeps the numbers. Change variables and the clock with tools, or with an <UpdateVariable> "
    "block where the cards ask for one, and never make one change both ways.",
}
WITHOUT_TOOLS = {
    "dice": "When an outcome is uncertain and matters, ask the player to roll (they type, say, .r 1d20), and wait for "
    "it. Never invent a roll.",
    "numbers": "The game keeps the numbers. To change a variable, end your reply with a block that players do not see, "
    "such as <UpdateVariable>_.set('path', 'value'); _.add('path', -1);</UpdateVariable>.",
}
OPENING_CUE = "(The story begins.)"
NOTES_TAG = re.compile(r"<(?=[\s/]{0,9}keeper_notes)", re.IGNORECASE)


def brief(locale: str, *, has_tools: bool) -> str:
    return BRIEF.substitute(WITH_TOOLS if has_tools else WITHOUT_TOOLS, language=LANGUAGES[locale])


def section(title: str, text: str, *, secret: bool = False) -> str:
    warning = "(Secret: act on this, and withhold the text from the players.)\n" if secret else ""
    heading = f"## {title}\n" if title else ""
    return f"{heading}{warning}{text}" if text else ""


def as_data(text: str) -> str:
    """A player cannot pass their words off as the game's notes."""
    return NOTES_TAG.sub("‹", text)


def said(actor: str, text: str) -> str:
    return as_data(f"{actor}: {text}")


def rolled(table_rolls: str) -> str:
    return section("Rolled at the table just now", as_data(table_rolls))


def wrapped(notes: Sequence[str]) -> list[str]:
    return ["<keeper_notes>", *notes, "</keeper_notes>"] if notes else []


def exchange(turn: PastTurn) -> Exchange:
    notes = wrapped([rolled(turn.table_rolls)] if turn.table_rolls else [])
    return Exchange("\n\n".join([*notes, said(turn.actor, turn.text)]), turn.reply or "…")


def party(characters: Sequence[Character]) -> str:
    lines = [f"- {name}: {description}" if description else f"- {name}" for name, description in characters]
    return section("The players' characters, in their players' words", as_data("\n".join(lines)))


def facts(pinned: Sequence[str]) -> str:
    return section("Pinned facts", "\n".join(f"- {fact}" for fact in pinned))


def variables(world: World, locale: str) -> str:
    lines = [f"Game clock: {world.clock}"] if world.clock else []
    lines += [variable(declared, world.values[name], locale) for name, declared in world.declarations.items()]
    return section("Variables", "\n".join(lines))


def variable(declared: Declaration, value: object, locale: str) -> str:
    label = declared.label_in(locale)
    bounds = [
        f"{word} {bound}" for word, bound in (("min", declared.minimum), ("max", declared.maximum)) if bound is not None
    ]
    remarks = [
        label if label != declared.id else "",
        *bounds,
        "one of " + " | ".join(declared.options) if declared.kind == "enum" else "",
        "hidden from players" if declared.visibility == "keeper" else "",
    ]
    remark = "; ".join(filter(None, remarks))
    return f"{declared.id} = {value!r}" + (f" ({remark})" if remark else "")


def tree(world: World) -> str:
    return section("Card state (stat_data)", to_yaml(world.tree.data) if world.tree.data else "")

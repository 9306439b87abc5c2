"""What scripts declare at their top level. A room stores it, so as not to run them to find out."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field, JsonValue

from hooks.api.scripts import Outline, Problem, skill_of
from hooks.api.tool_schemas import ToolDeclaration
from hooks.base import limits
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.text import fold

SYNONYMS = {"min": "minimum", "max": "maximum"}
DROPPED = {
    "variable": gettext_lazy("The variable “%(name)s” was dropped. %(why)s"),
    "command": gettext_lazy("The command “.%(name)s” was dropped. %(why)s"),
    "tool": gettext_lazy("The tool “%(name)s” was dropped. %(why)s"),
}

HelpText = Annotated[str, Field(max_length=limits.MAX_HELP_LENGTH)]
Translatable = HelpText | Annotated[dict[Annotated[str, Field(max_length=35)], HelpText], Field(max_length=50)]


def declared_name(what: str, name: str) -> str:
    """A command's name has no dot and no letter case."""
    return fold(name).removeprefix(".") if what == "command" else name


class VariableDeclaration(BaseModel):
    # With its `id`, and not yet checked: the rules for a variable are the room's.
    options: dict[str, JsonValue]
    line: int | None = None

    @property
    def name(self) -> str:
        return str(self.options["id"])


class CommandDeclaration(BaseModel):
    name: Annotated[str, Field(pattern=r"^\p{L}[\p{L}\p{M}\p{N}_-]{0,31}$")]
    help: Translatable = ""
    usage: Translatable = ""
    keepers: bool = False


class Declarations(BaseModel):
    # "unread" means that no JavaScript could run.
    status: Literal["ok", "failed", "unread"] = "ok"
    events: list[str] = []
    variables: list[VariableDeclaration] = []
    commands: list[CommandDeclaration] = []
    tools: list[ToolDeclaration] = []
    warnings: list[Problem] = []
    outline: Outline = Outline()

    @property
    def renders(self) -> bool:
        return "render" in self.events

    def add(self, what: str, name: str, given: Mapping[str, object], line: int | None) -> None:
        """Raises Refusal or ValidationError if the options are not those of such a declaration."""
        options = {SYNONYMS.get(key, key): clean_value(value) for key, value in given.items()}
        if len(options) < len(given):
            raise Refusal(_("It gives one bound under both of its names."))
        if what == "variable":
            self.variables.append(VariableDeclaration(options={"id": name} | options, line=line))
        elif what == "command":
            self.commands.append(CommandDeclaration.model_validate(options | {"name": name}))
        else:
            self.tools.append(ToolDeclaration.model_validate(options | {"name": name}))

    def without(self, other: Self) -> Self:
        taken = {kind: {one.name for one in getattr(other, kind)} for kind in ("variables", "commands", "tools")}
        left = {kind: [one for one in getattr(self, kind) if one.name not in names] for kind, names in taken.items()}
        return self.model_copy(update=left)


@dataclass(slots=True)
class CombinedDeclarations:
    """A room's scripted commands and tools by name, each after the name of its script."""

    commands: dict[str, tuple[str, CommandDeclaration]] = field(default_factory=dict)
    tools: dict[str, tuple[str, ToolDeclaration]] = field(default_factory=dict)
    warnings: list[tuple[str, str]] = field(default_factory=list)


def without_replaced(scripts: Iterable[tuple[str, Declarations]]) -> list[tuple[str, Declarations]]:
    """Leaves out of each script's declarations what a skill that requires it, even through another, declares again."""
    kept: list[tuple[str, Declarations]] = []
    for script, own in scripts:
        required = set(own.outline.requires)
        for index, (other, declared) in reversed(list(enumerate(kept))):
            if skill_of(other) in required:
                required.update(declared.outline.requires)
                kept[index] = other, declared.without(own)
        kept.append((script, own))
    return kept


def combine(
    scripts: Iterable[tuple[str, Declarations]], *, built_in_commands: Collection[str], built_in_tools: Collection[str]
) -> CombinedDeclarations:
    """Takes the room's scripts in their order. A built-in name cannot be taken, and otherwise the first script wins."""
    rules = CombinedDeclarations()
    for script, declared in without_replaced(scripts):
        for command in declared.commands:
            if why := why_taken(command.name, built_in_commands, rules.commands):
                rules.warnings.append((script, DROPPED["command"] % {"name": command.name, "why": why}))
            else:
                rules.commands[command.name] = (script, command)
        for tool in declared.tools:
            why = why_taken(tool.name, built_in_tools, rules.tools)
            if not why and len(rules.tools) == limits.MAX_TOOLS:
                why = _("A room's scripts may add at most %(limit)d tools.") % {"limit": limits.MAX_TOOLS}
            if why:
                rules.warnings.append((script, DROPPED["tool"] % {"name": tool.name, "why": why}))
            else:
                rules.tools[tool.name] = (script, tool)
    return rules


def why_taken(name: str, built_in: Collection[str], taken: Mapping[str, tuple[str, object]]) -> str:
    if name in built_in:
        return _("That name is built in.")
    return _("“%(script)s” declared it first.") % {"script": taken[name][0]} if name in taken else ""

"""A room's scripts, and what they declare at their top level, which the room stores so as not to run them for it.

A skill's files, and what it requires, are marked lines in its one source:

    //# requires coc7
    //# file words.js
    const CALM = "…";
    //# file rules.js

So whatever stores, edits, records or replays a source needs to know nothing of files.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Literal, Self

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field, JsonValue

from hooks.api.tool_schemas import ToolDeclaration
from hooks.base import limits
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.text import fold

MARK = re.compile(r"//# (requires|conflicts|file) +(\S.{0,200}?)\s*")
SYNONYMS = {"min": "minimum", "max": "maximum"}
DROPPED = {
    "variable": gettext_lazy("The variable “%(name)s” was dropped. %(why)s"),
    "command": gettext_lazy("The command “.%(name)s” was dropped. %(why)s"),
    "tool": gettext_lazy("The tool “%(name)s” was dropped. %(why)s"),
}

HelpText = Annotated[str, Field(max_length=limits.MAX_HELP_LENGTH)]
Translatable = HelpText | Annotated[dict[Annotated[str, Field(max_length=35)], HelpText], Field(max_length=50)]


@dataclass(frozen=True, slots=True)
class SourceFile:
    name: str
    # The line of the source that marks it.
    line: int
    length: int


@dataclass(frozen=True, slots=True)
class Outline:
    # Skills' ids, folded.
    requires: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    # The first is whatever stands before any mark of a file, and has no name.
    files: tuple[SourceFile, ...] = ()

    def place_of(self, script: str, line: int | None) -> tuple[str, int | None]:
        """For a line of the source, the name that its file is shown by, and its line there."""
        for file in reversed(self.files[1:]):
            if line and file.line < line:
                return f"{script.rpartition('/')[0]}/{file.name}", line - file.line
        return script, line

    def locate(self, script: str, source_line: int | None, message: str) -> str:
        file, line = self.place_of(script, source_line)
        if line is None:
            return f"{file}: {message}"
        return _("%(script)s, line %(line)d: %(message)s") % {"script": file, "line": line, "message": message}


@lru_cache(maxsize=64)
def outline_of(source: str) -> Outline:
    """Marks count only in a source that begins with one."""
    lines = source.split("\n")
    marks = [(line, mark) for line, text in enumerate(lines, 1) if (mark := MARK.fullmatch(text))]
    marks = marks if marks and marks[0][0] == 1 else []
    starts = [("", 0), *((mark[2], line) for line, mark in marks if mark[1] == "file")]
    ends = [*(line - 1 for _name, line in starts[1:]), len(lines)]
    spans = zip(starts, ends, strict=True)
    return Outline(
        requires=tuple(fold(mark[2]) for _line, mark in marks if mark[1] == "requires"),
        conflicts=tuple(fold(mark[2]) for _line, mark in marks if mark[1] == "conflicts"),
        files=tuple(SourceFile(name, line, len("\n".join(lines[line:end]))) for (name, line), end in spans),
    )


def join_files(files: Mapping[str, str], requires: Sequence[str], conflicts: Sequence[str]) -> str:
    marks = [*(f"//# requires {slug}" for slug in requires), *(f"//# conflicts {slug}" for slug in conflicts)]
    return "\n".join([*marks, *(f"//# file {name}\n{text}" for name, text in files.items())])


@dataclass(frozen=True, slots=True)
class Problem:
    line: int | None
    message: str
    # The script would be skipped whole.
    fatal: bool = False
    code: str = ""


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    source: str
    # The names of the pictures that its image blocks may show.
    assets: frozenset[str] = frozenset()

    @property
    def digest(self) -> str:
        return digest_of(self.source)

    @property
    def outline(self) -> Outline:
        return outline_of(self.source)

    def describe(self, problem: Problem) -> str:
        return self.outline.locate(self.name, problem.line, problem.message)


def skill_of(script: str) -> str:
    """The folded id of the skill whose script has this name."""
    return fold(script.partition("/")[0])


@lru_cache(maxsize=64)
def digest_of(source: str) -> str:
    """Many rooms run one source, turn after turn."""
    return hashlib.sha256(source.encode()).hexdigest()


def admit(scripts: Iterable[Script]) -> tuple[list[Script], list[tuple[Script, str]]]:
    """Splits a room's scripts into those that run and those that are skipped, each with the reason."""
    running: list[Script] = []
    skipped = []
    for script in scripts:
        files = script.outline.files
        if long := next((file for file in files if file.length > limits.MAX_SCRIPT_LENGTH), None):
            why = _("The script has %(length)d characters, and the limit is %(limit)d.")
            why %= {"length": long.length, "limit": limits.MAX_SCRIPT_LENGTH}
            skipped.append((script, f"{long.name}: {why}" if long.name else why))
        elif len(files) - 1 > limits.MAX_SCRIPT_FILES:
            skipped.append((script, _("A script has at most %(limit)d files.") % {"limit": limits.MAX_SCRIPT_FILES}))
        elif len(running) == limits.MAX_SCRIPTS:
            skipped.append((script, _("A room runs at most %(limit)d scripts.") % {"limit": limits.MAX_SCRIPTS}))
        else:
            running.append(script)
    return running, skipped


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

"""What a script's source shows: guards that can never fire, calls that nobody awaits, and whether it can rewrite."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice

from django.utils.translation import gettext as _

from hooks.api.events import DiceRolled, ToolUse, VariablesChanged
from hooks.api.host import Variables
from hooks.api.scripts import Problem
from hooks.base.errors import Refusal
from hooks.base.paths import format_path, parse_path

# Closing marks are optional, so that an unclosed one is not searched for again and again.
STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`(?:\\.|[^`\\])*`?)|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
LITERAL = r"""(?P<quote>["'`])(?P<text>(?:(?!(?P=quote))[^\\\n$]){1,200})(?P=quote)"""
TOOL = r"(?<![.\w$])(?:\w+\.)?tool\b(?![.(\[])"
VARIABLE = r"(?<![.\w$])(?:\w+\.){0,2}(?:path|var_id)\b(?![.(\[])"
VARIABLE_CALL = re.compile(rf"\b(?:get|set|inc|dec)var\(\s*{LITERAL}\s*[,)]")
CASE_OR_BRACE = re.compile(rf"\bcase\s*{LITERAL}|\bswitch\b|[{{}}]")
MAX_LITERALS = 200
# The name itself, and the ways of reaching a global without writing its name. The last two are also words of prose.
REACHES_REWRITE = re.compile(
    r"(?<![\w$])(rewriteReply\b|globalThis\b(?!\.)|Function\()|\.constructor\b|\\u00", re.ASCII
)
REACHES_GLOBALS = re.compile(r"(?<![\w$])(this\b(?!\.| \w)|eval\b)", re.ASCII)
PLACEHOLDER = re.compile(r"\$\{[^}]*")
# A statement that calls a function, or a callback of `forEach` that is async.
BARE_CALL = re.compile(r"(?:^|[;{])[ \t]*([\w$]+)\(|\.forEach\(\s*async\b", re.MULTILINE)
ASYNC_NAME = re.compile(r"\basync\s+function\s+([\w$]+)|\b([\w$]+)\s*=\s*async\b")

# The text and the line of each of some string literals.
Literals = list[tuple[str, int]]


def without_comments(source: str) -> str:
    return STRING_OR_COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), source)


@lru_cache(maxsize=64)
def can_rewrite(source: str) -> bool:
    """Whether the source could call `rewriteReply`. Of a string, only the code in its placeholders can."""
    code = STRING_OR_COMMENT.sub(lambda match: ";".join(PLACEHOLDER.findall(match[1] or "")), source)
    return bool(REACHES_REWRITE.search(source) or REACHES_GLOBALS.search(code))


def unawaited_calls(source: str) -> Iterator[Problem]:
    """QuickJS does not say when a promise that nobody awaits is rejected, so such calls are found in the source."""
    code = without_comments(source)
    names = {declared or assigned for declared, assigned in ASYNC_NAME.findall(code)}
    for call in islice((call for call in BARE_CALL.finditer(code) if call[1] in (None, *names)), MAX_LITERALS):
        message = _("Nobody awaits this async call, so an error in it would go unseen.")
        yield Problem(code.count("\n", 0, call.end()) + 1, message, code="not_awaited")


@lru_cache(maxsize=256)
def compared_with(subject: str, source: str) -> Literals:
    code = without_comments(source)
    matches = [
        *re.finditer(rf"{subject}\s*[!=]==?\s*{LITERAL}(?!\s*\+)", code),
        *re.finditer(rf"{LITERAL}\s*[!=]==?\s*{subject}", code),
    ]
    for listed in re.finditer(rf"\[[^\[\]]*\]\)?\.(?:includes|has)\(\s*{subject}\s*\)", code):
        matches += re.compile(LITERAL).finditer(code, *listed.span())
    for switch in re.finditer(rf"\bswitch\s*\(\s*{subject}\s*\)", code):
        matches += cases_of(code, switch.end())
    return literals_of(matches)


def named_in_calls(source: str) -> Literals:
    """The names that it gives to `getvar` and the like."""
    return literals_of(list(VARIABLE_CALL.finditer(without_comments(source))))


def cases_of(code: str, start: int) -> Iterator[re.Match[str]]:
    depth = 0
    for match in CASE_OR_BRACE.finditer(code, start):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if depth <= 0 or match[0] == "switch":
            return
        if match["text"]:
            yield match


def literals_of(matches: list[re.Match[str]]) -> Literals:
    return [(each["text"], each.string.count("\n", 0, each.start("text")) + 1) for each in matches[:MAX_LITERALS]]


def dead_guards(
    source: str,
    events: Collection[str],
    variables: Variables,
    tools: Collection[str] = (),
    commands: Iterable[str] = (),
) -> Iterator[Problem]:
    """`events` are those that the script listens to. Without the room's `tools`, guards on tools are not checked."""
    if tools and (ToolUse.name in events or DiceRolled.name in events):
        # A roll names the command that made it in the place of a tool.
        known = dict.fromkeys([*tools, *(commands if DiceRolled.name in events else ())])
        for name, line in compared_with(TOOL, source):
            if name not in known:
                message = _("There is no tool “%(name)s”. The tools are %(names)s.")
                yield Problem(line, message % {"name": name, "names": ", ".join(known)}, code="unknown_tool")
    if ToolUse.name in events:
        yield from wrong_case(compared_with(VARIABLE, source), variables)
    elif VariablesChanged.name in events:
        yield from wrong_case(literals := compared_with(VARIABLE, source), variables)
        for name, line in literals:
            if "[" in name and (path := path_of(name)):
                message = _("variables_changed spells “%(name)s” as “%(path)s”.")
                yield Problem(line, message % {"name": name, "path": format_path(path)}, code="path_spelling")


def wrong_case(literals: Literals, variables: Variables) -> Iterator[Problem]:
    for name, line in literals:
        if twins := case_twins(path_of(name), variables):
            message = _("There is no variable “{}”, but there is “{}”. Letter case matters.").format(*twins)
            yield Problem(line, message, code="variable_case")


def path_of(name: str) -> tuple[str, ...]:
    try:
        return parse_path(name)
    except Refusal:
        return ()


def case_twins(path: tuple[str, ...], variables: Variables) -> tuple[str, str] | None:
    """The first part of the path that is missing, and a real name that differs from it only in letter case."""
    name, declared = format_path(path), [*variables.values, *variables.character_defaults]
    if name in declared or name.lower() in map(str.lower, variables.aliases):
        return None
    node: object = variables.tree
    for key in path:
        if not isinstance(node, Mapping):
            return None
        if key not in node:
            return twin_of(name, declared) or twin_of(key, node)
        node = node[key]
    return None


def twin_of(name: str, names: Iterable[str]) -> tuple[str, str] | None:
    return next(((name, other) for other in names if other.lower() == name.lower()), None)

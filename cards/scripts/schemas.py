"""Runs the cards' Zod schemas in the sandbox, and holds the model's writes to the card tree to them."""

import json
import pathlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, JsonValue, TypeAdapter

from cards.formats.dialects import MAX_SCHEMA_BYTES
from cards.schema import CardScripts, SchemaScript
from cards.values.literals import KeyPlace, all_keys
from cards.values.tree import Tree
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.paths import Path, Write
from hooks.base.text import clean_text, decode_text
from hooks.sandbox.child.libraries import LODASH, ZOD
from hooks.session.hook_session import HookSession, Program

# The tag under which cards print the tree, which models then take for its name.
ECHOED_ROOT = ("status_current_variables",)
EVENT = "schema"
MAX_PROBLEM_LENGTH = 500
MAX_ISSUES_TOLD = 3

Data = dict[str, JsonValue]
# Where a value does not fit, and why.
Issue = tuple[tuple[str, ...], str]

STATEMENT_START = r"(?:^|(?<=[;})/]))[ \t]*+"
IDENTIFIER = r"[\w$]++"
LIST = r"\{[^{}]*+\}"
ADDRESS = r"""(?P<address>"[^"\n]*+"|'[^'\n]*+')"""
IMPORT = re.compile(
    rf"""{STATEMENT_START}import\b\s*+
        (?:(?:(?P<default>{IDENTIFIER})\s*+,?\s*+)?(?:\*\s*+as\s++(?P<namespace>{IDENTIFIER})|(?P<names>{LIST}))?\s*+from\s*+)?
        {ADDRESS}""",
    re.MULTILINE | re.VERBOSE,
)
EXPORT = re.compile(
    rf"""{STATEMENT_START}export\b\s*+(?:
        (?=(?:const|let|var|function|class|async)\b)
      | (?P<default>default\b)
      | (?:{LIST}|\*(?:\s*+as\s++{IDENTIFIER})?)(?:\s*+from\s*+{ADDRESS})?
      | type\s++{IDENTIFIER}\s*+=\s*+z\.[^\n;]*+
    )""",
    re.MULTILINE | re.VERBOSE,
)
COMMENT = re.compile(r"//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
RENAMING = re.compile(r"(?<=[\w$])\s++as\s++")
DYNAMIC_IMPORT = re.compile(r"(?<![\w$.])import\s*+\(")
IMPORT_META = re.compile(r"(?<![\w$.])import\.meta\b")


class SchemaResult(BaseModel):
    # `absent`: this interpreter has not loaded the script. `broken`: it has, and got no schema from it.
    status: Literal["loaded", "absent", "broken", "parsed", "refused"]
    # The keys of the branches that parsing left as they were, and the other branches as JSON.
    unchanged: list[str] = []
    changed: str = ""
    problem: str = ""
    issues: list[Issue] = []


PROGRAM = Program(pathlib.Path(__file__).parent / "js/schema.js", TypeAdapter(SchemaResult), requires=(LODASH, ZOD))


class Rejection(NamedTuple):
    issues: list[Issue]

    @property
    def reason(self) -> str:
        issues = (f"{'.'.join(path)}: {message}".removeprefix(": ") for path, message in self.issues[:MAX_ISSUES_TOLD])
        return clean_text("; ".join(issues)[:MAX_PROBLEM_LENGTH])


class LoadedSchema:
    """Serves one turn. A schema that does not load, or hits a limit, is left out of the rest of it."""

    def __init__(self, script: SchemaScript, session: HookSession) -> None:
        self.script = script
        self.is_skipped = False
        self._session = session
        self._has_misfit = False

    async def load(self) -> None:
        await self._call(body=as_function_body(self.script.source))

    async def parse(self, data: Data) -> Data | Rejection | None:
        """None if the schema cannot run. The trace says why."""
        if (outcome := await self._call(tree=data)) and outcome.status == "absent":
            await self.load()
            outcome = await self._call(tree=data)
        if outcome is None:
            return None
        if outcome.status == "refused":
            return Rejection(outcome.issues)
        if (parsed := _parsed_tree(outcome, data)) is None:
            self.is_skipped = True
            problem = clean_text(outcome.problem[:MAX_PROBLEM_LENGTH])
            self.warn(_("The script gave no schema or no card tree, and was skipped. %s") % problem)
        return parsed

    def warn_of_misfit(self, rejection: Rejection) -> None:
        if not self._has_misfit:
            message = _("The card tree does not fit the schema, so some of its bounds may not apply. %s")
            self.warn(message % rejection.reason, code="schema_misfit")
        self._has_misfit = True

    def warn(self, message: str, code: str = "schema_failed") -> None:
        self._session.trace.warn(message.strip(), code=code, script=self.script.label, event=EVENT)

    async def _call(self, **request: object) -> SchemaResult | None:
        if self.is_skipped:
            return None
        payload = {"digest": self.script.digest, **request}
        outcome = await self._session.run_program(PROGRAM, payload, label=self.script.label, event=EVENT)
        self.is_skipped = outcome is None
        return outcome


class SchemaGuard:
    """Serves one turn, opening or import. It never changes a tree that it is given."""

    def __init__(self, cards: Sequence[CardScripts], session: HookSession) -> None:
        self._has_schema = any(card.has_schema for card in cards)
        self._schemas = [LoadedSchema(script, session) for card in cards for script in card.schemas]

    async def load(self) -> None:
        """Loads the schemas now, as while the model is thinking. `fill` and `check` do so when they need to."""
        for schema in self._schemas:
            await schema.load()

    async def fill(self, tree: Tree) -> list[Write]:
        """The writes that give the tree its defaults, bounds and derived values. No key is lost."""
        writes: list[Write] = []
        for schema in self._schemas:
            parsed = await schema.parse(tree.data)
            if isinstance(parsed, Rejection):
                schema.warn_of_misfit(parsed)
            elif parsed is not None:
                for place, holder, value in _dropped_keys(tree.data, parsed):
                    holder[place[-1]] = value
                filling = _writes_between(tree, parsed)
                try:
                    tree = _after(tree, filling)
                except Refusal as refusal:
                    schema.warn(_("The schema’s defaults were skipped. %s") % refusal)
                else:
                    writes += [replace(write, script=schema.script.label, event=EVENT) for write in filling]
        return writes

    async def check(self, tree: Tree, write: Write) -> list[Write]:
        """What to apply in place of the write. Raises Refusal."""
        if not self._has_schema:
            return [write]
        path, to = (keys[1:] if keys[:1] == ECHOED_ROOT else keys for keys in (write.path, write.to))
        write = replace(write, path=path, to=to)
        names_element = write.op == "delete" and tree.has(path) and isinstance(tree.get(path), list)
        if any(isinstance(key, str) and key[:1] == "_" for key in (*path, *to, None if names_element else write.key)):
            raise Refusal(_("Keys that start with “_” are read-only."))
        writes = await self._writes_for(tree, write)
        # The tree's own limits may refuse what the schema made of it.
        _after(tree, writes)
        return [replace(each, script=write.script, event=write.event, reason=write.reason) for each in writes]

    async def _writes_for(self, tree: Tree, write: Write) -> list[Write]:
        # Only the schema knows the type of a value or of a missing container. The likeliest reading comes first.
        plain = Write(**{each.name: getattr(write, each.name) for each in fields(Write)})
        readings = [[plain if write.op == "set" else write]]
        if write.op == "insert" and not tree.has(write.path):
            containers: list[JsonValue] = [[]] if write.key == "-" else [{}, []]
            readings = [[Write("set", write.path, container), write] for container in containers]
        # `$meta` and described leaves mean nothing to a schema.
        bare = Tree.load(tree.data, {}) if tree.shape else tree
        refusals = []
        for reading in readings:
            try:
                wanted = _with_read_only_keys(_after(bare, reading).data, tree.data)
                for schema in self._schemas:
                    wanted = await self._conform_to(schema, write.path, tree.data, wanted)
                if any(not schema.is_skipped for schema in self._schemas):
                    return _as_asked(tree, plain, wanted)
            except Refusal as refusal:
                refusals.append(refusal)
        if any(not schema.is_skipped for schema in self._schemas):
            raise refusals[0]
        unchecked = _after(tree, [write])
        return [write, *_writes_between(unchecked, _with_read_only_keys(unchecked.data, tree.data))]

    async def _conform_to(self, schema: LoadedSchema, path: Path, before: Data, written: Data) -> Data:
        """The data as the schema would have it, or as written where the schema cannot tell."""
        if (parsed := await schema.parse(written)) is None:
            return written
        if not isinstance(parsed, Rejection) and not (dropped := list(_dropped_keys(written, parsed))):
            return parsed

        # Only the tree as it was can tell whether this write is to blame.
        baseline = await schema.parse(before)
        if isinstance(parsed, Rejection):
            # What does not fit and did before, and what does not fit in the value that was written.
            known = set(baseline.issues) if isinstance(baseline, Rejection) else set()
            new = [issue for issue in parsed.issues if issue not in known or (path and issue[0] == path)]
            if new and baseline is not None:
                raise Refusal(_("The card’s schema does not allow it: %(reason)s"), reason=Rejection(new).reason)
            if isinstance(baseline, Rejection):
                schema.warn_of_misfit(baseline)
            # What did not fit before is set aside, so that the bounds of the rest still apply.
            misfits = [place for place, _why in parsed.issues if place]
            if (rest := _taking(written, {}, misfits)) == written:
                return written
            conformed = await self._conform_to(schema, path, _taking(before, {}, misfits), rest)
            return _taking(conformed, written, misfits)
        # A key that the schema did not know before this write either was added by a hook or a keeper.
        earlier = set(all_keys(before))
        foreign = {each[0] for each in _dropped_keys(before, baseline)} if isinstance(baseline, dict) else earlier
        for place, holder, value in dropped:
            if place in foreign:
                holder[place[-1]] = value
        if parsed == before != written and any(place not in earlier for place, _holder, _value in dropped):
            raise Refusal(_("The card’s schema has no place for it."))
        return parsed


def read_schema_upload(content: bytes) -> str:
    if len(content) > MAX_SCHEMA_BYTES:
        raise Refusal(_("A schema may be at most %(limit)d MB."), limit=MAX_SCHEMA_BYTES // 2**20)
    source = decode_text(content, str(_("The schema")))
    if source.lstrip().startswith("<") or not re.search(r"\b(?:registerMvu)?Schema\b", source):
        raise Refusal(_("This file is not a schema script: it should be JavaScript that calls registerMvuSchema."))
    return source


def _taking(data: Data, source: Any, paths: list[Path]) -> Data:
    """`data` with what `source` has at the paths, and without what it lacks there. A list is taken whole."""
    data = dict(data)
    for key, *rest in paths:
        if rest and isinstance(own := data.get(key), dict) and isinstance(inner := source.get(key, {}), dict):
            data[key] = _taking(own, inner, [tuple(rest)])
        elif key in source:
            data[key] = source[key]
        else:
            data.pop(key, None)
    return data


def _as_asked(tree: Tree, write: Write, wanted: Data) -> list[Write]:
    """Keeps the model's own write if the schema let it stand, since an `add` or a removal says more than its result."""
    direct = _writes_between(tree, wanted)
    try:
        written = _after(tree, [write])
    except Refusal:
        return direct
    corrections = _writes_between(written, wanted)
    pairs = ((each.path, path) for each in corrections for path in (write.path, write.to) if path)
    is_corrected = any(one[: len(other)] == other[: len(one)] for one, other in pairs)
    return direct if is_corrected or not write.path else [write, *corrections]


def _after(tree: Tree, writes: list[Write]) -> Tree:
    copy = tree.copy()
    for write in writes:
        copy.apply(write)
    return copy


def _writes_between(tree: Tree, wanted: Data) -> list[Write]:
    """The smallest writes that give the tree these data, so that what others change meanwhile survives the commit."""
    return list(_writes(tree.data, wanted, (), frozenset(tree.described)))


def _writes(old: Any, new: Any, path: Path, described: frozenset[Path]) -> Iterator[Write]:
    if old is new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (Write("delete", (*path, key)) for key in old if key not in new)
        for key, value in new.items():
            if key in old:
                yield from _writes(old[key], value, (*path, key), described)
            else:
                yield Write("set", (*path, key), value)
    elif isinstance(old, list) and isinstance(new, list) and _keeps_places(old, new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _writes(before, after, (*path, str(index)), described)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        if path in described:
            # To a schema this is a list of two. Setting it would only replace the first.
            yield Write("delete", path)
            yield Write("insert", path[:-1], new, key=path[-1])
        else:
            yield Write("set", path, new)


def _keeps_places(old: list[Any], new: list[Any]) -> bool:
    """A list that a schema has sorted or shifted is written whole, or its items would seem to have been edited."""
    if len(old) != len(new):
        return False
    edited = [(before, after) for before, after in zip(old, new, strict=True) if before != after]
    return {json.dumps(before) for before, _after in edited}.isdisjoint(json.dumps(after) for _before, after in edited)


def _dropped_keys(given: Any, parsed: Any, place: KeyPlace = ()) -> Iterator[tuple[KeyPlace, dict[Any, Any], Any]]:
    """The place of each key that `parsed` has lost, the object in `parsed` that lacks it, and its value."""
    if given is parsed:
        return
    if isinstance(given, dict) and isinstance(parsed, dict):
        for key, value in given.items():
            if key in parsed:
                yield from _dropped_keys(value, parsed[key], (*place, key))
            else:
                yield (*place, key), parsed, value
    elif isinstance(given, list) and isinstance(parsed, list) and len(given) == len(parsed):
        for before, after in zip(given, parsed, strict=True):
            yield from _dropped_keys(before, after, (*place, None))


def _with_read_only_keys(new: Any, old: Any) -> Any:
    """`new`, with the read-only keys of `old` unchanged wherever the object that held them still stands."""
    if new is old or not (isinstance(new, dict) and isinstance(old, dict)):
        return new
    inner = {key: _with_read_only_keys(value, old.get(key)) for key, value in new.items()}
    return inner | {key: value for key, value in old.items() if key.startswith("_")}


def _parsed_tree(outcome: SchemaResult, given: Data) -> Data | None:
    """Branches that came back the same are the given objects, so that nothing has to walk them again."""
    try:
        changed = clean_value(json.loads(outcome.changed), limit=MAX_TREE_SIZE)
        return {key: given[key] for key in outcome.unchanged} | changed if isinstance(changed, dict) else None
    except (ValueError, KeyError, RecursionError, Refusal):
        return None


@lru_cache(maxsize=16)
def as_function_body(module: str) -> str:
    """The sandbox loads no ES modules, so imports call js/schema.js's `__import`. Lines keep their numbers."""
    declarations: list[str] = []

    def blank(statement: re.Match[str]) -> str:
        return ";" + "\n" * statement[0].count("\n")

    def hoist(statement: re.Match[str]) -> str:
        if not module.endswith("//", 0, statement.start()):
            names = statement["names"] and " ".join(RENAMING.sub(":", COMMENT.sub("", statement["names"])).split())
            default = statement["default"] and f"{{default:{statement['default']}}}"
            targets = filter(None, [default, statement["namespace"], names])
            declarations.extend(f"var {target}=__import({statement['address']});" for target in targets)
        return blank(statement)

    body = IMPORT.sub(hoist, module)
    body = EXPORT.sub(lambda export: blank(export) + ("const __default =" if export["default"] else ""), body)
    body = IMPORT_META.sub("({url:String()})", DYNAMIC_IMPORT.sub("__importLater(", body))
    return "".join(declarations) + body

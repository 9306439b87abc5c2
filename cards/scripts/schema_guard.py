"""Holds the model's writes to the card tree to the cards' Zod schemas."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

from django.utils.translation import gettext_lazy as _
from pydantic import JsonValue

from cards.schema import CardScripts
from cards.scripts.schemas import Data, LoadedSchema, Rejection
from cards.values.literals import KeyPlace, all_keys
from cards.values.tree import Tree
from hooks.base.errors import Refusal
from hooks.base.json_data import Path, Write
from hooks.session import HookSession

# The tag under which cards print the tree, which models then take for its name.
ECHOED_ROOT = ("status_current_variables",)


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
                filling = writes_between(tree, with_keys(parsed, tree.data, set(all_keys(tree.data))))
                try:
                    tree = _after(tree, filling)
                except Refusal as refusal:
                    schema.warn(_("The schema’s defaults were skipped. %s") % refusal)
                else:
                    writes += [replace(write, script=schema.script.label, event="schema") for write in filling]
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
                wanted = with_read_only_keys(_after(bare, reading).data, tree.data)
                for schema in self._schemas:
                    wanted = await self._conform_to(schema, write.path, tree.data, wanted)
                if any(not schema.is_skipped for schema in self._schemas):
                    return _as_asked(tree, plain, wanted)
            except Refusal as refusal:
                refusals.append(refusal)
        if any(not schema.is_skipped for schema in self._schemas):
            raise refusals[0]
        unchecked = _after(tree, [write])
        return [write, *writes_between(unchecked, with_read_only_keys(unchecked.data, tree.data))]

    async def _conform_to(self, schema: LoadedSchema, path: Path, before: Data, written: Data) -> Data:
        """The data as the schema would have it, or as written where the schema cannot tell."""
        if (parsed := await schema.parse(written)) is None:
            return written
        if not isinstance(parsed, Rejection) and not (dropped := set(dropped_keys(written, parsed))):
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
        foreign = set(dropped_keys(before, baseline) if isinstance(baseline, dict) else all_keys(before))
        wanted: Data = with_keys(parsed, written, foreign)
        if wanted == before != written and dropped - foreign - set(all_keys(before)):
            raise Refusal(_("The card’s schema has no place for it."))
        return wanted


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
    direct = writes_between(tree, wanted)
    try:
        written = _after(tree, [write])
    except Refusal:
        return direct
    corrections = writes_between(written, wanted)
    pairs = ((each.path, path) for each in corrections for path in (write.path, write.to) if path)
    is_corrected = any(one[: len(other)] == other[: len(one)] for one, other in pairs)
    return direct if is_corrected or not write.path else [write, *corrections]


def _after(tree: Tree, writes: list[Write]) -> Tree:
    copy = tree.copy()
    for write in writes:
        copy.apply(write)
    return copy


def writes_between(tree: Tree, wanted: Data) -> list[Write]:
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


def dropped_keys(given: Any, parsed: Any, place: KeyPlace = ()) -> Iterator[KeyPlace]:
    if given is parsed:
        return
    if isinstance(given, dict) and isinstance(parsed, dict):
        for key, value in given.items():
            if key in parsed:
                yield from dropped_keys(value, parsed[key], (*place, key))
            else:
                yield (*place, key)
    elif isinstance(given, list) and isinstance(parsed, list) and len(given) == len(parsed):
        for before, after in zip(given, parsed, strict=True):
            yield from dropped_keys(before, after, (*place, None))


def with_keys(parsed: Any, given: Any, kept: set[KeyPlace], place: KeyPlace = ()) -> Any:
    """`parsed`, with those of the `kept` keys that it dropped from `given` put back."""
    if given is parsed:
        return parsed
    if isinstance(given, dict) and isinstance(parsed, dict):
        inner = {key: with_keys(value, given.get(key), kept, (*place, key)) for key, value in parsed.items()}
        return inner | {key: value for key, value in given.items() if key not in parsed and (*place, key) in kept}
    if isinstance(given, list) and isinstance(parsed, list) and len(given) == len(parsed):
        return [with_keys(after, before, kept, (*place, None)) for before, after in zip(given, parsed, strict=True)]
    return parsed


def with_read_only_keys(new: Any, old: Any) -> Any:
    """`new`, with the read-only keys of `old` unchanged wherever the object that held them still stands."""
    if new is old or not (isinstance(new, dict) and isinstance(old, dict)):
        return new
    inner = {key: with_read_only_keys(value, old.get(key)) for key, value in new.items()}
    return inner | {key: value for key, value in old.items() if key.startswith("_")}

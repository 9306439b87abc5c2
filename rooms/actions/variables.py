"""A keeper's edits to variables, the card tree, the clock and what players see of them."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, Literal, cast

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.macros.expansion import UserKeys, spellings
from cards.macros.syntax import ANY_USER
from cards.values.declarations import Declaration
from cards.values.tree import Tree
from hooks.base.errors import Refusal, Stale, require_found, require_unchanged
from hooks.base.json_data import clean_value
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.paths import Op, Path, Write, parse_path
from hooks.base.text import clean_text
from rooms.actions import Answer
from rooms.actions.watching import user_of
from rooms.game.clock import read_face
from rooms.game.exposure import Pattern, begins_with, named_path, positions_in, spelled
from rooms.game.patches import same
from rooms.game.sheets import as_typed
from rooms.game.undo import without_variable
from rooms.game.world import World, as_json
from rooms.keeper.pending import CLOCK, TREE
from rooms.store import kept
from rooms.store.changes import rewrite_patches
from rooms.store.members import Member, editing_as_keeper, lock_as_keeper, require_keeper
from rooms.story.values import Values, within_limit

# A variable and a value in the tree can share a name. "any" means the variable, unless the name begins with "mvu.".
Target = Literal["any", "variable", "tree"]

UNSEEN: Any = object()
# Of a branch that a keeper's typed value has replaced, so that a slip can be put right.
MAX_QUOTED = 4_000


def read_world(keeper: Member) -> World:
    require_keeper(keeper)
    return kept.read_world(keeper.room.pk)


def list_variables(keeper: Member, prefix: str = "") -> tuple[list[dict[str, Any]], bool]:
    """Module variables and the tree's leaves, as a keeper's seat sees them, and whether there are too many to list."""
    world = read_world(keeper)
    declared, path = find(world, prefix, "any")
    leaves = within_limit(leaf for leaf in world.tree.leaves() if leaf[0][: len(path)] == path)
    items = Values(world, keeper.room.locale, user_of(keeper)).for_keepers(leaves.items)
    wanted = [item for item in items if not prefix or "path" in item or (declared and item["id"] == declared.id)]
    return wanted, leaves.omitted


def define_variable(
    keeper: Member, declaration: Declaration, *, is_new: bool = False, seen: Declaration | None = None
) -> Answer:
    """A variable that is declared again keeps its value, and its secrecy unless told otherwise.

    `seen` is the declaration that an edit began from.
    """
    with editing_as_keeper(keeper) as world:
        earlier = world.declarations.get(declaration.id)
        if earlier != declaration:
            require_unchanged(seen, earlier, changed_since(declaration.id))
        if earlier and is_new:
            raise Stale(_("There is a variable “%(name)s” already. Edit that one."), name=declaration.id)
        if earlier and "visibility" not in declaration.model_fields_set:
            declaration = declaration.narrowed_to(earlier.visibility)
        world.check_maximum(declaration)
        world.declare(declaration)
        world.hold_under_maximum(declaration, None)
    return value_answer(world, declaration.id, world.values[declaration.id])


def delete_variable(keeper: Member, name: str, version: str | None = None) -> Answer:
    """Undo forgets it too, or a later variable of that name would inherit its values.

    `version` is the `variable_version` that was on screen.
    """
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        require_unchanged(version, variable_version(world, name), changed_since(name))
        world.forget(name)
        rewrite_patches(change, name, lambda patch: without_variable(patch, name))
    return Answer(_("%(name)s is deleted.") % {"name": name})


def write_variable(
    keeper: Member,
    op: Op,
    name: str,
    value: JsonValue = None,
    *,
    is_typed: bool = False,
    target: Target = "any",
    seen: JsonValue = UNSEEN,
    is_new: bool = False,
) -> Answer:
    """Sets, adds to or deletes a module variable or a path in the tree.

    A value that `is_typed` by a person is text, and is read as JSON where it can be. `seen` is the value that was on
    screen. With `is_new`, nothing that is there may be replaced.
    """
    with editing_as_keeper(keeper) as world:
        declared, path = find(world, name, target)
        if declared and declared.per == "character":
            raise Refusal(_("Each character has their own %(name)s. Change it on their sheet."), name=declared.id)
        exists = bool(declared) or world.tree.has(path)
        in_tree = world.tree.get(path) if world.tree.has(path) else None
        before = world.values[declared.id] if declared else in_tree
        if is_new and exists:
            raise Refusal(_("“%(name)s” has a value already. Change it in its own row."), name=name)
        if seen is not UNSEEN and not (exists and same(before, seen)):
            raise Stale(changed_since(name))
        if exists:
            world.close_to_record([[TREE, *([declared.id] if declared else path)]])
        if declared:
            world.write(Write(op, (declared.id,), clean_value(value)))
            world.note_set("values", declared.id)
            return value_answer(world, name, world.values[declared.id])
        value = typed_over(before, value, path) if is_typed and op != "delete" else clean_value(value)
        if is_typed and op == "set" and seen is UNSEEN and before and isinstance(before, dict | list):
            earlier = Truncator(as_typed(before)[: MAX_QUOTED + 1]).chars(MAX_QUOTED)
            world.notify(_("That replaced all that %(name)s held: %(value)s"), name=name, value=earlier)
        world.write_to_tree(Write(op, path, value))
        if op != "delete":
            world.note_set("tree", *path)
    value = world.tree.get(path) if world.tree.has(path) else None
    if op == "delete":
        return Answer(_("%(name)s is deleted.") % {"name": name}, list(world.notices), value=value)
    return value_answer(world, name, value)


def value_answer(world: World, name: str, value: JsonValue) -> Answer:
    return Answer(f"{name} = {as_typed(value)}", list(world.notices), value=value)


def replace_tree(keeper: Member, data: JsonValue, seen: str | None = None) -> Answer:
    """Described leaves and $meta rules stay where they still fit. `seen` is a `tree_version`."""
    if not isinstance(data, dict):
        raise Refusal(_("The card tree must be an object."))
    cleaned = cast(dict[str, JsonValue], clean_value(data, limit=MAX_TREE_SIZE))
    with editing_as_keeper(keeper) as world:
        overwrite = _("The tree has changed since you opened it. Save again to overwrite those changes.")
        require_unchanged(seen, tree_version(world), overwrite)
        world.set_tree(Tree.load(cleaned, world.tree.shape))
    return Answer(_("The card tree is saved."), list(world.notices))


def expose(
    keeper: Member,
    prefix: str,
    shown: bool,
    *,
    keep_hidden: bool = True,
    target: Target = "any",
    seen: JsonValue = UNSEEN,
    version: str | None = None,
) -> Answer:
    """Shows or hides the tree at and under a path ("*" for all of it), or a module variable.

    With `keep_hidden`, what was hidden by name inside that branch stays hidden. What was on screen is `seen` for a
    value in the tree, and `version` (a `variable_version`) for a module variable.
    """
    prefix = prefix.replace("＊", "*")
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        declared, path = (None, ()) if prefix == "*" else find(world, prefix.removesuffix(".*"), target)
        if not (path or declared) and prefix not in ("*", "stat_data", "stat_data.*"):
            raise Refusal(_("Give a path in the card tree, or * for all of it."))
        if declared:
            require_unchanged(version, variable_version(world, declared.id), changed_since(declared.id))
        if not shown and any(ANY_USER in key for key in path):
            # The rule also stays as it was typed, for those who sit down later.
            names = (name for seat in change.seats for name in (*spellings(seat.speaker), *spellings(seat.name)))
            for name in dict.fromkeys([ANY_USER, *names]):
                world.set_rule(named_path(pattern_of(path), name), shown=False)
        if any(not seat.is_keeper for seat in change.seats) and not world.tree.has(path):
            path = tuple(map(UserKeys(world.tree, change.kept.user).key, path))
        is_in_tree = target != "variable" and (not declared or world.tree.has(path))
        if seen is not UNSEEN and is_in_tree and not (world.tree.has(path) and same(world.tree.get(path), seen)):
            raise Stale(changed_since(prefix))
        # Where a name could mean either, showing it shows only the tree's, and hiding it hides both.
        if declared and not (shown and is_in_tree):
            world.declare(declared.model_copy(update={"visibility": "player" if shown else "keeper"}))
        if is_in_tree and "*" in path and not world.tree.has(path):
            expose_in_every_item(world, pattern_of(path), shown)
        elif is_in_tree:
            expose_branch(world, path, shown, keep_hidden)
    message = _("Players now see %(path)s.") if shown else _("%(path)s is now hidden from players.")
    return Answer(message % {"path": prefix}, list(world.notices))


def pattern_of(path: Path) -> Pattern:
    return [None if key == "*" else key for key in path]


def expose_branch(world: World, path: Path, shown: bool, keep_hidden: bool) -> None:
    inside = [spelled(rule) for rule, shows in world.exposure if not shows and begins_with(rule[:-1], path)]
    world.set_rule(path, shown=shown, keep_hidden=keep_hidden)
    if not world.tree.has(path):
        world.notify(_("The card tree has nothing at “%(path)s” yet."), path=spelled(path))
    if shown and inside:
        kept, wiped = _("These stay hidden: %(paths)s."), _("That also shows what was hidden inside it: %(paths)s.")
        world.notify(kept if keep_hidden else wiped, paths=", ".join(inside[:20]))


def expose_in_every_item(world: World, pattern: Pattern, shown: bool) -> None:
    """A * inside a path can only hide, so showing such a path lifts the rule that hid it."""
    if not shown and all(depth < pattern.index(None) for depth in positions_in(pattern)):
        world.set_rule(pattern, shown=False)
    elif shown and [pattern, False] in world.exposure:
        world.exposure = [rule for rule in world.exposure if rule[0] != pattern]
        world.notify(_("Players see it only in the branches that are shown."))
    else:
        raise Refusal(_("A * inside a path can only hide, as in npcs.*.secret, and no list position can follow it."))


def show_branches(keeper: Member, paths: Sequence[Path]) -> None:
    """A card's status, in one step. Whatever was hidden by name inside them stays hidden."""
    with editing_as_keeper(keeper) as world:
        for path in paths:
            world.set_rule(path, shown=True)


def set_clock(keeper: Member, text: str, seen: str | None = None) -> Answer:
    """An empty text unsets the clock."""
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        if world.clock != text:
            require_unchanged(seen, world.clock, _("The clock has moved since you looked, so nothing was done."))
        face = read_face(text) if text.strip() else ""
        with change.in_room_language():
            world.set_clock(face)
        world.note_set("clock")
        world.close_to_record([CLOCK])
        for notice in world.notices:
            change.tell_keepers(notice)
    return Answer(_("The clock is set.") if world.clock else _("The clock is unset."))


def set_alarm(keeper: Member, at: str, note: str) -> Answer:
    with editing_as_keeper(keeper) as world:
        key = world.set_alarm(clean_text(at).strip(), clean_text(note).strip())
    alarm = {"id": key, **world.alarms[key]}
    return Answer(_("The AI Keeper gets the note at %(due)s.") % alarm, value=alarm)


def remove_alarm(keeper: Member, key: str) -> None:
    with editing_as_keeper(keeper) as world:
        require_found(world.alarms.get(key), _("That deadline has come, or has been removed."))
        world.remove_alarms(key)


def variable_version(world: World, name: str) -> str:
    """Changes with the variable's declaration, and with any of its values."""
    declared = require_declared(world, name)
    on_sheets = {of: sheet["values"][name] for of, sheet in world.sheets.items() if name in sheet["values"]}
    parts = [declared.model_dump(mode="json"), world.values[name], on_sheets]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def tree_version(world: World) -> str:
    return hashlib.sha256(json.dumps(world.tree.data).encode()).hexdigest()


def changed_since(name: str) -> str:
    return _("“%(name)s” has changed since you looked, so nothing was done.") % {"name": name}


def typed_over(before: JsonValue, text: JsonValue, path: Path) -> JsonValue:
    """A slip of the keyboard must not turn a number, a truth or a branch into text. Quotes say that text is meant."""
    value = as_json(text)
    if not path and not isinstance(value, dict):
        raise Refusal(_("Give a path in the card tree."))
    if value is text and isinstance(text, str) and not isinstance(before, str | None):
        refusal = _("“%(value).40s” would turn that value into text. If you mean it to, put it in double quotes.")
        raise Refusal(refusal, value=text)
    return clean_value(value)


def find(world: World, name: str, target: Target) -> tuple[Declaration | None, Path]:
    if target == "variable":
        return require_declared(world, name), ()
    path = parse_path(name)
    is_leaf_id = len(path) > 1 and path[0] == "mvu" and not world.tree.has(("mvu",))
    if target == "any" and (declared := world.declarations.get(name) or (not is_leaf_id and world.declared(path))):
        return declared, path
    # Keepers may copy a leaf's id from the state, where it begins with "mvu.".
    return None, path[1:] if is_leaf_id and target == "any" else path


def require_declared(world: World, name: str) -> Declaration:
    if name not in world.declarations:
        raise Refusal(_("There is no variable “%(name)s”."), name=name)
    return world.declarations[name]

"""Reads what a room's scripts declare, and brings the room into line with it."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from cards.values.declarations import parse_declaration
from hooks.api.declarations import Declarations, without_replaced
from hooks.api.guards import dead_guards
from hooks.api.scripts import Script
from hooks.base.errors import Refusal
from hooks.checks import read_all_declarations
from hooks.sandbox.pool import can_run_scripts
from rooms.game.commands import ScriptCommand, ScriptFeatures
from rooms.game.sidebar import of_scripts
from rooms.game.world import World
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.tools.registry import tool_arguments
from rooms.models import HookScript
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.script_status import combined, scripts_of


def update_rules(room_id: int) -> list[str]:
    """Call it after a room's scripts have changed, outside the lock: it runs the sandbox. Gives warnings."""
    scripts, _faults = scripts_of(room_id)
    read = read_ahead(room_id, [hook.script for hook in scripts.running]) if scripts.has_unread else {}
    skills = [hook for hook in scripts.running if hook.enabled_skill]
    edited = {hook.name for hook in skills if hook.declared_digest not in ("", hook.digest)}
    with lock_room(room_id) as change, change.in_room_language():
        return [*store_rules(change, read), *guard_warnings(change, edited)]


def read_ahead(room_id: int, joining: Sequence[Script]) -> dict[str, Declarations]:
    """By digest, what these scripts declare once they have joined the room's. Call it outside the lock."""
    if not (joining and can_run_scripts()):
        return {}
    names = {script.name for script in joining}
    scripts = [*(hook.script for hook in scripts_of(room_id)[0].running if hook.name not in names), *joining]
    return {script.digest: one for script, one in zip(scripts, read_all_declarations(scripts), strict=True)}


def store_rules(change: RoomTransaction, read: dict[str, Declarations]) -> list[str]:
    for hook in (hook for hook in change.kept.scripts.running if hook.digest in read):
        fields = {"declarations": read[hook.digest].model_dump(mode="json"), "declared_digest": hook.digest}
        HookScript.objects.filter(pk=hook.pk).update(**fields)
    return apply_rules(change)


def guard_warnings(change: RoomTransaction, edited_skills: set[str]) -> list[str]:
    """Of guards that can never fire in this room. A skill is edited outside its rooms, so their keepers are told."""
    scripts, world, warnings = change.kept.scripts, change.kept.world, []
    room, declared = Snapshot(inputs=[], world=world, declared=scripts.declared), dict(scripts.declarations)
    variables, tools = room.variables(world), tool_arguments(room)
    for hook in scripts.running:
        events = declared[hook.name].events if hook.name in declared else []
        for problem in dead_guards(hook.source, events, variables, tools, scripts.declared.commands):
            warnings.append(hook.script.describe(problem))
            if hook.name in edited_skills:
                change.tell_keepers(warnings[-1])
    return warnings


def apply_rules(change: RoomTransaction) -> list[str]:
    """From the declarations that are stored, so it needs no sandbox."""
    scripts = change.kept.scripts
    declared = scripts.declarations
    merged = combined(declared)
    commands = {name: ScriptCommand(script=script, declaration=one) for name, (script, one) in merged.commands.items()}
    rules = ScriptFeatures(commands=commands, renders=scripts.render)
    change.save(rules=rules.model_dump(mode="json"))
    if not rules.renders:
        change.save(rendered={}, render_due=None)
    with change.editing_world() as world:
        warnings = declare_variables(world, declared)
        retire_variables(world, {hook.name for hook in scripts.hooks})
        world.sidebar = of_scripts(world.sidebar, scripts.switched_on)
    return [*(f"{script}: {message}" for script, message in merged.warnings), *warnings, *world.notices]


def declare_variables(world: World, declared: Sequence[tuple[str, Declarations]]) -> list[str]:
    """A keeper's or a card's declaration of the same id wins, and so does an earlier script's."""
    warnings, owners = [], dict[str, str]()
    for script, declarations in without_replaced(declared):
        for variable in declarations.variables:
            try:
                declaration = parse_declaration(variable.options)
                if (owner := owners.setdefault(declaration.id, script)) != script:
                    raise Refusal(_("%(other)s has declared “%(name)s” first."), other=owner, name=declaration.id)
                if not (earlier := world.declarations.get(declaration.id)):
                    world.declare(declaration, script)
                elif declaration.id in world.declared_by:
                    world.declare(declaration.narrowed_to(earlier.visibility), script)
            except Refusal as refusal:
                warnings.append(declarations.outline.locate(script, variable.line, str(refusal)))
    return warnings


def retire_variables(world: World, scripts: set[str]) -> None:
    """Values outlive their script. What it put on every sheet and nobody ever set goes with it, as do its rolls."""
    for name, script in list(world.declared_by.items()):
        declaration = world.declarations[name]
        if script in scripts or declaration.per == "room":
            continue
        if any(name in sheet["values"] for sheet in world.sheets.values()):
            world.declare(declaration.model_copy(update={"roll": ""}), script)
        else:
            world.forget(name)

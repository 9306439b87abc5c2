"""Commands for variables, the card tree and deadlines."""

import json
import re
import shlex
from typing import Any, cast

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from cards.values.declarations import parse_declaration
from hooks.base.json_data import Op
from rooms.actions import Answer, variables
from rooms.commands.base import Call, CommandGroup
from rooms.game.clock import time_and_rest
from rooms.game.people import unquoted

FIELDS = {"min", "max", "minimum", "maximum", "default", "options", "label", "visibility", "per", "aliases", "writers"}

group = CommandGroup()


def shown(name: str, value: Any) -> str:
    return f"{name} = {json.dumps(value, ensure_ascii=False)}"


@group.for_keepers(gettext_noop(".var list [path]"), gettext_noop("List the variables and the card tree."))
def list_variables(call: Call) -> Answer:
    hidden = _("hidden")
    items, is_cut = variables.list_variables(call.member, unquoted(call.arguments))
    lines = [shown(item["id"], item["value"]) + (f" ({hidden})" if item.get("hidden") else "") for item in items]
    nothing = _("There is nothing at %(path)s.") % {"path": call.arguments}
    warnings = [_("There are more values than fit here. Name a branch, as in .var list npcs.")] if is_cut else []
    return Answer("\n".join(lines) or (nothing if call.arguments else _("This room has no variables.")), warnings)


@group.for_keepers(
    gettext_noop(".var define <id> <kind> [min=0] [max=9] [default=1] [options=a,b] [visibility=keeper]"),
    gettext_noop("Declare a variable. The kinds are number, bool, text and enum."),
)
def define(call: Call) -> Answer:
    try:
        name, kind, *options = shlex.split(re.sub("[“”]", '"', call.arguments).replace("\u3000", " "))
    except ValueError:
        raise call.misuse() from None
    fields: dict[str, Any] = {"id": name, "kind": kind}
    for option in options:
        key, mark, value = option.replace("＝", "=").partition("=")
        if not mark or key.lower() not in FIELDS:
            raise call.misuse()
        fields[key.lower()] = re.split("[,，、|]", value) if key.lower() in ("options", "aliases") else value
    declaration = parse_declaration(fields)
    written = variables.define_variable(call.member, declaration)
    return Answer(shown(declaration.id, written.value), list(written.warnings))


@group.for_keepers(gettext_noop(".var set <name> <value>"), gettext_noop("Set a variable."))
@group.for_keepers(gettext_noop(".var add <name> <number>"), gettext_noop("Add to a number."))
def write(call: Call) -> Answer:
    name, value = call.name_and_rest()
    written = variables.write_variable(call.member, cast(Op, call.command.verb), name, value, is_typed=True)
    return Answer(shown(name, written.value), list(written.warnings))


@group.for_keepers(gettext_noop(".var delete <name>"), gettext_noop("Delete a variable or a value."))
def delete(call: Call) -> Answer:
    name = call.name()
    declared, _path = variables.find(variables.read_world(call.member), name, "any")
    if declared:
        variables.delete_variable(call.member, declared.id)
    warnings = [] if declared else variables.write_variable(call.member, "delete", name).warnings
    return Answer(_("%(name)s is deleted.") % {"name": name}, list(warnings))


@group.for_keepers(
    gettext_noop(".var expose <path or *> [--all]"),
    gettext_noop("Show players part of the card tree. With --all, also what you hid inside it."),
)
@group.for_keepers(gettext_noop(".var hide <path or *>"), gettext_noop("Hide it again."))
def expose(call: Call) -> Answer:
    name, *option = re.split(r"\s+--(keep|all)$", call.name().replace("＊", "*"))
    return variables.expose(call.member, unquoted(name), call.command.verb == "expose", keep_hidden="all" not in option)


@group.for_keepers(gettext_noop(".at <time> <note>"), gettext_noop("Set the AI Keeper a deadline, or list them."))
def set_alarm(call: Call) -> Answer:
    if call.arguments:
        alarm = variables.set_alarm(call.member, *time_and_rest(call.arguments))
        return Answer(_("The AI Keeper gets the note at %(due)s.") % alarm)
    lines = ["{due} — {note}".format_map(one) for one in variables.read_world(call.member).alarm_list]
    return Answer("\n".join(lines) or _("There are no deadlines."))

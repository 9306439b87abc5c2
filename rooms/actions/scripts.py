"""Skills in a room, and the scripts of skills and cards."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, zip_longest

from django.db import transaction
from django.dispatch import receiver
from django.utils.translation import gettext as _

from hooks.api.declarations import Declarations
from hooks.api.scripts import Script
from hooks.base.errors import Refusal, require_found, require_unchanged
from hooks.base.text import clean_text, fold
from hooks.checks import require_loadable
from hooks.models import Skill
from hooks.sandbox.interpreter import LIMIT_CODES
from hooks.sandbox.pool import can_run_scripts
from hooks.skills.library import skill_changed, skill_deleted, with_required
from rooms.actions import Answer
from rooms.errors import Forbidden, RoomGone
from rooms.models import EnabledSkill, HookScript, ImportedCard
from rooms.store.changes import RoomTransaction
from rooms.store.members import Member, lock_as_keeper, require_keeper
from rooms.store.script_status import ScriptStatus, State, scripts_of
from rooms.turn.declarations import update_rules
from rooms.turn.runner import runner

# The scripts are read again too, since one that requires this one may only now load.
FRESH_START = {"strikes": 0, "render_strikes": 0, "declared_digest": ""}
TURNS_WATCHED = 50


def enable_skill(keeper: Member, skill: Skill) -> Answer:
    """Enables what it requires first. Enabling it again keeps its place, and lifts a suspension."""
    *required, _skill = with_required(keeper.account, skill)
    with lock_as_keeper(keeper) as change:
        if not Skill.objects.usable_by(keeper.account).filter(pk=skill.pk).exists():
            raise Forbidden(_("That skill is not in your library."))
        present = {fold(one.slug): one for one in change.kept.scripts.skills}
        added = [*(one for one in required if fold(one.slug) not in present), skill]
        for one in added:
            add_skill(change, one)
    warnings = script_warnings(change.room.pk, [one.script for one in added if one.source.strip()])
    if present.get(fold(skill.slug), skill) != skill:
        warnings.insert(0, _("It replaces another skill of that id in this room."))
    return Answer(" ".join(_("The skill %(id)s is enabled.") % {"id": one.slug} for one in added), warnings)


def add_skill(change: RoomTransaction, skill: Skill) -> None:
    room, outline = change.room, skill.script.outline
    enabled = room.enabled_skills.filter(skill__slug__iexact=skill.slug).first() or EnabledSkill(room=room)
    for other in room.enabled_skills.select_related("skill").exclude(pk=enabled.pk):
        if fold(other.skill.slug) in outline.conflicts or fold(skill.slug) in other.skill.script.outline.conflicts:
            message = _("%(id)s cannot be used together with %(other)s. Use .skill disable %(other)s first.")
            raise Refusal(message, id=skill.slug, other=other.skill.slug)
        # Scripts load in the order of these rows, and a skill may have come to require a later one.
        if enabled.pk and enabled.pk < other.pk and fold(other.skill.slug) in outline.requires:
            enabled.delete()
    enabled.skill = skill
    enabled.save()
    fresh = {"name": skill.script.name, "switched_on": True} | FRESH_START
    room.scripts.update_or_create(enabled_skill=enabled, defaults=fresh)


def disable_skill(keeper: Member, slug: str) -> Answer:
    with lock_as_keeper(keeper) as change:
        dependants = [one.slug for one in change.kept.scripts.skills if fold(slug) in one.script.outline.requires]
        if not change.room.enabled_skills.filter(skill__slug__iexact=slug).delete()[0]:
            raise Refusal(_("No skill “%(id)s” is enabled in this room."), id=slug)
        if dependants:
            message = _("%(other)s requires %(id)s. Use .skill disable %(other)s first.")
            raise Refusal(message, id=slug, other=dependants[0])
    update_rules(keeper.room.pk)
    return Answer(_("The skill %(id)s is disabled.") % {"id": slug})


def list_scripts(keeper: Member) -> list[ScriptStatus]:
    require_keeper(keeper)
    return scripts_of(keeper.room.pk)[0].statuses


def count_limit_hits(keeper: Member) -> Counter[str]:
    """By script name, in how many of the latest turns it hit a limit. Only hits in a row suspend a script."""
    require_keeper(keeper)
    latest = keeper.room.turns.order_by("-number").values_list("warnings", flat=True)[:TURNS_WATCHED]
    offenders = ({item["script"] for item in warnings if item.get("code") in LIMIT_CODES} for warnings in latest)
    return Counter(chain.from_iterable(offenders))


def switch_script(keeper: Member, script_id: int, on: bool) -> Answer:
    """Switching it on lifts a suspension too."""
    with lock_as_keeper(keeper) as change:
        hook = require_script(change, script_id)
        change.room.scripts.filter(pk=script_id).update(switched_on=on, **FRESH_START)
    message = _("%(script)s is switched on.") if on else _("%(script)s is switched off.")
    return Answer(message % {"script": hook}, update_rules(keeper.room.pk))


def edit_script(keeper: Member, hook: HookScript, source: str, seen: str | None = None) -> Answer:
    """Replaces the room's copy of a card's script, if it loads. `seen` is the digest that the keeper began from."""
    require_keeper(keeper)
    if hook.enabled_skill_id:
        raise Refusal(_("This script belongs to a skill. Edit the skill instead."))
    script = Script(hook.name, clean_text(source).replace("\r\n", "\n"))
    problems = require_loadable(script)
    with lock_as_keeper(keeper) as change:
        current = require_script(change, hook.pk)
        if current.source != script.source:
            require_unchanged(seen, current.digest, _("The script has changed since you opened it."))
        change.room.scripts.filter(pk=hook.pk).update(card_source=script.source, **FRESH_START)
    warnings = list(dict.fromkeys([*problems, *update_rules(keeper.room.pk)]))
    return Answer(_("The script is saved. It applies from the next turn."), warnings)


def require_script(change: RoomTransaction, script_id: int) -> HookScript:
    return require_found(change.room.scripts.filter(pk=script_id).first(), _("This room no longer has that script."))


def store_card_scripts(imported: ImportedCard, sources: list[str], older_sources: list[str]) -> list[str]:
    """For a new version of a card. A script that was edited or switched off in this room stays so. Gives warnings."""
    old_hooks, hooks, warnings = list(imported.scripts.all()), [], []
    changed = [hook for hook in old_hooks if hook.card_source not in sources]
    for place, source in enumerate(sources):
        in_its_place = [old_hooks[place]] if len(old_hooks) == len(sources) and old_hooks[place] in changed else []
        earlier_versions = [hook for hook in old_hooks if hook.card_source == source] or in_its_place or changed
        is_on = all(hook.switched_on for hook in earlier_versions)
        hooks.append(
            HookScript(room_id=imported.room_id, imported_card=imported, card_source=source, switched_on=is_on)
        )
    for place, (hook, origin) in enumerate(zip_longest(old_hooks, older_sources[: len(old_hooks)])):
        if hook.card_source in (origin, *sources):
            continue
        if origin in sources:
            place = sources.index(origin)
        else:
            message = _("%(script)s stays as it was edited in this room. The card's version is in your library.")
            warnings.append(message % {"script": hook})
            if place >= len(sources) or sources[place] in older_sources:
                place = len(hooks)
        hooks[place : place + 1] = [hook]
    imported.scripts.all().delete()
    for number, hook in enumerate(hooks, 1):
        hook.pk, hook.name = None, f"{imported.name}#{number}"
    HookScript.objects.bulk_create(hooks)
    return warnings + [_("%(script)s stays switched off.") % {"script": hook} for hook in hooks if not hook.switched_on]


def script_warnings(room_id: int, installed: Sequence[Script]) -> list[str]:
    """Reads the declarations of scripts that have joined the room, and gives what a keeper should know of them."""
    of_rules = update_rules(room_id)
    if installed and not can_run_scripts():
        return [switched_off()]
    scripts = scripts_of(room_id)[0]
    skipped = [status for status in scripts.statuses if status.state == State.SKIPPED]
    declared = dict(scripts.declarations)
    problems = [
        script.describe(problem)
        for script in installed
        for problem in declared.get(script.name, Declarations()).warnings
    ]
    skips = [_("%(script)s is skipped. %(why)s") % {"script": item.hook.name, "why": item.why} for item in skipped]
    return list(dict.fromkeys([*problems, *skips, *of_rules]))


def switched_off() -> str:
    return _("JavaScript is switched off on this server, so no script will run.")


@receiver([skill_changed, skill_deleted])
def update_rooms_of_skill(skill: Skill, **_kwargs: object) -> None:
    for room_id in list(skill.uses.values_list("room_id", flat=True)):
        transaction.on_commit(partial(update_rules_soon, room_id, is_edit=not skill.folder_stamp))


def update_rules_soon(room_id: int, *, is_edit: bool) -> None:
    """A folder's change is noticed by some room's turn, which must not wait while every other room reads it."""
    if is_edit:
        with suppress(RoomGone):
            update_rules(room_id)
    else:
        runner.wake(room_id)

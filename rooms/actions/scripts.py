"""Skills in a room, and the scripts of skills and cards."""

from collections.abc import Sequence

from django.conf import settings
from django.utils.translation import gettext as _

from hooks.check import check_scripts
from hooks.errors import Refusal
from hooks.loading import located, require_loadable
from hooks.models import Skill
from hooks.scripts import Script
from hooks.values import clean_text
from rooms.actions.answers import Answer
from rooms.changes import changing
from rooms.members import Member, require_keeper
from rooms.models import EnabledSkill, HookScript
from rooms.standing import Standing, State, scripts_of, standings


def enable_skill(keeper: Member, skill: Skill) -> Answer:
    """Enabling it again keeps its place, and lifts a suspension."""
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        room = change.room
        enabled = room.enabled_skills.filter(skill__slug=skill.slug).first() or EnabledSkill(room=room)
        enabled.skill = skill
        enabled.save()
        fresh = {"name": skill.script.name, "switched_on": True, "strikes": 0}
        room.scripts.update_or_create(enabled_skill=enabled, defaults=fresh)
    warnings = script_warnings(room.pk, [skill.script] if skill.source.strip() else [])
    return Answer(_("The skill %(id)s is enabled.") % {"id": skill.slug}, warnings)


def disable_skill(keeper: Member, slug: str) -> Answer:
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        if not change.room.enabled_skills.filter(skill__slug__iexact=slug).delete()[0]:
            raise Refusal(_("No skill “%(id)s” is enabled in this room.") % {"id": slug})
    return Answer(_("The skill %(id)s is disabled.") % {"id": slug})


def list_scripts(keeper: Member) -> list[Standing]:
    require_keeper(keeper)
    return standings(scripts_of(keeper.room.pk)[0])


def switch_script(keeper: Member, hook: HookScript, on: bool) -> None:
    """Switching it on lifts a suspension too."""
    require_keeper(keeper)
    keeper.room.scripts.filter(pk=hook.pk).update(switched_on=on, strikes=0)


def edit_script(keeper: Member, hook: HookScript, source: str) -> list[str]:
    """Replaces the room's copy of a card's script, if the new one loads. Gives its lesser problems."""
    require_keeper(keeper)
    if hook.enabled_skill_id:
        raise Refusal(_("This script belongs to a skill. Edit the skill instead."))
    script = Script(hook.name, clean_text(source).replace("\r\n", "\n"))
    problems = require_loadable(script)
    keeper.room.scripts.filter(pk=hook.pk).update(card_source=script.source, strikes=0)
    return problems


def script_warnings(room_id: int, installed: Sequence[Script]) -> list[str]:
    """What a keeper should know once these scripts have joined the room."""
    if installed and not settings.ENABLE_JAVASCRIPT:
        return [switched_off()]
    skipped = [standing for standing in standings(scripts_of(room_id)[0]) if standing.state == State.SKIPPED]
    skipped_scripts = {standing.hook.script for standing in skipped}
    running = [script for script in installed if script not in skipped_scripts]
    warnings = [
        located(script, problem.line, problem.message)
        for script, report in zip(running, check_scripts(running), strict=True)
        for problem in report.problems
    ]
    return warnings + [
        _("%(script)s is skipped. %(why)s") % {"script": item.hook.name, "why": item.why} for item in skipped
    ]


def switched_off() -> str:
    return _("JavaScript is switched off on this server, so no script will run.")

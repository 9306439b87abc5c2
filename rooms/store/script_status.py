"""Which of a room's scripts run, and why the others do not."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from hooks.api.declarations import CombinedDeclarations, Declarations, combine
from hooks.api.scripts import admit
from hooks.base.errors import Refusal
from hooks.base.limits import STRIKES_TO_SUSPEND
from hooks.models import Skill
from hooks.sandbox.pool import can_run_scripts
from hooks.skills.library import is_edited, refreshed
from rooms.game.commands import RESERVED_COMMANDS, RESERVED_TOOLS
from rooms.models import HookScript, ImportedCard
from rooms.store.sharing import shared


class State(TextChoices):
    RUNNING = "running", gettext_lazy("running")
    OFF = "off", gettext_lazy("switched off")
    SUSPENDED = "suspended", gettext_lazy("suspended")
    SKIPPED = "skipped", gettext_lazy("skipped")
    FAILED = "failed", gettext_lazy("does not load")


@dataclass(frozen=True)
class ScriptStatus:
    hook: HookScript
    state: State
    why: str = ""


class RoomScripts:
    """A room's scripts as they are stored, and what follows from them."""

    def __init__(self, room_id: int) -> None:
        hooks = HookScript.objects.filter(room_id=room_id).select_related("enabled_skill__skill")
        set_aside = ImportedCard.objects.filter(room_id=room_id).exclude(ImportedCard.IN_PLAY)
        self.hooks = list(hooks.exclude(imported_card__in=set_aside))
        for hook in self.hooks:
            hook.declarations = shared(hook.declarations)
        for skill in self.skills:
            skill.source, skill.body = shared(skill.source), shared(skill.body)

    @property
    def skills(self) -> list[Skill]:
        return [hook.enabled_skill.skill for hook in self.hooks if hook.enabled_skill]

    @cached_property
    def statuses(self) -> list[ScriptStatus]:
        hooks = [hook for hook in self.hooks if hook.source.strip()]
        _running, skipped = admit(hook.script for hook in hooks if hook.switched_on and not hook.is_suspended)
        reasons = dict(skipped)
        return [status_of(hook, reasons.get(hook.script)) for hook in hooks]

    @cached_property
    def running(self) -> list[HookScript]:
        """Those that each turn loads, or tries to."""
        return [status.hook for status in self.statuses if status.state in (State.RUNNING, State.FAILED)]

    @property
    def switched_on(self) -> list[str]:
        return [hook.name for hook in self.hooks if hook.switched_on]

    @cached_property
    def declarations(self) -> list[tuple[str, Declarations]]:
        """Of each running script, with its name. One that has not been read yet declares nothing."""
        return [
            (hook.name, shared(Declarations.model_validate(hook.declarations)))
            for hook in self.running
            if hook.declared_digest == hook.digest and can_run_scripts()
        ]

    @cached_property
    def declared(self) -> CombinedDeclarations:
        return combined(self.declarations)

    @property
    def render(self) -> bool:
        """Whether any has a `render` handler."""
        return any(declarations.renders for _name, declarations in self.declarations)

    @property
    def has_unread(self) -> bool:
        return can_run_scripts() and any(hook.declared_digest != hook.digest for hook in self.running)

    @property
    def need_reading(self) -> bool:
        """Whether `update_rules` has work to do before a turn can be played."""
        return self.has_unread or any(map(is_edited, self.skills))


def combined(declared: Sequence[tuple[str, Declarations]]) -> CombinedDeclarations:
    return combine(declared, built_in_commands=RESERVED_COMMANDS, built_in_tools=RESERVED_TOOLS)


def scripts_of(room_id: int) -> tuple[RoomScripts, dict[str, str]]:
    """The room's scripts, with skills as their folders are now, and the fault in each that cannot be read."""
    scripts, faults = RoomScripts(room_id), {}
    for hook in scripts.hooks:
        if enabled := hook.enabled_skill:
            try:
                enabled.skill = refreshed(enabled.skill)
            except Refusal as refusal:
                faults[hook.name] = _("%(cause)s The skill's last readable version is used.") % {"cause": refusal}
    return scripts, faults


def status_of(hook: HookScript, skipped_because: str | None) -> ScriptStatus:
    if not hook.switched_on:
        return ScriptStatus(hook, State.OFF)
    if hook.is_suspended:
        return ScriptStatus(hook, State.SUSPENDED, why_suspended())
    if not skipped_because and hook.declared_digest == hook.digest and hook.declarations.get("status") == "failed":
        *_others, fault = Declarations.model_validate(hook.declarations).warnings
        return ScriptStatus(hook, State.FAILED, hook.script.describe(fault))
    return ScriptStatus(hook, State.SKIPPED, skipped_because) if skipped_because else ScriptStatus(hook, State.RUNNING)


def count_strikes(
    hooks: Iterable[HookScript], offenders: Collection[str], counter: Literal["strikes", "render_strikes"] = "strikes"
) -> list[HookScript]:
    """Gives each offender a strike and clears the others'. Gives the scripts that are now suspended."""
    suspended = []
    for hook in hooks:
        earlier = getattr(hook, counter)
        if hook.name not in offenders and not earlier:
            continue
        counts: dict[str, int] = {} if hook.struck_digest == hook.digest else {"strikes": 0, "render_strikes": 0}
        counts[counter] = counts.get(counter, earlier) + 1 if hook.name in offenders else 0
        # If the row has changed, the keeper has given the script a fresh start meanwhile.
        unchanged = HookScript.objects.filter(pk=hook.pk, **{counter: earlier})
        if unchanged.update(struck_digest=hook.digest, **counts) and counts[counter] >= STRIKES_TO_SUSPEND:
            suspended.append(hook)
    return suspended


def why_suspended() -> str:
    why = _("It is suspended, because it hit a limit in %(count)d turns in a row. Edit, import or enable it again.")
    return why % {"count": STRIKES_TO_SUSPEND}

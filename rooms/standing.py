"""Which of a room's scripts run, and why the others do not."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from hooks.errors import Refusal
from hooks.scripts import admit
from hooks.skills.library import refreshed
from rooms.models import HookScript
from rooms.models.content import STRIKES_TO_SUSPEND
from rooms.rows import hooks_of


class State(TextChoices):
    RUNNING = "running", gettext_lazy("running")
    OFF = "off", gettext_lazy("switched off")
    SUSPENDED = "suspended", gettext_lazy("suspended")
    SKIPPED = "skipped", gettext_lazy("skipped")


@dataclass(frozen=True)
class Standing:
    hook: HookScript
    state: State
    why: str = ""


def scripts_of(room_id: int) -> tuple[list[HookScript], dict[str, str]]:
    """The room's scripts in order, with skills as their folders are now, and the fault in each that cannot be read."""
    hooks = hooks_of(room_id)
    faults = {}
    for hook in hooks:
        if enabled := hook.enabled_skill:
            try:
                enabled.skill = refreshed(enabled.skill)
            except Refusal as refusal:
                faults[hook.name] = _("%(cause)s The skill's last readable version is used.") % {"cause": refusal}
    return hooks, faults


def standings(hooks: Sequence[HookScript]) -> list[Standing]:
    hooks = [hook for hook in hooks if hook.script.source.strip()]
    _running, skipped = admit(hook.script for hook in hooks if hook.switched_on and not hook.is_suspended)
    reasons = dict(skipped)
    return [standing(hook, reasons.get(hook.script)) for hook in hooks]


def standing(hook: HookScript, skipped_because: str | None) -> Standing:
    if not hook.switched_on:
        return Standing(hook, State.OFF)
    if hook.is_suspended:
        return Standing(hook, State.SUSPENDED, why_suspended())
    return Standing(hook, State.SKIPPED, skipped_because) if skipped_because else Standing(hook, State.RUNNING)


def why_suspended() -> str:
    why = _("It is suspended, because it hit a limit in %(count)d turns in a row. Edit, import or enable it again.")
    return why % {"count": STRIKES_TO_SUSPEND}

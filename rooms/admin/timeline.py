"""Turns a trace into what the inspector shows: moments in time order, each with the lines that it led to."""

from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.translation import gettext as _

from hooks.trace import Step
from rooms.admin.lines import Line, line_of
from rooms.admin.values import compact
from rooms.story.values import as_text

CARD_KINDS = ("lore", "template")


@dataclass
class Moment:
    # "event", "model", "cards" or "sandbox".
    kind: str
    at_ms: float
    title: str
    facts: list[tuple[str, str]] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)

    @property
    def is_unheard(self) -> bool:
        return self.kind == "event" and not any(line.kind == "handler" for line in self.lines)


def timeline(steps: list[Step]) -> list[Moment]:
    moments: list[Moment] = []
    for step in with_writes_in_place(steps):
        if moment := moment_begun_by(step, moments[-1] if moments else None):
            moments.append(moment)
        if line := line_of(step):
            moments[-1].lines.append(line)
    return moments


def moment_begun_by(step: Step, current: Moment | None) -> Moment | None:
    if step.kind == "event":
        return Moment("event", step.at_ms, step.event, [(name, as_text(value)) for name, value in step.detail.items()])
    if step.kind == "model":
        return Moment("model", step.at_ms, _("The Keeper answers"), answer_facts(step.detail))
    if (step.kind in CARD_KINDS or step.event in CARD_KINDS) and not (current and current.kind == "cards"):
        return Moment("cards", step.at_ms, _("Cards and lore"))
    return None if current else Moment("sandbox", step.at_ms, _("The turn begins"))


def answer_facts(answer: dict[str, Any]) -> list[tuple[str, str]]:
    tokens = _("%(input_tokens)d in, of which %(cached_tokens)d cached; %(output_tokens)d out") % answer
    facts = [
        (_("text"), answer["text"]),
        (_("calls"), ", ".join(answer["calls"])),
        (_("tokens"), tokens if answer["input_tokens"] else ""),
    ]
    return [fact for fact in facts if fact[1]]


def with_writes_in_place(steps: list[Step]) -> list[Step]:
    """A script's write is traced twice: when it asks, and when the room takes it. The second goes in the first's place.

    A request with no second step is one that the room turned down, and a warning follows that says why.
    """
    placed: list[Step] = []
    waiting: defaultdict[str, deque[int]] = defaultdict(deque)
    for step in steps:
        if step.kind == "event":
            waiting.clear()
        if step.kind == "write" and (places := waiting[write_key(step, step.detail, step.detail["requested"])]):
            placed[places.popleft()] = step
        elif step.kind == "effect" and is_write(asked := step.detail["applied"]):
            waiting[write_key(step, asked, asked["value"])].append(len(placed))
            placed.append(replace(step, detail=step.detail | {"applied": None, "note": _("The room turned it down.")}))
        else:
            placed.append(step)
    return placed


def is_write(applied: Any) -> bool:
    return isinstance(applied, dict) and "op" in applied


def write_key(step: Step, write: dict[str, Any], value: Any) -> str:
    return compact([step.script, write["op"], write["path"], value])

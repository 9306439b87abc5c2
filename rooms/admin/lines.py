"""One step of a trace as one line of the inspector: who did what, how it came out, and why."""

import math
from dataclasses import dataclass
from typing import Any

from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cards.mvu.numbers import is_number, to_number
from hooks.errors import Refusal
from hooks.trace import Step
from rooms.admin.values import compact
from rooms.story.values import as_text


class Verdict(TextChoices):
    OK = "ok", gettext_lazy("ok")
    FAILED = "failed", gettext_lazy("failed")
    LIMIT = "limit", gettext_lazy("hit a limit")
    APPLIED = "applied", gettext_lazy("applied")
    CLAMPED = "clamped", gettext_lazy("clamped")
    CUT = "cut", gettext_lazy("cut")
    DROPPED = "dropped", gettext_lazy("dropped")
    ROLLED_BACK = "rolled-back", gettext_lazy("rolled back")
    DENIED = "denied", gettext_lazy("refused")
    ERROR = "error", gettext_lazy("error")
    CHOSEN = "chosen", gettext_lazy("chosen")
    LEFT_OUT = "left-out", gettext_lazy("left out")
    WARNING = "warning", gettext_lazy("warning")


@dataclass(frozen=True)
class Line:
    kind: str
    who: str
    name: str
    verdict: Verdict | None = None
    text: str = ""
    # What was asked for, where it differs from `text`.
    requested: str = ""
    why: str = ""
    ms: float | None = None


def line_of(step: Step) -> Line | None:
    """None for a step that only begins a moment, or that only replay needs."""
    kind, who, detail = step.kind, step.script, step.detail
    match kind:
        case "load":
            return Line(kind, who, _("loads"), Verdict(detail["outcome"]), ", ".join(detail["events"]), ms=detail["ms"])
        case "handler" | "template":
            name = _("handler") if kind == "handler" else _("template")
            return Line(kind, who, name, Verdict(detail["outcome"]), ms=detail["ms"])
        case "effect":
            return effect_line(step)
        case "write":
            return write_line(step)
        case "tool":
            return Line(
                kind, _("Keeper"), detail["tool"], Verdict(detail["outcome"]), detail["result"], detail["arguments"]
            )
        case "lore":
            verdict = Verdict.CHOSEN if detail["fired"] else Verdict.LEFT_OUT
            return Line(kind, who, _("lore"), verdict, detail["entry"], why=detail["reason"])
        case "log":
            return Line(kind, who, "log", text=detail["text"])
        case "warning":
            where = _("line %(line)d") % detail if detail["line"] else ""
            return Line(kind, who, where, Verdict.WARNING, detail["message"])
    return None


def effect_line(step: Step) -> Line:
    name, requested, applied, note = (step.detail[part] for part in ("name", "requested", "applied", "note"))
    if applied is None:
        verdict = Verdict.ROLLED_BACK if note.startswith("rolled back") else Verdict.DROPPED
        return Line(step.kind, step.script, name, verdict, requested=effect_text(requested), why=note)
    if note:
        return Line(step.kind, step.script, name, Verdict.CUT, effect_text(applied), effect_text(requested), note)
    return Line(step.kind, step.script, name, Verdict.APPLIED, effect_text(applied))


def effect_text(effect: Any) -> str:
    match effect:
        case None:
            return ""
        case {"op": op, "path": path, "value": value}:
            return request_text(op, path, value)
        case {"blocks": list(blocks)}:
            return "\n".join(map(compact, blocks))
    return as_text(effect)


def request_text(op: str, path: str, value: Any) -> str:
    sign = {"set": "=", "add": "+="}.get(op)
    return f"{path} {sign} {compact(value)}" if sign else f"{op} {path} {'' if op == 'delete' else compact(value)}"


def write_line(step: Step) -> Line:
    op, path, requested, before, after = (step.detail[part] for part in ("op", "path", "requested", "before", "after"))
    is_clamped = was_clamped(op, requested, before, after)
    why = _("It is held within the variable's bounds.") if is_clamped else step.detail["reason"]
    return Line(
        step.kind,
        step.script or _("Keeper"),
        _("write"),
        Verdict.CLAMPED if is_clamped else Verdict.APPLIED,
        f"{path}: {compact(before)} → {compact(after)}",
        request_text(op, path, requested),
        why,
    )


def was_clamped(op: str, requested: Any, before: Any, after: Any) -> bool:
    if op not in ("set", "add") or not is_number(after):
        return False
    try:
        expected = to_number(requested) + (before if op == "add" and is_number(before) else 0)
    except Refusal:
        return False
    return not math.isclose(expected, after, abs_tol=1e-9)

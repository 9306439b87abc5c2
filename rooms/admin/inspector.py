"""What the inspector shows of a trace: its scripts and prompts, and its moments with the lines that each led to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from hooks.admin.base import page_of
from hooks.api import trace
from hooks.api.events import Render
from rooms.game.sheets import as_typed
from rooms.models import HookScript, Turn
from rooms.replay.differences import compare_worlds, with_verdicts
from rooms.replay.recording import Recording
from rooms.store.script_status import scripts_of
from rooms.story.values import as_text

CARD_KINDS = ("lore", "template")
STEP_TITLES = {"ruling": _("The ruling"), "record": _("The record")}
# The characters' names by their ids.
Names = Mapping[str, str]


def inspected(recording: Recording) -> dict[str, Any]:
    record, current, warnings = recording.record, current_scripts(recording.turn), recording.turn.warnings
    scripts = {name: TurnScript(recording, name, current.get(name)) for name in recording.sources}
    values = compare_worlds(record["before"], record["after"])
    return {
        "record": record,
        "scripts": scripts,
        # A script that is not on record gets no link, since nobody can tell whether its lines have moved.
        "warnings": [scripts[one["script"]].linked(one) if one["script"] in scripts else one for one in warnings],
        "moments": timeline(recording.steps_with_render(), recording.names),
        "prompts": prompts_in(record),
        "changed": [value for value in values if value.before != value.after],
        "unchanged": [value for value in values if value.before == value.after],
    }


def prompts_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    """In the order of the steps, each with its title."""
    prompts = [prompt | {"title": STEP_TITLES[prompt["step"]]} for prompt in record["referee_prompts"]]
    if record["prompt"]:
        narration = record["prompt"] | {"title": _("The narration") if prompts else ""}
        prompts.insert(sum(prompt["step"] == "ruling" for prompt in prompts), narration)
    return prompts


class TurnScript:
    """A script as it was in a turn. `current` is the room's script of that name today."""

    def __init__(self, recording: Recording, name: str, current: HookScript | None) -> None:
        def declared(part: str) -> list[str]:
            return [item for item, owner in recording.record["setting"][part].items() if owner == name]

        self.name, self.current = name, current
        self.number = list(recording.sources).index(name) + 1
        self.lines = recording.sources[name].split("\n")
        self.has_changed = not current or current.source != recording.sources[name]
        self.editor_url = page_of(current) if current else ""
        self.variables, self.tools = declared("declared_by"), declared("tools")
        self.commands = [f".{command}" for command in declared("commands")]

    def linked(self, warning: dict[str, Any]) -> dict[str, Any]:
        """A line of that time means nothing in today's source, so a changed script's link stays on this page."""
        line = warning.get("source_line", warning["line"])
        if self.has_changed:
            url = f"#script-{self.number}-L{line}" if line else f"#script-{self.number}"
        else:
            url = f"{self.editor_url}#L{line}" if line else self.editor_url
        return warning | {"url": url, "has_changed": self.has_changed}


def current_scripts(turn: Turn) -> dict[str, HookScript]:
    return {hook.name: hook for hook in scripts_of(turn.room_id)[0].hooks}


class LineStatus(TextChoices):
    OK = "ok", _("ok")
    FAILED = "failed", _("failed")
    LIMIT = "limit", _("hit a limit")
    APPLIED = "applied", _("applied")
    CLAMPED = "clamped", _("clamped")
    CUT = "cut", _("cut")
    DROPPED = "dropped", _("dropped")
    ROLLED_BACK = "rolled_back", _("rolled back")
    REFUSED = "refused", _("refused")
    DENIED = "denied", _("refused")
    ERROR = "error", _("error")
    CHOSEN = "chosen", _("chosen")
    LEFT_OUT = "left-out", _("left out")
    WARNING = "warning", _("warning")


@dataclass(frozen=True)
class InspectorLine:
    kind: str
    who: StrOrPromise
    name: StrOrPromise
    verdict: LineStatus | None = None
    text: str = ""
    # What was asked for, where it differs from `text`.
    requested: str = ""
    why: str = ""
    ms: float | None = None


@dataclass
class Moment:
    # "event", "model", "cards" or "sandbox".
    kind: str
    # None for `render`, which is no part of the turn.
    at_ms: float | None
    title: StrOrPromise
    facts: Sequence[tuple[StrOrPromise, str]] = ()
    lines: list[InspectorLine] = field(default_factory=list)
    has_hidden_rolls: bool = False

    @property
    def is_unheard(self) -> bool:
        return self.kind == "event" and not any(line.kind == "handler" for line in self.lines)


def timeline(steps: Iterable[trace.Step], names: Names) -> list[Moment]:
    moments: list[Moment] = []
    for step in with_verdicts(steps):
        if moment := moment_begun_by(step, moments[-1] if moments else None):
            moments.append(moment)
        if line := line_of(step, names):
            moments[-1].lines.append(line)
    return moments


def moment_begun_by(step: trace.Step, current: Moment | None) -> Moment | None:
    if isinstance(step, trace.EventStep):
        at_ms = None if step.event == Render.name else step.at_ms
        hidden = any(roll.get("hidden") for roll in step.fields.get("rolls", ()))
        # A single input only repeats the other fields.
        facts = [(name, as_text(value)) for name, value in step.fields.items() if name != "inputs" or len(value) > 1]
        return Moment("event", at_ms, step.event, facts, has_hidden_rolls=hidden)
    if isinstance(step, trace.ModelStep):
        title = STEP_TITLES.get(step.event) or _("The Keeper answers")
        return Moment("model", step.at_ms, title, answer_facts(step))
    if (step.kind in CARD_KINDS or step.event in CARD_KINDS) and not (current and current.kind == "cards"):
        return Moment("cards", step.at_ms, _("Cards and lore"))
    return None if current else Moment("sandbox", step.at_ms, _("The turn begins"))


def answer_facts(answer: trace.ModelStep) -> Sequence[tuple[StrOrPromise, str]]:
    tokens = _("%(input_tokens)d in, of which %(cached_tokens)d cached; %(output_tokens)d out") % answer.detail
    facts = [
        (_("text"), answer.text),
        (_("calls"), ", ".join(answer.calls)),
        (_("tokens"), tokens if answer.input_tokens else ""),
    ]
    return [fact for fact in facts if fact[1]]


def line_of(step: trace.Step, names: Names) -> InspectorLine | None:
    """Takes a step of `with_verdicts`. None for one that only begins a moment, or that only replay needs."""
    kind, who = step.kind, step.script
    match step:
        case trace.LoadStep():
            return InspectorLine(kind, who, _("loads"), LineStatus(step.outcome), ", ".join(step.events), ms=step.ms)
        case trace.RunStep():
            return InspectorLine(kind, who, name_of_code(step), LineStatus(step.outcome), ms=step.ms)
        case trace.EffectStep() if step.stored:
            return write_line(step.stored, names)
        case trace.EffectStep():
            text = effect_text(step.applied, names)
            requested = "" if step.status == "applied" else effect_text(step.requested, names)
            return InspectorLine(kind, who, step.name, LineStatus(step.status), text, requested, step.note)
        case trace.WriteStep():
            return write_line(step, names)
        case trace.ThrowStep() if step.refusal:
            return InspectorLine(kind, who, "roll", LineStatus.ERROR, step.refusal, step.dice)
        case trace.ToolStep():
            verdict, quote = LineStatus(step.outcome), "" if step.quote is None else f"“{step.quote}”"
            return InspectorLine(kind, _("Keeper"), step.tool, verdict, step.result, step.arguments, quote)
        case trace.DirectionStep() if step.text:
            return InspectorLine(kind, _("Keeper"), "direction", text=step.text)
        case trace.LoreStep():
            verdict = LineStatus.CHOSEN if step.fired else LineStatus.LEFT_OUT
            return InspectorLine(kind, who, _("lore"), verdict, step.entry, why=step.reason)
        case trace.LogStep():
            return InspectorLine(kind, who, "log", text=step.text)
        case trace.WarningStep():
            return InspectorLine(kind, who, step.place, LineStatus.WARNING, step.message)
    return None


def name_of_code(step: trace.RunStep) -> StrOrPromise:
    if isinstance(step, trace.HandlerStep) and step.name:
        return f"{step.name} ({step.place})"
    programs = {"regex": _("regex script"), "schema": _("schema")}
    return {"handler": _("handler"), "template": _("template")}.get(step.kind) or programs.get(step.event, step.event)


def effect_text(effect: Any, names: Names) -> str:
    """An effect as it was asked for or applied, with whom it is for."""
    match effect:
        case None:
            return ""
        case {"to": list(to), **rest}:
            audience = ", ".join(names.get(each, str(each)) for each in to) or _("keepers")
            return f"{effect_text(rest, names)}\n{_('Only for: %(names)s') % {'names': audience}}"
        case {"op": op, "path": path, "value": value}:
            return request_text(op, owned(path, effect.get("of"), names), value)
        case {"blocks": list(blocks), **options}:
            place = [f"{name}: {as_text(options[name])}" for name in ("panel", "id", "replace") if options.get(name)]
            return "\n".join([*map(as_typed, blocks), ", ".join(place)]).strip()
        case {"expression": _expression, "total": _total}:
            return roll_text(effect)
        case {"text": str(text)} | {"delta": str(text)}:
            return text
    return as_text(effect)


def roll_text(roll: dict[str, Any]) -> str:
    throw = f"{roll['expression']} = {roll['total']} {roll['faces']}"
    target = _("against %(target)s") % roll if roll["target"] is not None else ""
    parts = [roll["actor"], roll["label"], throw, target, roll["outcome_label"], roll["outcome"]]
    return " · ".join(filter(None, parts))


def owned(path: str, of: str | None, names: Names) -> str:
    return path if of is None else f"{names.get(of, of)}: {path}"


def request_text(op: str, path: str, value: Any) -> str:
    sign = {"set": "=", "add": "+="}.get(op)
    return f"{path} {sign} {as_typed(value)}" if sign else f"{op} {path} {'' if op == 'delete' else as_typed(value)}"


def write_line(write: trace.WriteStep, names: Names) -> InspectorLine:
    path, verdict = owned(write.path, write.of, names), LineStatus(write.status or "applied")
    change = "" if verdict == LineStatus.ROLLED_BACK else f"{path}: {as_typed(write.before)} → {as_typed(write.after)}"
    is_as_asked = change and write.op == "set" and write.requested == write.after
    requested = "" if is_as_asked else request_text(write.op, path, write.requested)
    who = write.script or _("Keeper")
    return InspectorLine("write", who, _("write"), verdict, change, requested, write.note or write.reason)

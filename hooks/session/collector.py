"""Decides which of a script's calls count, within the event's rules and the turn's caps, and makes effects of them."""

from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import JsonValue, ValidationError
from pydantic_core import to_json

from hooks.api import effects as api
from hooks.api.effects import LOAD, TEMPLATE, Audience, ClockAdvance, Effects, Throw
from hooks.api.events import EVENTS, CommandCall, Player, Render, ToolCall
from hooks.api.host import CREATURE_PREFIX, Variables
from hooks.api.trace import EffectStep, LogStep, ScriptTrace, Status
from hooks.base import limits
from hooks.base.errors import Refusal
from hooks.base.faults import describe_faults
from hooks.base.json_data import clean_value, cleaned
from hooks.base.paths import INVENTORY, Write, check_path, format_path
from hooks.sandbox import protocol
from hooks.sandbox.protocol import EffectCall, Located, WorkerReport
from hooks.session.loaded import LoadedScript

Result = TypeVar("Result")
Read = TypeVar("Read", bound=api.Schema)

ONLY_IN = {"inject": "turn_start", "denyTool": "tool_use", "rewriteReply": "reply_ready"}
ANYWHERE = ("log", "notice")
IN_HANDLERS = (*ANYWHERE, "write", "narrate", "emitUI", "roll", "advanceClock", "creature", "offer")
# The kinds of call that work in each event.
KINDS: dict[str, tuple[str, ...]] = dict.fromkeys([*EVENTS, CommandCall.name, ToolCall.name], IN_HANDLERS)
KINDS |= {event: (*IN_HANDLERS, kind) for kind, event in ONLY_IN.items()}
KINDS |= {LOAD: ANYWHERE, TEMPLATE: (*ANYWHERE, "write"), Render.name: (*ANYWHERE, "emitUI")}
WRONG_PLACE = {
    LOAD: gettext_lazy("effects belong in a handler, not at the script's top level"),
    TEMPLATE: gettext_lazy("it works only in hooks"),
    Render.name: gettext_lazy("render may only read, and emit sidebar regions"),
}
UNNAMED_CALLS = {
    "write": gettext_lazy("A variable write"),
    "define": gettext_lazy("A declaration"),
    "creature": gettext_lazy("Adding or removing a creature"),
}
KEEPERS = "keepers"
DEFAULT_DENIAL = "The rules of this game do not allow this call."
MAX_TRACED_LENGTH = 4_000


@dataclass(slots=True)
class Collector(ScriptTrace):
    """Takes the calls of one load, handler or template. A dispatch's handlers share `remaining` and `effects`."""

    variables: Variables
    # How many more calls of each kind can be accepted.
    remaining: dict[str, int]
    loaded: LoadedScript | None = None
    player: Player | None = None
    effects: Effects = field(default_factory=Effects)
    # The host's answers while the code ran, by the numbers that its calls give back.
    answers: dict[int, Throw | ClockAdvance] = field(default_factory=dict)
    # What was cut or left out of the call that is being read.
    notes: list[str] = field(default_factory=list)

    def settle(self, report: WorkerReport) -> None:
        """Code that failed loses its effects. What it logged stays, since that helps to find the fault."""
        for call in report.calls:
            if isinstance(call, protocol.ExcessCalls):
                self.drop(call.of, call.count, call)
            elif not isinstance(call, protocol.Notice | EffectCall):
                continue
            elif self.remaining.get(call.kind, 0) <= 0:
                self.drop(call.kind, 1, call)
            elif isinstance(call, protocol.Notice):
                self.remaining["notice"] -= 1
                self.warn_at(call, call.text, call.code)
            elif report.failure and call.kind != "log":
                note = _("rolled back, because its code failed")
                self.add(EffectStep(name_of(call), "rolled_back", requested_by(call), None, note))
            else:
                self.accept(call)

    def warn_at(self, call: Located, message: str, code: str) -> None:
        self.warn(message, self.loaded.line_of(call) if self.loaded else None, code=code)

    def drop(self, kind: str, count: int, call: Located) -> None:
        if kind == "notice":
            self.warn(_("Further warnings about single calls and fields were left out."), code="trace_full")
            return
        name, why = UNNAMED_CALLS.get(kind, f"{kind}()"), self.why_not(kind)
        once, often = _("%(name)s was dropped: %(why)s."), _("%(name)s was dropped %(count)d times: %(why)s.")
        message = often if count > 1 else once
        self.warn_at(call, message % {"name": name, "count": count, "why": why}, "effect_dropped")
        self.add(EffectStep(kind, "dropped", None, None, why))

    def why_not(self, kind: str) -> str:
        event, cap = self.event, limits.CALLS_PER_TURN.get(kind)
        if kind in self.remaining and cap:
            is_per_seat = event == Render.name and kind == "emitUI"
            return (_("a seat allows %(count)d") if is_per_seat else _("a turn allows %(count)d")) % {"count": cap}
        if kind in self.remaining:
            return _("the first refusal stands")
        if not cap and kind not in ONLY_IN:
            return _("there were too many")
        return str(WRONG_PLACE.get(event, "")) or _("it works only in %(event)s") % {"event": ONLY_IN.get(kind)}

    def accept(self, call: EffectCall) -> None:
        self.notes = []
        try:
            applied = self.take(call)
            status: Status = "cut" if self.notes else "applied"
        except Refusal as refusal:
            self.notes.append(str(refusal))
            applied, status = None, "dropped"
        if call.kind != "rewriteReply":
            self.remaining[call.kind] -= 1
        for note in self.notes:
            self.warn_at(call, f"{name_of(call)}(): {note}.", f"effect_{status}")
        if call.kind == "log":
            self.add(LogStep(str(applied)))
        else:
            self.add(EffectStep(name_of(call), status, requested_by(call), applied, "; ".join(self.notes)))

    def take(self, call: EffectCall) -> object:
        """Keeps the call's effect, and gives it as the trace shows it. A call that yields none raises Refusal."""
        match call:
            case protocol.TextCall():
                return self.take_text(call)
            case protocol.UICall():
                return self.take_emission(call)
            case protocol.RollCall():
                return self.take_roll(call)
            case protocol.ClockCall():
                advance = self.answer_to(call.number, ClockAdvance)
                self.effects.ordered.append(advance)
                return {"delta": advance.delta, "minutes": advance.minutes}
            case protocol.OfferCall():
                if not (offers := self.read(api.Offers, {"options": call.options}, _("it was dropped (%(faults)s)"))):
                    raise Refusal(self.notes.pop())
                self.effects.offers = offers.options
                return offers.model_dump()["options"]
            case protocol.WriteCall():
                self.effects.ordered.append(self.read_write(call))
            case protocol.CreatureCall():
                values = call.values and cast(dict[str, Any], clean_value(call.values))
                self.effects.ordered.append(api.CreatureChange(call.name, values, self.script, self.event))
        return requested_by(call)

    def take_text(self, call: protocol.TextCall) -> object:
        text = self.cut(call.text, limits.TEXT_LENGTHS[call.kind])
        match call.kind:
            case "narrate":
                to = self.audience(call.to)
                self.effects.ordered.append(api.Narration(text, to))
                return text if to is None else {"text": text, "to": list(to)}
            case "inject":
                self.effects.injections.append(text)
            case "rewriteReply":
                self.effects.reply = text
            case "denyTool":
                text = self.effects.denial = text or DEFAULT_DENIAL
        return text

    def read_write(self, call: protocol.WriteCall) -> Write:
        try:
            path, value = check_path(call.path), clean_value(call.value)
            # Creatures come and go within a turn, so the room checks those.
            is_character = call.of is not None and not call.of.startswith(CREATURE_PREFIX)
            if is_character and all(each.id != call.of for each in self.variables.characters):
                raise Refusal(_("There is no such character."))
        except Refusal as refusal:
            raise Refusal(_("the write was skipped. %(why)s"), why=str(refusal).rstrip(".。")) from None
        return Write(call.op, path, value, script=self.script, event=self.event, of=call.of)

    def take_roll(self, call: protocol.RollCall) -> object:
        throw = self.answer_to(call.number, Throw)
        actor = self.character_name(call.actor, self.player.name if self.player else "")
        label, to = self.cut(call.label, limits.MAX_LABEL_LENGTH), self.audience(call.to)
        ignored = _("the judge's answer was ignored. It may have outcome, label and target (%(faults)s)")
        verdict = self.read(api.Verdict, {} if call.verdict is None else call.verdict, ignored) or api.Verdict()
        against = self.character_name(call.against, "")
        roll = api.Rolled(throw, actor, label, verdict.target, verdict.outcome, verdict.label or "", to, against)
        self.effects.ordered.append(roll)
        shown = {name: getattr(roll, name) for name in ("label", "actor", "outcome", "outcome_label", "target")}
        return throw.for_scripts() | shown | ({"against": against} if against else {}) | audience_field(to)

    def take_emission(self, call: protocol.UICall) -> object:
        if len(call.blocks) > limits.MAX_BLOCKS:
            self.note(_("only the first %(limit)s blocks were kept"), limit=limits.MAX_BLOCKS)
        given = enumerate(call.blocks[: limits.MAX_BLOCKS], 1)
        blocks = [block for number, data in given if (block := self.read_block(number, data))]
        placement = self.read_placement(call.options)
        emission = api.Emission(blocks=blocks, script=self.script, to=self.audience(call.to), **placement)
        clears_a_region = not call.blocks and emission.panel == "sidebar" and emission.id is not None
        if not blocks and not clears_a_region:
            raise Refusal(_("no block was left to show"))
        if self.event == Render.name and emission.panel != "sidebar":
            raise Refusal(_('it was dropped, since render may only emit with {panel: "sidebar"}'))
        self.effects.ordered.append(emission)
        return emission.frame() | audience_field(emission.to)

    def read_block(self, number: int, data: JsonValue) -> api.Block | None:
        cuts: list[str] = []
        try:
            block = api.BLOCK.validate_python(data, context=cuts)
        except ValidationError as error:
            self.note(_("block %(number)s was dropped (%(faults)s)"), number=number, faults=describe_faults(error))
            return None
        assets = self.loaded.script.assets if self.loaded else ()
        if isinstance(block, api.Image) and block.asset not in assets:
            message = _("block %(number)s was dropped (no picture “%(name)s”; the script has %(names)s)")
            self.note(message, number=number, name=block.asset, names=", ".join(sorted(assets))[:300] or _("none"))
            return None
        for cut in dict.fromkeys(cuts):
            self.note(_("in block %(number)s, %(cut)s"), number=number, cut=cut)
        return block

    def read_placement(self, options: JsonValue) -> dict[str, Any]:
        """The options that fit. The others give way to their defaults."""
        if not isinstance(options, dict):
            if options is not None:
                self.note(_("the options were ignored, since they are not an object"))
            return {}
        placement, ignored = {}, _("an option was ignored (%(faults)s)")
        for name in api.Placement.model_fields:
            if options.get(name) is not None and (read := self.read(api.Placement, {name: options[name]}, ignored)):
                placement[name] = getattr(read, name)
        return placement

    def audience(self, given: list[str | None] | None) -> Audience:
        if given is None:
            return None
        found = {name: self.variables.find_character(name or "") for name in given if name != KEEPERS}
        ids = tuple(dict.fromkeys(character.id for character in found.values() if character))
        unknown = ", ".join(f"“{name}”" for name, character in found.items() if name and not character)[:300]
        if not ids and KEEPERS not in given:
            message = _("it was dropped, since `to` names nobody (%(names)s)")
            raise Refusal(message, names=unknown or _("to reach everyone, leave `to` out"))
        if None in found.values():
            self.note(_("a part of `to` names nobody %(names)s"), names=unknown)
        return ids

    def character_name(self, reference: str | None, default: str) -> str:
        if reference is None:
            return default
        character = self.variables.find_character(reference)
        return character.name if character else self.cut(reference, limits.MAX_LABEL_LENGTH)

    def answer_to(self, number: int, kind: type[Result]) -> Result:
        if not isinstance(answer := self.answers.pop(number, None), kind):
            raise Refusal(_("the server gave no such answer"))
        return answer

    def read(self, schema: type[Read], given: object, loss: str) -> Read | None:
        """If it does not fit, `loss` is noted with the faults."""
        try:
            return schema.model_validate(given, context=self.notes)
        except ValidationError as error:
            self.note(loss, faults=describe_faults(error))
            return None

    def cut(self, text: str, limit: int) -> str:
        if len(text) > limit:
            self.note(_("the text was cut to %(limit)s characters"), limit=f"{limit:,}")
        return text[:limit]

    def note(self, message: str, **values: object) -> None:
        self.notes.append((message % values).rstrip())


def audience_field(to: Audience) -> dict[str, object]:
    return {} if to is None else {"to": list(to)}


def name_of(call: EffectCall) -> str:
    if call.kind == "write" and INVENTORY in call.path[:1]:
        return "changeItem"
    if call.kind == "write":
        return "incvar" if call.op == "add" else "setvar"
    if call.kind == "creature":
        return "removeCreature" if call.values is None else "addCreature"
    return call.kind


def requested_by(call: EffectCall) -> JsonValue:
    if call.kind == "write":
        write = {"op": call.op, "path": format_path(call.path), "value": call.value}
        return preview(write if call.of is None else write | {"of": call.of})
    if isinstance(call, protocol.TextCall) and call.to is None:
        return call.text if len(call.text) <= MAX_TRACED_LENGTH else call.text[:MAX_TRACED_LENGTH] + "…"
    return preview(call.model_dump(exclude={"kind", "stack", "number"}, exclude_none=True))


def preview(value: JsonValue) -> JsonValue:
    """The value, or the start of its JSON where all of it would swell the trace."""
    text = to_json(value).decode()
    if len(text) > MAX_TRACED_LENGTH:
        return text[:MAX_TRACED_LENGTH] + "…"
    return cleaned(value) if "\\u0000" in text else value

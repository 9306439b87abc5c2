"""What a turn has done so far. None of it counts until the commit.

A turn applies each edit to its own copy of the world. Its commit applies them again to the world as it is by then, so
what a keeper changed meanwhile survives. An edit therefore says what to do, such as "add 3", and not what came of it.
"""

import json
import math
import zlib
from collections.abc import Awaitable, Callable, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, Concatenate, NamedTuple, ParamSpec, cast

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cards.values.numbers import is_number
from hooks.api.effects import ClockAdvance, CreatureChange, Effects, Emission, Narration, Offer, Rolled, Throw
from hooks.api.events import ClockAdvanced, Roll
from hooks.api.host import creature_id
from hooks.api.trace import Trace, WriteStep
from hooks.base.errors import Refusal
from hooks.base.paths import Path, Write, format_path
from rooms.game import clock
from rooms.game.audience import KEEPERS, Addressee, Audience, to_field
from rooms.game.creatures import add_creature, drop_creature, show_creature
from rooms.game.dice.throws import throw_dice
from rooms.game.dice.wording import details_of, sentence_of, without_numbers
from rooms.game.frames import Dice, LiveFrame
from rooms.game.inventory import is_item
from rooms.game.lines import Line, LineKind
from rooms.game.patches import same
from rooms.game.sheets import Entry
from rooms.game.world import World
from rooms.keeper.blocks import stored_emission
from rooms.keeper.prompt.layout import NARRATION, Layout, TurnStep
from rooms.keeper.snapshot import Snapshot
from rooms.llm.narrator import Narrator, Prompt, ToolResult, Usage

# A place is a path after its owner: a character's id, or this for the room.
TREE = ""
CLOCK = ["clock"]
Given = ParamSpec("Given")
MAX_CHANGES_MARKED = 200


@dataclass(frozen=True, eq=False)
class Edit:
    # Makes the change, or raises Refusal and changes nothing.
    apply: Callable[[World], object]
    # The value that it writes, or the id of the variable that it declares, if it does either.
    write: Write | None = None
    declares: str = ""
    # Whether players may come to read words that it writes.
    has_words: bool = True
    is_panel: bool = False

    def variables_in(self, world: World) -> set[str]:
        """The ids of the variables that it names. It is skipped if a keeper declares one anew during the turn."""
        written = self.write and world.target_of(self.write)
        return {written.id if written else self.declares}


class Change(NamedTuple):
    # A character's id. None for the room's values, and for the clock, which has no path.
    of: str | None
    path: Path
    before: Any
    after: Any

    @property
    def place(self) -> list[str]:
        return [self.of or TREE, *self.path] if self.path else CLOCK

    @property
    def name(self) -> str:
        return self.path[1] if is_item(self.path) else format_path(self.path) or "clock"

    @property
    def difference(self) -> float:
        """Of a number. One that is new counts from 0."""
        return float(self.after - (self.before if is_number(self.before) else 0))

    def is_internal_in(self, world: World) -> bool:
        declared = world.declared(self.path, self.of)
        return bool(declared and declared.internal)

    def is_hidden_in(self, world: World) -> bool:
        declared = world.declared(self.path, self.of)
        return bool(declared and (declared.visibility == "keeper" or declared.internal))

    def sentence(self, world: World, locale: str) -> str:
        declared = world.declared(self.path, self.of)
        before, after = (json.dumps(value, ensure_ascii=False)[:80] for value in (self.before, self.after))
        return f"{declared.label_in(locale) if declared else self.name} {before} → {after}"


@dataclass(eq=False)
class RecordedCall:
    """A call that the record has made, with the lines that tell of it. It can be withdrawn until the commit."""

    quote: str
    edits: list[Edit]
    changes: list[Change]
    lines: list[Line]


@dataclass
class PendingTurn:
    snapshot: Snapshot
    trace: Trace
    # Shows an audience a provisional frame.
    show: Callable[[LiveFrame, Audience], None] = lambda frame, audience: None
    throw_dice: Callable[[str], Throw] = throw_dice
    # Gives a stand-in for the room's own narrator, as scenarios and replays need.
    narrator_for: Callable[["PendingTurn", Prompt, TurnStep], Narrator] | None = None
    # Gives excerpts of the earlier turns that hold a query's words.
    search_story: Callable[[str], Awaitable[list[str]]] | None = None
    # The snapshot's world with the edits applied. Change it only with `edit`, or the commit will not know.
    world: World = field(init=False)
    edits: list[Edit] = field(default_factory=list)
    changes: list[dict[str, Any]] = field(default_factory=list)
    # Why writes of the model's update blocks were skipped.
    skipped_writes: list[str] = field(default_factory=list)
    rolls: list[Roll] = field(default_factory=list)
    # What the latest tool or command offered.
    offers: list[Offer] = field(default_factory=list)
    advances: list[ClockAdvanced] = field(default_factory=list)
    has_update_block: bool = False
    # The prompt of each step that was asked, after the step's name. A ruling may be asked more than once.
    layouts: list[tuple[str, Layout]] = field(default_factory=list)
    # What the narration is told of the ruling's calls.
    ruled: list[ToolResult] = field(default_factory=list)
    recorded: list[RecordedCall] = field(default_factory=list)
    dice: list[Line] = field(default_factory=list)
    # Whispers and handouts come before the reply. Scripts' private lines and blocks follow it.
    before_reply: list[Line] = field(default_factory=list)
    after_reply: list[Line] = field(default_factory=list)
    narrations: list[str] = field(default_factory=list)
    # As seats get it, and as later prompts hold it.
    reply: str = ""
    model_reply: str = ""
    usage: Usage = field(default_factory=Usage)
    # What the answers showed of the model, if anything.
    token_factor: float | None = None
    began_in_reasoning: bool | None = None
    # The scripts that hit a limit.
    offenders: set[str] = field(default_factory=set)
    # What `render` handlers did after the turn. It is not stored.
    render_trace: Trace = field(default_factory=Trace)

    def __post_init__(self) -> None:
        self.world = self.snapshot.world.copy()

    @property
    def layout(self) -> Layout | None:
        return dict(self.layouts).get(NARRATION)

    @property
    def writes(self) -> list[Write]:
        return [edit.write for edit in self.edits if edit.write]

    @property
    def effect_count(self) -> int:
        return len(self.edits) + len(self.before_reply) + len(self.after_reply) + len(self.narrations)

    @property
    def owned_places(self) -> list[list[str]]:
        """What the model, tools and commands have changed. What a hook does by itself, as in every turn, is not."""
        owned = (write for write in self.writes if not write.script or write.event in ("tool", "command"))
        places = [[write.of or TREE, *place_of(write)] for write in owned]
        return places + [CLOCK] * (self.world.clock != self.snapshot.world.clock)

    def changes_from(self, earlier: World) -> list[Change]:
        places = dict.fromkeys((change["of"], tuple(change["path"])) for change in self.changes)
        changes = [Change(of, path, earlier.read(path, of), self.world.read(path, of)) for of, path in places]
        changes.append(Change(None, (), earlier.clock, self.world.clock))
        return [change for change in changes if not same(change.before, change.after)]

    def withdraw(self, call: RecordedCall, cause: str) -> None:
        self.recorded.remove(call)
        self.edits = [edit for edit in self.edits if edit not in call.edits]
        self.world = self.snapshot.world.copy()
        self.apply_edits(self.world)
        message = _("The record's change for “%(quote).200s” was withdrawn. %(cause)s")
        self.trace.warn(message % {"quote": call.quote, "cause": cause}, code="record_withdrawn", event="record")

    def count(self, usage: Usage) -> None:
        self.usage += usage

    def edit(self, edit: Edit) -> None:
        edit.apply(self.world)
        self.edits.append(edit)

    def edit_with(
        self, change: Callable[Concatenate[World, Given], object], *args: Given.args, **kwargs: Given.kwargs
    ) -> None:
        """Takes a function of the world, such as one of its methods, and that function's other arguments."""
        self.edit(Edit(lambda world: change(world, *args, **kwargs)))

    def set_part(self, name: str, value: object) -> None:
        """Replaces a whole part of the world, with whatever a keeper has put in it meanwhile."""
        self.edit_with(setattr, name, value)

    def apply_to(self, world: World, redeclared: Set[str]) -> None:
        """For the commit. `redeclared` holds the variables that a keeper has declared or deleted during the turn."""
        for call in list(self.recorded):
            if any(is_among(change.place, world.closed) for change in call.changes):
                self.withdraw(call, _("Someone changed that value by hand meanwhile."))
        self.apply_edits(world, redeclared)
        world.last_changes = self.changes[:MAX_CHANGES_MARKED]

    def apply_edits(self, world: World, redeclared: Set[str] = frozenset()) -> None:
        for edit in self.edits:
            try:
                # A value that was meant for a secret must not land in whatever has its name by now.
                if names := redeclared & (edit.variables_in(self.world) | edit.variables_in(world)):
                    raise Refusal(gettext_lazy("A keeper declared or deleted “%s” during the turn.") % min(names))
                edit.apply(world)
            except Refusal as refusal:
                if edit.write:
                    warn_of_write(self.trace, edit.write, refusal)
                else:
                    self.trace.warn(str(refusal), code="edit_skipped", event="commit")

    def write(self, write: Write) -> None:
        write = self.world.aimed(write)
        if write.op in ("set", "add") and (declared := self.world.declared(write.path, write.of)):
            write = replace(write, path=(declared.id,))
        before = self.world.read(write.path, write.of)
        has_words = is_item(write.path) or not isinstance(write.value, int | float)
        self.edit(Edit(lambda world: world.write(write), write, has_words=has_words))
        after = self.world.read(write.path, write.of)
        if not same(before, after):
            self.changes.append({"of": write.of, "path": list(write.to or place_of(write))})
        requested = format_path(write.to) if write.op == "move" else write.value
        path = format_path(place_of(write))
        step = WriteStep(write.op, path, requested, summarised(before), summarised(after), write.reason, write.of)
        self.trace.add(replace(step, script=write.script, event=write.event))

    def write_each(self, writes: Iterable[Write]) -> None:
        for write in writes:
            try:
                self.write(write)
            except Refusal as refusal:
                warn_of_write(self.trace, write, refusal)

    def advance_clock(self, delta: str, minutes: int) -> None:
        before = self.world.clock or clock.START
        self.edit(Edit(lambda world: world.advance_clock(minutes), has_words=False))
        advance = {"from": before, "to": self.world.clock, "delta": delta, "minutes": minutes}
        self.advances.append(ClockAdvanced.model_validate(advance))

    def keep(self, effects: Effects, source: str = "") -> None:
        """`source` names the tool or command that ran, if one did. Only their rolls count for `dice_rolled`."""
        self.offers = effects.offers
        for effect in effects.ordered:
            match effect:
                case Write():
                    self.write_each([effect])
                case Rolled():
                    target = None if effect.target is None else math.floor(effect.target)
                    self.record_roll(source, replace(effect, target=target))
                case CreatureChange():
                    self.change_creature(effect)
                case ClockAdvance():
                    self.advance_clock(effect.delta, effect.minutes)
                    if effect.event in ("clock_advanced", "variables_changed"):
                        message = _("The clock was advanced, but too late in the turn to fire clock_advanced.")
                        self.trace.warn(message, code="late_advance", script=effect.script, event=effect.event)
                case Narration() if effect.to is None:
                    self.narrations.append(effect.text)
                case Narration():
                    self.after_reply.append(Line(LineKind.ASIDE, effect.text, audience=self.audience_of(effect.to)))
                case Emission():
                    self.emit(effect)

    def change_creature(self, change: CreatureChange) -> None:
        try:
            if change.values is None:
                self.edit_with(drop_creature, creature_id(change.name))
            else:
                entries = [Entry(name, "set", value) for name, value in change.values.items()]
                self.edit_with(add_creature, change.name, entries)
        except Refusal as refusal:
            self.trace.warn(str(refusal), code="edit_skipped", script=change.script, event=change.event)

    def emit(self, emission: Emission) -> None:
        kind = LineKind.PANEL if emission.panel == "sidebar" else LineKind.BLOCKS
        details, audience = stored_emission(emission, self.snapshot.pictures), self.audience_of(emission.to)
        self.after_reply.append(Line(kind, audience=audience, details=details))
        if kind == LineKind.PANEL:
            region = emission.id, emission.script, details["blocks"], audience
            self.edit(Edit(lambda world: world.show_panel(*region), is_panel=True))

    def audience_of(self, character_ids: Sequence[str] | None) -> Audience:
        """None stands for whoever sees the turn."""
        if character_ids is None:
            return self.snapshot.audience
        return [Addressee(one.seat_id, one.name) for one in self.snapshot.participants if one.id in character_ids]

    def record_roll(self, source: str, rolled: Rolled) -> None:
        audience, hidden = self.audience_of(rolled.to), rolled.to is not None
        rolled, shown = self.with_creatures(rolled, audience)
        whole, sentence, details = sentence_of(rolled), sentence_of(shown), details_of(shown)
        if source:
            facts = {"actor": rolled.actor, "skill": rolled.label, "target": rolled.target, "outcome": rolled.outcome}
            self.rolls.append(Roll(tool=source, result=whole, hidden=hidden, **rolled.throw.for_scripts() | facts))
        # Counted for each audience, so that a gap in the ids does not give a hidden roll away.
        number, count = self.snapshot.number, 1 + sum(die.audience == audience for die in self.dice)
        key = f"dice-{number}-{count}" + ("" if audience is None else f"-{zlib.crc32(repr(audience).encode()):08x}")
        for_model = "" if whole == sentence else whole
        self.dice.append(Line(LineKind.DICE, sentence, "", audience, for_model, details=details, key=key))
        frame = {"type": "dice", "id": key, "text": sentence, "turn": number, **details, **to_field(audience)}
        self.show(cast(Dice, frame), audience)

    def with_creatures(self, rolled: Rolled, audience: Audience) -> tuple[Rolled, Rolled]:
        """The roll with its creatures' names, and as its audience sees it. A public roll makes them known."""
        creatures, players = self.world.creatures, [one.name for one in self.snapshot.participants]
        names: dict[str, Any] = {}
        for part, name in (("actor", rolled.actor), ("against", rolled.against)):
            # A roll gives a creature's id or its whole name. A player's character of the same name comes first.
            of = name if name in creatures else creature_id(name)
            if of in creatures and name not in players:
                names[part] = creatures[of]["name"]
                if audience is None:
                    self.edit_with(show_creature, of)
        rolled, reaches_players = replace(rolled, **names), audience is None or bool(audience)
        return rolled, without_numbers(rolled, is_creatures="actor" in names) if names and reaches_players else rolled


def is_among(place: Sequence[str], places: Iterable[Sequence[str]]) -> bool:
    """Whether it is one of them, lies in one, or holds one."""
    return any(all(one == other for one, other in zip(place, each, strict=False)) for each in places)


def for_keepers(notice: str, **details: object) -> Line:
    return Line(LineKind.NOTICE, notice, audience=KEEPERS, details=details)


def place_of(write: Write) -> Path:
    """A patch names a new member of an object by the object and a key."""
    is_member = write.op == "insert" and isinstance(write.key, str) and write.key != "-"
    return (*write.path, str(write.key)) if is_member else write.path


def warn_of_write(trace: Trace, write: Write, why: Refusal) -> str:
    """Gives the warning as the model reads it."""
    message = gettext_lazy("The %(op)s at “%(path)s” was skipped. %(why)s")
    warning = Refusal(message, op=write.op, path=format_path(place_of(write)), why=why)
    trace.warn(str(warning), code="write_skipped", script=write.script, event=write.event)
    return warning.for_model()


def summarised(value: Any) -> Any:
    """A container by its size, or each insert into a long list would store the list twice."""
    if isinstance(value, list | dict) and value:
        return f"[{len(value)} items]" if isinstance(value, list) else f"{{{len(value)} keys}}"
    return value

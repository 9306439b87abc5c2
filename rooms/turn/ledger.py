"""What a turn has done so far. None of it counts until the commit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from hooks.errors import Refusal
from hooks.events import ClockAdvanced, Roll, WriteNotice
from hooks.paths import format_path
from hooks.session import Effects
from hooks.trace import Trace
from hooks.ui import Emission
from hooks.writes import Write
from rooms import frames
from rooms.frames import Frame
from rooms.game.dice import Rolled, Throw, throw_dice
from rooms.keeper.prompt import Layout
from rooms.llm.narrator import Usage
from rooms.turn.snapshot import Snapshot
from rooms.variables.world import Edit, World


@dataclass
class Ledger:
    snapshot: Snapshot
    trace: Trace
    # Shows the table a provisional frame.
    show: Callable[[Frame], None] = lambda frame: None
    throw_dice: Callable[[str], Throw] = throw_dice

    # The snapshot's world with the edits applied. The commit applies them again, to the rows as they are by then.
    world: World = field(init=False)
    edits: list[Edit] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    rolls: list[Roll] = field(default_factory=list)
    advances: list[ClockAdvanced] = field(default_factory=list)

    layout: Layout | None = None
    dice: list[Frame] = field(default_factory=list)
    narrations: list[str] = field(default_factory=list)
    ui: list[Emission] = field(default_factory=list)
    reply: str = ""
    usage: Usage = field(default_factory=Usage)
    # The scripts that hit a limit.
    offenders: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.world = self.snapshot.world.copy()

    @property
    def writes(self) -> list[WriteNotice]:
        return [WriteNotice(path=place_of(edit), op=edit.op) for edit in self.edits if isinstance(edit, Write)]

    def edit(self, edit: Edit) -> None:
        self.world.apply(edit)
        self.edits.append(edit)

    def write(self, write: Write) -> None:
        write = self.world.aimed(write)
        before = self.world.read(write.path)
        self.edit(write)
        self.trace.add(
            "write",
            script=write.script,
            event=write.event,
            op=write.op,
            path=place_of(write),
            requested=format_path(write.to) if write.op == "move" else write.value,
            before=brief(before),
            after=brief(self.world.read(write.path)),
            reason=write.reason,
        )

    def write_each(self, writes: Iterable[Write]) -> None:
        for write in writes:
            try:
                self.write(write)
            except Refusal as refusal:
                warn_of_write(self.trace, write, refusal)

    def keep(self, effects: Effects) -> None:
        self.write_each(effects.writes)
        self.narrations += effects.narrations
        self.ui += effects.ui

    def record_roll(self, tool: str, rolled: Rolled) -> None:
        throw, outcome = rolled.throw, rolled.outcome and rolled.outcome.value
        facts = {"total": throw.total, "expression": throw.expression, "actor": rolled.actor, "outcome": outcome}
        self.rolls.append(Roll.model_validate({"tool": tool, "result": rolled.sentence} | facts))
        self.dice.append(frames.dice(f"dice-{self.snapshot.number}-{len(self.dice) + 1}", rolled))
        self.show(self.dice[-1] | {"turn": self.snapshot.number})


def place_of(write: Write) -> str:
    """A patch names a new member of an object by the object and a key."""
    is_member = write.op == "insert" and isinstance(write.key, str) and write.key != "-"
    return format_path((*write.path, str(write.key)) if is_member else write.path)


def warn_of_write(trace: Trace, write: Write, refusal: Refusal) -> None:
    message = f"The {write.op} at “{place_of(write)}” was skipped. {refusal}"
    trace.warn(message, script=write.script, event=write.event)


def brief(value: Any) -> Any:
    """A container by its size, or each insert into a long list would store the list twice."""
    if isinstance(value, list | dict) and value:
        return f"[{len(value)} items]" if isinstance(value, list) else f"{{{len(value)} keys}}"
    return value

"""Plays a turn again from its trace: with the same ruling and dice, and with new words or the same ones."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from hooks.api.effects import Throw
from hooks.api.trace import ModelStep, Step, ThrowStep, ToolStep
from rooms.game.dice.throws import read_dice, throw_dice
from rooms.keeper.conversation import room_narrator
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import NARRATION, RECORD, RULING, TurnStep
from rooms.keeper.rehearsal import as_answer
from rooms.llm.narrator import Narrator, NarratorReply, Prompt, ToolCall, ToolResult


@dataclass
class Round:
    """One answer of the model's, with the steps since the one before."""

    earlier_steps: list[Step]
    step: str
    text: str
    calls: list[ToolCall] = field(default_factory=list)


def rounds_in(steps: Sequence[Step]) -> list[Round]:
    rounds: list[Round] = []
    earlier: list[Step] = []
    for number, step in enumerate(steps):
        earlier.append(step)
        if isinstance(step, ModelStep):
            rounds.append(Round(earlier, step.event or NARRATION, step.text))
            earlier = []
        elif isinstance(step, ToolStep) and rounds:
            rounds[-1].calls.append(ToolCall(str(number), step.tool, step.arguments))
    return rounds


def same_dice(steps: Sequence[Step]) -> Callable[[str], Throw]:
    """Gives a thrower that repeats each expression's earlier results, and then throws anew."""
    throws = defaultdict[str, deque[Throw]](deque)
    for step in steps:
        if isinstance(step, ThrowStep) and step.throw:
            throw = Throw.from_trace(step.throw)
            throws[throw.expression].append(throw)

    def throw_again(typed: str) -> Throw:
        thrown = throws[read_dice(typed)[0]]
        return thrown.popleft() if thrown else throw_dice(typed)

    return throw_again


class Repeater(deque[Round]):
    """Gives one step's earlier answers again."""

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply:
        if not self:
            # Only a narration may call tools. The other steps answer in JSON.
            return NarratorReply("" if may_call_tools or results else "{}")
        on_text((earlier := self.popleft()).text)
        return NarratorReply(earlier.text, earlier.calls)


@dataclass(frozen=True)
class Wording:
    steps: list[Step]
    seed: int
    now_ms: int
    # By character id, who was online. Where players roll their own dice, that decided who was asked.
    online: dict[str, bool]
    # Whether the narration and the record are asked for anew.
    is_new: bool
    # The reply as players and as the model read it, if a keeper has edited it.
    edited: tuple[str, str] | None = None

    def prepare(self, pending: PendingTurn) -> None:
        snapshot, answers = pending.snapshot, self.answers()

        def narrator_for(pending: PendingTurn, prompt: Prompt, step: TurnStep) -> Narrator:
            return room_narrator(pending, prompt, step) if self.is_new and step.name != RULING else answers[step.name]

        # A turn that follows asks may have a record and no ruling.
        referee = "on" if answers[RULING] or answers[RECORD] else snapshot.referee if self.is_new else "off"
        table = [one._replace(is_online=self.online.get(one.id, one.is_online)) for one in snapshot.participants]
        pending.snapshot = replace(snapshot, seed=self.seed, now_ms=self.now_ms, referee=referee, participants=table)
        pending.throw_dice, pending.narrator_for = same_dice(self.steps), narrator_for

    def answers(self) -> defaultdict[str, Repeater]:
        answers = defaultdict[str, Repeater](Repeater)
        for each in rounds_in(self.steps):
            answers[each.step].append(each)
        told = list(answers[NARRATION])
        if self.is_new and any(isinstance(step, ThrowStep) for each in told[1:] for step in each.earlier_steps):
            # The narrator rolled for itself. Its calls become the ruling, so that the new words keep their dice.
            made = (step for step in self.steps if isinstance(step, ToolStep) and step.event != RECORD)
            calls = [ToolCall("", call.tool, call.arguments) for call in made if call.outcome == "ok"]
            answers[RULING] = Repeater([Round([], RULING, as_answer(calls))])
        return answers

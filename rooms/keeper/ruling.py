"""The ruling: what is rolled, spent or revealed, decided before the narrator speaks."""

import re
from contextlib import suppress

from django.utils.translation import gettext as _

from cards.replies.calls import WrittenCall
from hooks.api.trace import DirectionStep
from hooks.base.errors import Refusal
from hooks.base.text import fold
from rooms.keeper import steps
from rooms.keeper.context import TurnContext
from rooms.keeper.conversation import StepAnswer, arguments_of, ask_for_answer, run_call, shortened
from rooms.keeper.prompt.layout import RULING, PromptParts, TurnStep
from rooms.keeper.tools.built_in import reveal
from rooms.keeper.tools.registry import find_built_in, tool_specs
from rooms.llm.narrator import ToolCall, ToolResult

MAX_REQUESTS = 3
MAX_DIRECTION_LENGTH = 400


class Ruling:
    def __init__(self, context: TurnContext) -> None:
        self.context, self.pending, self.snapshot = context, context.pending, context.snapshot
        self.tools = tool_specs(self.snapshot, RULING)
        self.step = steps.ruling(self.snapshot, self.tools)
        self.results: list[ToolResult] = []
        self.direction, self.has_quoted = "", False
        # The calls that have rolled dice, or asked a player to.
        self.rolls: list[ToolCall] = []
        # The refusals from before the latest creature came. Their calls may work by now.
        self.outdated: list[ToolResult] = []

    async def make(self, parts: PromptParts, *, follows_dice: bool) -> TurnStep:
        """Gives the step that narrates it. `follows_dice` says that nobody has acted, and awaited dice have fallen."""
        has_ruled = has_misread = False
        first = steps.with_sealed_lore(self.step, parts.sealed_lore)
        step = steps.with_results(first, ()) if follows_dice else first
        for _request in range(MAX_REQUESTS):
            if answer := await ask_for_answer(self.context, step, parts):
                has_ruled, earlier = True, len(self.results)
                if not await self.carry_out(answer):
                    break
                is_refused = any(result.failed for result in self.results[earlier:])
                step = steps.with_results(first, self.results, is_refused=is_refused)
            elif has_misread:
                break
            else:
                # A grammar makes a small model's choices worse, so it is kept for the second try.
                has_misread, step = True, steps.asked_again(step, steps.ruling_schema(self.tools))
        if not answer:
            message = _("The ruling could not be read, so the turn went on without it.")
            self.pending.trace.warn(message, code="ruling_unreadable", event=RULING)
        if self.has_quoted:
            message = _("The ruling quoted a sealed section, so that part of it was dropped.")
            self.pending.trace.warn(message, code="sealed_quoted", event=RULING)
        if has_ruled:
            self.pending.trace.add(DirectionStep(self.direction, event=RULING))
        return steps.narration(self.pending, is_ruled=has_ruled, direction=self.direction)

    async def carry_out(self, answer: StepAnswer) -> bool:
        """Says whether something may hang on a result: a call rolled dice, or else had no effect but its answer."""
        earlier, is_open = list(self.results), False
        for call in (asked.call for asked in answer.calls if asked.tool):
            tool = find_built_in(self.snapshot, call.name)
            is_lookup = bool(tool and tool.is_lookup)
            made = (result.call for result in earlier if result not in self.outdated)
            if any(self.repeats(call, old, rules_anew=bool(answer.actions)) for old in made):
                self.context.trace_call(call, "dropped", _("It repeats an earlier call."))
            elif self.context.is_parroted(WrittenCall(f"{call.name} {call.arguments}", call.name, arguments_of(call))):
                self.context.trace_call(call, "dropped", _("A player wrote it."))
            elif not is_lookup and tool is not reveal and self.gives_away(written(call)):
                self.context.trace_call(call, "dropped", _("It quotes a sealed section."))
            else:
                is_open |= await self.run(call, is_lookup=is_lookup, is_reveal=tool is reveal)
        if (direction := answer.direction.strip()[:MAX_DIRECTION_LENGTH]) and not self.gives_away(direction):
            self.direction = direction
        return is_open

    async def run(self, call: ToolCall, *, is_lookup: bool, is_reveal: bool) -> bool:
        pending = self.pending
        dice, effects, before = len(pending.dice), pending.effect_count, pending.world.copy()
        self.results.append(result := shortened(await run_call(call, self.context)))
        if not (is_lookup or (is_reveal and result.failed)):
            pending.ruled.append(result)
        has_rolled = len(pending.dice) > dice
        if has_rolled or pending.world.asks is not before.asks:
            self.rolls.append(call)
        if pending.world.creatures.keys() - before.creatures.keys():
            self.outdated = [each for each in self.results if each.failed]
        return has_rolled or result.failed or pending.effect_count == effects

    def repeats(self, call: ToolCall, earlier: ToolCall, *, rules_anew: bool) -> bool:
        """A roll is the same at any difficulty. In an answer that rules on the actions anew, so is any skill."""
        new, old = self.compared(call), self.compared(earlier)
        names = new.keys() | old.keys()
        if earlier in self.rolls:
            schema = next((tool.parameters for tool in self.tools if tool.name == call.name), {})
            is_by_actor = rules_anew and "actor" in schema.get("properties", ())
            names = {"actor"} if is_by_actor else {"actor", *schema.get("required", ())}
        return call.name == earlier.name and all(new.get(name) == old.get(name) for name in names)

    def compared(self, call: ToolCall) -> dict[str, str]:
        """Its arguments, folded, with the actor's whole name."""
        arguments = arguments_of(call)
        actor = str(arguments.get("actor") or self.snapshot.actor.name)
        with suppress(Refusal):
            actor = self.context.find(actor).name
        return {name: fold(str(value)) for name, value in (arguments | {"actor": actor}).items()}

    def gives_away(self, text: str) -> bool:
        known = (line.whole_text for lines in self.snapshot.spoken_lines() for line in lines)
        is_quoted = self.context.sealed_lore.is_quoted_in(text, known)
        self.has_quoted |= is_quoted
        return is_quoted


def written(call: ToolCall) -> str:
    """Its name, keys and values, without the escapes of JSON. A value may itself be JSON, and so be escaped twice."""
    text = re.sub(r"\\++u([\da-fA-F]{4})", lambda code: chr(int(code[1], 16)), call.arguments)
    return call.name + re.sub(r"\\++.", " ", text)

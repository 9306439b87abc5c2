"""Lays out a turn's prompt: stable parts first, so that providers can cache them, and all within the budget."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from cards.compose import Composed, Section
from cards.tokens import cut_to_tokens, estimate_tokens
from hooks.trace import Trace
from rooms.keeper import notes
from rooms.llm.narrator import Exchange, Prompt, ToolSpec
from rooms.turn.snapshot import PastTurn, Snapshot
from rooms.variables.world import World

DEFAULT_BUDGET = 128_000
# What a message's framing, or the gap between two parts, costs.
OVERHEAD = 4


@dataclass(frozen=True)
class Layout:
    """A prompt in its parts, which traces store once each."""

    system: list[str]
    opening: str
    history: Sequence[PastTurn]
    latest: list[str]
    # What is left for the turn's tool calls and their results.
    spare_tokens: int = 0
    # Whether older turns no longer fit, or soon will not.
    crowded: bool = False

    @property
    def prompt(self) -> Prompt:
        opening = [Exchange(notes.OPENING_CUE, self.opening)] if self.opening else []
        history = [*opening, *map(notes.exchange, self.history)]
        return Prompt("\n\n".join(self.system), history, "\n\n".join(self.latest))


def cost(*texts: str) -> int:
    return sum(estimate_tokens(text) + OVERHEAD for text in texts if text)


class PromptBuilder:
    """Parts draw on the budget in order of need. Each takes only a share of what is left, so none starves the rest."""

    def __init__(self, snapshot: Snapshot, injections: list[str], tools: Sequence[ToolSpec], trace: Trace) -> None:
        self.snapshot, self.trace = snapshot, trace
        endpoint = snapshot.endpoint
        has_tools = not endpoint or endpoint.tools
        budget = endpoint.context_tokens if endpoint else DEFAULT_BUDGET
        self.brief = notes.brief(snapshot.locale, has_tools=has_tools)
        tools_cost = cost(*(tool.name + tool.description + json.dumps(tool.parameters) for tool in tools))
        free = max(budget - cost(self.brief, *notes.wrapped([""])) - has_tools * tools_cost, budget // 8)
        self.reserve = has_tools * min(free // 6, 12_000)
        self.left = free - self.reserve
        self.step = max(self.left // 16, 1)

        self.said = self.fit("The player's input", notes.said(snapshot.actor.name, snapshot.text), 0.6)
        self.rolled = self.fit("The table's rolls", notes.rolled(snapshot.table_rolls), 0.1)
        self.injections = [self.fit("An injection", text, 0.4) for text in injections]
        self.facts = self.fit("The list of pinned facts", notes.facts(snapshot.facts), 0.3)
        self.summary = self.fit("The summary", notes.section("The story so far", snapshot.summary), 0.3)
        self.advice = [
            self.fit(f"The skill {skill}", notes.section(f"Skill: {skill}", text), 0.4)
            for skill, text in snapshot.advice
        ]
        self.party = self.fit("The party's description", notes.party(snapshot.party), 0.25)

    def fit(self, name: str, text: str, share: float) -> str:
        allowed = int(self.left * share)
        if cost(text) > allowed:
            self.trace.warn(f"{name} was cut to {allowed} tokens to fit the model's budget.", event="prompt")
            text = cut_to_tokens(text, allowed - OVERHEAD)
        self.left -= cost(text)
        return text

    def lore_budget(self, world: World) -> int:
        """What the cards may fill. It moves in steps, or cards that fill it would change the prompt every turn."""
        state = min(
            cost(notes.variables(world, self.snapshot.locale), json.dumps(world.tree.data, ensure_ascii=False)),
            self.left // 3,
        )
        return (self.left - state) * 3 // 4 // self.step * self.step if self.left > 4 * self.step else self.left // 2

    def finish(self, composed: Composed, world: World) -> Layout:
        snapshot = self.snapshot
        stable, changing = worded(composed.stable), worded(composed.changing)
        self.left = max(self.left - cost(*stable, *changing), 0)
        state = [
            self.fit("The list of variables", notes.variables(world, snapshot.locale), 0.4),
            self.fit("The card tree", notes.tree(world), 0.6),
        ]
        allowance = self.left
        history = self.fit_history()
        is_whole = len(history) == len(snapshot.history)
        opening = snapshot.opening if is_whole and not snapshot.summary and cost(snapshot.opening) < self.left else ""
        self.left -= cost(opening, opening and notes.OPENING_CUE)
        changing_parts = [*changing, self.facts, *state, self.rolled, *self.injections]
        return Layout(
            system=list(filter(None, [self.brief, *self.advice, *stable, self.party, self.summary])),
            opening=opening,
            history=history,
            latest=[*notes.wrapped(list(filter(None, changing_parts))), self.said],
            spare_tokens=self.reserve + self.left,
            crowded=not is_whole or self.left < allowance // 8,
        )

    def fit_history(self) -> Sequence[PastTurn]:
        history = self.snapshot.history
        for count, turn in enumerate(reversed(history)):
            exchange = notes.exchange(turn)
            price = cost(exchange.said, exchange.reply)
            if price > self.left:
                return history[len(history) - count :]
            self.left -= price
        return history


def worded(sections: Sequence[Section]) -> list[str]:
    return [notes.section(section.title, section.text, secret=section.secret) for section in sections]

"""Lays out a turn's prompt: stable parts first, so that providers can cache them, and all within the budget."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import Final

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from pydantic_core import to_json

from cards.prompt.compose import Composed
from cards.values.literals import yaml_for_prompt
from hooks.api.events import StepName
from hooks.api.trace import Trace
from hooks.base.text import BYTES_PER_TOKEN, cut_to_tokens, estimate_tokens
from rooms.game.lines import as_data, spoken
from rooms.game.world import World
from rooms.keeper.prompt import wording
from rooms.keeper.prompt.wording import bullets, paragraphs, section
from rooms.keeper.snapshot import Snapshot
from rooms.llm.narrator import Exchange, JsonRequest, NarratorFailure, Prompt, ToolSpec

DEFAULT_BUDGET = 128_000
# What a message's framing, or the gap between two parts, costs.
OVERHEAD = 4
RULING: Final = "ruling"
NARRATION: Final = "narration"
RECORD: Final = "record"

# The parts of a prompt by name, in their order. The system prompt follows the brief. The notes follow the history:
# how things stand, what has just happened, and what the AI Keeper is told to do.
SYSTEM_PARTS = ("advice", "stable_lore", "party", "own_lore", "summary", "limits")
STATE_PARTS = ("changing_lore", "facts", "journal", "sheets", "inventories", "creatures", "variables", "tree")
EVENT_PARTS = ("skipped", "commands", "asks", "rolled", "shown")
ORDER_PARTS = ("injections", "alarms", "absence", "secrecy", "directions", "x_card")


@dataclass(frozen=True)
class TurnStep:
    """One job that a turn gives a model, and what the model reads for it."""

    name: StepName
    # The start of the system prompt, and what takes its place for a model that has no tools.
    brief: str
    brief_without_tools: str
    tools: Sequence[ToolSpec] = ()
    # The names of parts that it does not read. "history" is one too.
    leaves_out: Collection[str] = ()
    # The headings of the handouts that it must not read out, and so does not read.
    withheld: Sequence[str] = ()
    # What no other step reads: earlier messages, the end of the system prompt, and notes.
    examples: Sequence[Exchange] = ()
    own_lore: Sequence[str] = ()
    own_notes: Sequence[str] = ()
    # These follow the inputs.
    subject: str = ""
    instruction: str = ""
    as_json: JsonRequest | None = None


@dataclass(frozen=True)
class Layout:
    prompt: Prompt
    # The prompt's two long texts in their parts, which traces store once each.
    system: list[str]
    latest: list[str]
    # What is left for the turn's tool calls and their results.
    spare_tokens: int
    # How many of the snapshot's turns it holds, and whether older ones no longer fit, or soon will not.
    turn_count: int
    crowded: bool


def cost(*texts: str) -> int:
    return sum(estimate_tokens(text) + OVERHEAD for text in texts if text)


class Budget:
    """The tokens that one step's prompt has left."""

    def __init__(self, snapshot: Snapshot, step: TurnStep, trace: Trace) -> None:
        self.trace, endpoint = trace, snapshot.endpoint_for(step.name)
        total = int(endpoint.context_tokens / snapshot.token_factor) if endpoint else DEFAULT_BUDGET
        self.tools = step.tools if not endpoint or endpoint.tools else ()
        self.examples = list(step.examples)
        # The story needs an eighth at least. The examples give way to it, and then the tools.
        while True:
            self.brief = step.brief if self.tools else step.brief_without_tools
            fixed = cost(self.brief, step.instruction, *wording.wrapped([""]))
            fixed += sum(tool.tokens + OVERHEAD for tool in self.tools)
            fixed += sum(cost(example.said, example.reply) for example in self.examples)
            if (free := total - fixed) >= total // 8:
                break
            if self.examples:
                self.examples.pop()
            elif self.tools:
                self.tools = ()
            else:
                message = _(
                    "The instructions alone take %(needed)d of the prompt's %(total)d tokens. "
                    "Raise the prompt budget, and the context of the model's server."
                )
                raise NarratorFailure(message % {"needed": fixed, "total": total})
        self.fits_tools = bool(self.tools or not step.tools or (endpoint and not endpoint.tools))
        # Kept back for the step's tool calls and their results.
        self.reserve = min(free // 6, 12_000) if self.tools else 0
        self.left = free - self.reserve

    def share(self, share: float) -> int:
        return int(self.left * share)

    def fit(self, name: StrOrPromise, text: str, share: float) -> list[str]:
        """Gives the text as a part, cut to that share of what is left."""
        return [self.cut(name, text, self.share(share))]

    def fit_each(self, name: StrOrPromise, texts: Sequence[str], share: float) -> list[str]:
        """The texts divide the share. The shortest goes first, and leaves the rest what it does not use."""
        fitted, kept_back = list(texts), self.left - self.share(share)
        for done, index in enumerate(sorted(range(len(texts)), key=lambda index: cost(texts[index]))):
            fitted[index] = self.cut(name, texts[index], (self.left - kept_back) // (len(texts) - done))
        return fitted

    def cut(self, name: StrOrPromise, text: str, allowed: int) -> str:
        if cost(text) > allowed:
            message = _("%(name)s was cut to %(tokens)d tokens to fit the model's budget.")
            self.trace.warn(message % {"name": name, "tokens": allowed}, code="prompt_cut", event="prompt")
            text = cut_to_tokens(text, allowed - OVERHEAD)
        self.left -= cost(text)
        return text

    def takes(self, exchange: Exchange) -> bool:
        """Pays for the exchange if it fits whole."""
        if (price := cost(exchange.said, exchange.reply)) > self.left:
            return False
        self.left -= price
        return True


class PromptParts:
    """What a turn's steps can read. It is worded once, to fit the step with the least room, and laid out for each.

    Parts draw on the budget in order of need. Each takes only a share of what is left, so none starves the rest.
    """

    def __init__(self, snapshot: Snapshot, injections: list[str], steps: Sequence[TurnStep], trace: Trace) -> None:
        self.snapshot = snapshot
        self.budget = min((Budget(snapshot, step, trace) for step in steps), key=lambda budget: budget.left)
        self.lore_increment = max(self.budget.left // 16, 1)
        self.prints_tree = False
        self.worded_sheets: tuple[object, str] = (None, "")
        # Only the ruling's step takes this up.
        self.sealed_lore = Composed()
        self.exchanges, commands = wording.exchanges(snapshot.history)
        self.opening = wording.opening(snapshot)
        inputs = [spoken(actor.name, text, snapshot.audience) for actor, text in snapshot.inputs]
        advice = {skill: section(f"Skill: {skill}", text) for skill, text in snapshot.advice.items()}
        fit = self.budget.fit
        self.parts = {
            "inputs": self.budget.fit_each(_("The player's input"), [snapshot.cue] if snapshot.cue else inputs, 0.6),
            "limits": fit(_("The list of limits"), wording.limits(snapshot.world), 0.8),
            "x_card": fit(_("The note on the X-card"), wording.x_card(snapshot), 1),
            "absence": fit(_("The list of absent players"), wording.absence(snapshot), 0.2),
            "secrecy": fit(_("The note on secrecy"), wording.secrecy(snapshot.audience), 1),
            "directions": fit(_("The human keeper's note"), wording.directions(snapshot.waiting), 0.6),
            "asks": fit(_("The players' rolls"), wording.asks(snapshot), 0.4),
            "rolled": fit(_("The table's rolls"), wording.rolled(snapshot.waiting), 0.1),
            "shown": fit(_("The list of handouts shown"), wording.shown(snapshot.waiting), 0.1),
            "commands": fit(_("The latest commands"), commands, 0.25),
            "skipped": fit(_("The list of skipped updates"), wording.skipped(snapshot.world), 0.1),
            "injections": [cut for text in injections for cut in fit(_("An injection"), as_data(text), 0.4)],
            "facts": fit(_("The list of pinned facts"), bullets("Pinned facts", snapshot.world.fact_texts), 0.3),
            "summary": fit(_("The summary"), section("The story so far", snapshot.summary), 0.3),
            "advice": [cut for skill, text in advice.items() for cut in fit(_("The skill %s") % skill, text, 0.4)],
            "party": fit(_("The party's description"), wording.party(snapshot), 0.25),
        }

    def lore_budget(self, world: World) -> int:
        """What the cards may fill. It moves in steps, or cards that fill it would change the prompt every turn."""
        left = self.budget.left
        if left <= 4 * self.lore_increment:
            return left // 2
        values = wording.variables(world, self.snapshot.locale), self.sheets(world)
        # JSON with a line for each leaf stands in for the prompt's YAML, which is slower to write.
        taken = min(cost(*values, to_json(world.tree.data, indent=0).decode()), left // 3)
        share = (left - taken) * 3 // 4
        return share - share % self.lore_increment

    def sheets(self, world: World) -> str:
        """They are slow to word, and most steps leave them as they are."""
        if (sources := (world.sheets, world.declarations)) != self.worded_sheets[0]:
            self.worded_sheets = sources, wording.sheets(world, self.snapshot.party)
        return self.worded_sheets[1]

    def add_lore(self, composed: Composed) -> None:
        self.parts["stable_lore"] = wording.card_sections(composed.stable)
        self.parts["changing_lore"] = wording.card_sections(composed.changing)
        self.prints_tree = composed.prints_tree

    def add_alarm(self, note: str) -> None:
        note = section("A deadline has come. Make it happen in this turn, and do not quote this note", note)
        self.parts.setdefault("alarms", []).extend(self.budget.fit(_("A deadline's note"), note, 0.2))

    def lay_out(self, step: TurnStep, world: World) -> Layout:
        """With the world as it now stands. It changes nothing, and may only warn of cuts."""
        budget = Budget(self.snapshot, step, self.budget.trace)
        if not budget.fits_tools:
            message = _("The tools do not fit the prompt budget, so the AI Keeper narrated without them.")
            budget.trace.warn(str(message), code="prompt_cut", event="prompt")
        parts = {name: texts for name, texts in self.parts.items() if name not in step.leaves_out}
        for name in parts.keys() & {"stable_lore", "changing_lore"}:
            parts[name] = wording.without_handouts(parts[name], step.withheld)
        parts["own_lore"] = list(step.own_lore)
        budget.left = max(budget.left - cost(*chain(*parts.values())), 0)
        parts["subject"] = budget.fit(_("The narration"), step.subject, 0.7)
        parts["own_notes"] = budget.fit_each(_("A note"), step.own_notes, 0.6)
        parts |= self.state_parts(step, world, budget)
        allowance = budget.left
        exchanges, opening = ([], None) if "history" in step.leaves_out else (self.exchanges, self.opening)
        kept = list(takewhile(lambda numbered: budget.takes(numbered[1]), reversed(exchanges)))[::-1]
        is_whole = len(kept) == len(exchanges)
        start = [opening] if is_whole and opening and budget.takes(opening) else []

        def texts(*names: str) -> list[str]:
            return [text for name in names for text in parts.get(name, ()) if text]

        system = [budget.brief, *texts(*SYSTEM_PARTS)]
        history = [*budget.examples, *start, *(exchange for _number, exchange in kept)]
        latest = wording.wrapped(texts(*STATE_PARTS, *EVENT_PARTS, *ORDER_PARTS, "own_notes"))
        latest += filter(None, ["\n".join(texts("inputs")), *texts("subject"), step.instruction])
        without_tools = paragraphs(step.brief_without_tools, *system[1:])
        prompt = Prompt(paragraphs(*system), history, paragraphs(*latest), without_tools, budget.fits_tools)
        turn_count = sum(turn.number >= kept[0][0] for turn in self.snapshot.history) if kept else 0
        is_crowded = not is_whole or budget.left < allowance // 8
        return Layout(prompt, system, latest, budget.reserve + budget.left, turn_count, is_crowded)

    def state_parts(self, step: TurnStep, world: World, budget: Budget) -> dict[str, list[str]]:
        """These are worded anew for each step, since an earlier one may have changed the world."""
        snapshot = self.snapshot
        variables = wording.variables(world, snapshot.locale, only_writable=step.name == RECORD)
        parts = {
            "variables": budget.fit(_("The list of variables"), variables, 0.4),
            "sheets": budget.fit(_("The character sheets"), self.sheets(world), 0.4),
            "inventories": budget.fit(_("The inventories"), wording.inventories(world, snapshot.party), 0.2),
            "creatures": budget.fit(_("The list of creatures"), wording.creatures(world), 0.4),
        }
        if not self.prints_tree or "changing_lore" in step.leaves_out:
            # Of a large tree, only as much is written out as can be kept.
            tree = yaml_for_prompt(world.tree.data, budget.share(0.6) * BYTES_PER_TOKEN)
            parts["tree"] = budget.fit(_("The card tree"), section("Card state (stat_data)", tree), 0.6)
        entries = wording.journal(snapshot, world, step.subject if step.name == RECORD else "")
        return parts | {"journal": budget.fit_each(_("The journal"), entries, 0.25)}

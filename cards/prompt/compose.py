"""What a room's cards add to one turn's prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from cards.lore.entry import Lore
from cards.macros.scene import Scene
from cards.macros.syntax import STATE
from cards.prompt import layout
from cards.prompt.activation import OVER_BUDGET, RESERVED_SHARE, Activation, Verdict, steady_lore
from cards.prompt.expander import TextExpander
from cards.prompt.layout import PlacedText, PromptSection, in_prompt_order, section_tokens
from cards.prompt.lookup import CHANGING_SHARE, STABLE_SHARE, title_lists
from cards.prompt.prepared import PreparedCard, place_fields
from hooks.api.trace import LoreStep, Trace
from hooks.base.json_data import Write
from hooks.session import HookSession

# An entry that `activewi` activated may activate others.
MAX_ACTIVEWI_ROUNDS = 5
MAX_LORE_STEPS = 500
# What a module may fill when other cards need room for their titles and their keyed entries.
SHARE_BESIDE_OTHERS = 1 - STABLE_SHARE - CHANGING_SHARE - RESERVED_SHARE
# The macros that can print the tree.
PRINTERS = {*STATE, "outlet"}


@dataclass(frozen=True, slots=True)
class Composed:
    # The same from turn to turn, so that providers can cache the start of the prompt.
    stable: list[PromptSection] = field(default_factory=list)
    changing: list[PromptSection] = field(default_factory=list)
    # The sections show the whole card tree, so the prompt need not show it again.
    prints_tree: bool = False
    writes: list[Write] = field(default_factory=list)
    # These three belong in the next turn's scene.
    timers: dict[str, Any] = field(default_factory=dict)
    chat_variables: dict[str, Any] = field(default_factory=dict)
    lore_memory: dict[str, list[int]] = field(default_factory=dict)


async def compose(
    cards: Sequence[PreparedCard], scene: Scene, session: HookSession, trace: Trace, *, dry_run: bool = False
) -> Composed:
    if not cards:
        return Composed(chat_variables=scene.chat_variables)
    steady = dict.fromkeys(steady_lore(cards, int(scene.budget_tokens * (SHARE_BESIDE_OTHERS if cards[1:] else 1))))
    expander = TextExpander(cards, scene, session, trace, dry_run=dry_run)
    await expander.preload()

    stable_titles, changing_titles = title_lists(cards, scene, expander, steady) if scene.can_read_lore else ([], [])
    titles = stable_titles + changing_titles
    budget = scene.budget_tokens - sum(section_tokens(section.title, section.text) for section in titles)
    fields = place_fields(cards)
    lore_budget = budget - sum(section_tokens(placed.title, expander.preview(placed.card_text)) for placed in fields)
    activation = Activation(cards, scene, expander, trace, budget=lore_budget)
    await activation.run(steady)

    texts = await _write_all(fields, activation, expander)
    kept = _within_budget(texts, budget, activation, trace)
    _record(activation.verdicts, trace)

    stable, lore_memory = layout.stable_texts(kept, scene)
    sections = {
        placed: PromptSection(placed.title, kept[placed], secret=bool(placed.lore and placed.lore.entry.secret))
        for placed in in_prompt_order(kept)
    }
    printers = [placed for placed in sections if placed.card_text.is_template or placed.varies_with & PRINTERS]
    return Composed(
        stable=[section for placed, section in sections.items() if placed in stable] + stable_titles,
        changing=changing_titles + [section for placed, section in sections.items() if placed not in stable],
        prints_tree=bool(printers) and layout.is_printed(scene.tree, "\n".join(kept[placed] for placed in printers)),
        writes=expander.writes,
        timers=activation.next_timers(),
        chat_variables=expander.macros.variables.stored,
        lore_memory=lore_memory,
    )


async def _write_all(fields: list[PlacedText], activation: Activation, expander: TextExpander) -> dict[PlacedText, str]:
    """The texts that are not empty, in the order in which they were chosen."""
    texts: dict[PlacedText, str] = {}
    lore = list(activation.admitted)
    for _round in range(MAX_ACTIVEWI_ROUNDS):
        await expander.fill_outlets([item for item in lore if item.is_outlet])
        lore = [item for item in lore if not item.is_outlet]
        placed_texts = fields + [
            layout.place_lore(item, expander.title_of(item), activation.ranks[item.owner], item in activation.steady)
            for item in lore
        ]
        written = await expander.write([placed.card_text for placed in in_prompt_order(placed_texts)])
        for placed in placed_texts:
            if (text := written[placed.card_text]) is not None:
                texts[placed] = text
            elif placed.lore:
                activation.cut(placed.lore, "template_failed", _("its template did not run"))
        asked_for, expander.activated = expander.activated, []
        fields, lore = [], [item for item, force in asked_for if await activation.activate(item, force=force)]
        if not lore:
            break
    for item in lore:
        reason = _("templates had already activated entries %d levels deep") % MAX_ACTIVEWI_ROUNDS
        activation.cut(item, "recursion", reason)
    finished = {placed: (await expander.with_injections(text)).strip() for placed, text in texts.items()}
    return {placed: text for placed, text in finished.items() if text}


def _within_budget(
    texts: dict[PlacedText, str], budget: int, activation: Activation, trace: Trace
) -> dict[PlacedText, str]:
    # The model's context is a hard limit, so an entry that ignores the budget is only served first.
    by_priority = sorted(texts, key=lambda placed: bool(placed.lore and not placed.lore.entry.ignore_budget))
    kept = layout.fit({placed: texts[placed] for placed in by_priority}, budget)
    for placed, text in texts.items():
        if placed.lore is None and kept.get(placed) != text:
            message = _("It does not fit the prompt's budget and was cut.")
            trace.warn(message, code="field_cut", script=placed.card_text.name, event="lore")
        elif placed.lore and placed not in kept:
            activation.verdicts[placed.lore] = OVER_BUDGET
    if dropped := [item for item, verdict in activation.verdicts.items() if verdict.code == "budget"]:
        message = _("The lore budget of %(tokens)d tokens is used up. Entries left out, from this one on: %(count)d.")
        message %= {"tokens": budget, "count": len(dropped)}
        trace.warn(message, code="lore_budget", script=dropped[0].text.name, event="lore")
    return kept


def _record(verdicts: Mapping[Lore, Verdict], trace: Trace) -> None:
    """An entry that nothing triggered leaves no step."""
    items = list(verdicts)
    for item in items[:MAX_LORE_STEPS]:
        verdict, book = verdicts[item], item.owner.book
        trace.add(LoreStep(item.title, item.entry.uid, verdict.fired, str(verdict.reason), verdict.code, script=book))
    if rest := items[MAX_LORE_STEPS:]:
        reason = _("of these, %d fired") % sum(verdicts[item].fired for item in rest)
        trace.add(LoreStep(_("%d more entries") % len(rest), uid="", fired=False, reason=reason, code="more"))

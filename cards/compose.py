"""What a room's cards add to one turn's prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cards.layout import Piece, Section, field_pieces, fit, in_prompt_order, is_outlet, lore_piece, sections_of
from cards.lore.activation import OVER_BUDGET, Activation
from cards.lore.decorators import Purpose
from cards.lore.entry import Lore
from cards.lore.rules import Verdict
from cards.prepared import PreparedCard
from cards.scene import Scene
from cards.tokens import estimate_tokens
from cards.writer import Writer
from hooks.session import HookSession
from hooks.trace import Trace
from hooks.writes import Write

__all__ = ["Composed", "Section", "compose"]

# An entry that `activewi` called up may call up others.
MAX_SUMMONING_ROUNDS = 5
MAX_LORE_STEPS = 500


@dataclass(frozen=True, slots=True)
class Composed:
    # The same in every turn, so that providers can cache the start of the prompt.
    stable: list[Section] = field(default_factory=list)
    changing: list[Section] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    timers: dict[str, Any] = field(default_factory=dict)
    chat_variables: dict[str, Any] = field(default_factory=dict)


async def compose(cards: Sequence[PreparedCard], scene: Scene, session: HookSession, trace: Trace) -> Composed:
    if not cards:
        return Composed(chat_variables=scene.chat_variables)
    writer = Writer(cards, scene, session, trace)
    await writer.preload([item.text for card in cards for item in card.book.meant_for(Purpose.PRELOAD)])

    fields = field_pieces(cards)
    lore_budget = scene.budget_tokens - sum(estimate_tokens(writer.preview(piece.passage)) for piece in fields)
    activation = Activation([card.book for card in cards], scene, writer, trace, budget=lore_budget)
    await activation.run()

    texts = await _write_all(fields, activation, writer)
    kept = _within_budget(texts, scene.budget_tokens, activation, trace)
    _record(activation.verdicts, trace)

    # Where one person plays, `{{user}}` never changes.
    steady_macros = frozenset({"user"} if scene.party == [scene.user] else ())
    stable = {piece: text for piece, text in kept.items() if piece.is_stable(steady_macros)}
    return Composed(
        stable=sections_of(stable),
        changing=sections_of({piece: text for piece, text in kept.items() if piece not in stable}),
        writes=writer.writes,
        timers=activation.timers.after(item for item in activation.admitted if activation.verdicts[item].fired),
        chat_variables=writer.macros.variables.stored,
    )


async def _write_all(fields: list[Piece], activation: Activation, writer: Writer) -> dict[Piece, str]:
    """The texts that have anything to say, in the order in which they were chosen."""
    texts: dict[Piece, str] = {}
    lore = list(activation.admitted)
    for _round in range(MAX_SUMMONING_ROUNDS):
        await _fill_outlets(sorted(filter(is_outlet, lore), key=activation.place_in_line), writer)
        pieces = fields + [lore_piece(item, activation.place_in_line(item)) for item in lore if not is_outlet(item)]
        written = await writer.write([piece.passage for piece in in_prompt_order(pieces)])
        for piece in pieces:
            if (text := written[piece.passage]) is None and piece.lore:
                activation.cut(piece.lore, "its template did not run")
            elif text and (text := text.strip()):
                texts[piece] = text
        summoned, writer.summoned = writer.summoned, []
        fields, lore = [], [item for item, force in summoned if await activation.summon(item, force=force)]
        if not lore:
            break
    for item in lore:
        activation.cut(item, f"templates had already activated entries {MAX_SUMMONING_ROUNDS} levels deep")
    return texts


async def _fill_outlets(lore: list[Lore], writer: Writer) -> None:
    lore.sort(key=lambda item: item.entry.order)
    written = await writer.write([item.text for item in lore])
    for item in lore:
        if text := written[item.text]:
            writer.macros.outlets.setdefault(item.entry.outlet, []).append(text)


def _within_budget(texts: dict[Piece, str], budget: int, activation: Activation, trace: Trace) -> dict[Piece, str]:
    # The model's context is a hard limit, so an entry that ignores the budget is only served first.
    by_claim = sorted(texts, key=lambda piece: bool(piece.lore and not piece.lore.entry.ignore_budget))
    kept = fit({piece: texts[piece] for piece in by_claim}, budget)
    for piece, text in texts.items():
        if piece.lore is None and kept.get(piece) != text:
            trace.warn("It does not fit the prompt's budget and was cut.", script=piece.passage.name, event="lore")
        elif piece.lore and piece not in kept:
            activation.verdicts[piece.lore] = OVER_BUDGET
    if dropped := [item for item, verdict in activation.verdicts.items() if verdict is OVER_BUDGET]:
        message = f"The lore budget of {budget} tokens is used up. Entries left out, from this one on: {len(dropped)}."
        trace.warn(message, script=dropped[0].text.name, event="lore")
    return kept


def _record(verdicts: Mapping[Lore, Verdict], trace: Trace) -> None:
    """An entry that nothing called for leaves no step."""
    items = list(verdicts)
    for item in items[:MAX_LORE_STEPS]:
        fired, reason = verdicts[item]
        trace.add("lore", script=item.voice.book, entry=item.title, uid=item.entry.uid, fired=fired, reason=reason)
    if rest := items[MAX_LORE_STEPS:]:
        reason = f"of these, {sum(verdicts[item].fired for item in rest)} fired"
        trace.add("lore", entry=f"{len(rest)} more entries", uid="", fired=False, reason=reason)

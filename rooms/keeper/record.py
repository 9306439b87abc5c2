"""The record: calls that bring the books into line with the narration. Each is tried, checked, and kept or not."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.base.text import fold
from rooms.game.asks import holds_in
from rooms.game.audience import KEEPERS, seats_of
from rooms.game.lines import Line, LineKind
from rooms.game.world import World
from rooms.keeper import evidence, steps
from rooms.keeper.context import TurnContext
from rooms.keeper.conversation import AskedCall, arguments_of, ask_for_answer, run_call
from rooms.keeper.pending import CLOCK, TREE, Change, PendingTurn, RecordedCall, for_keepers, is_among
from rooms.keeper.prompt import wording
from rooms.keeper.prompt.layout import RECORD, PromptParts
from rooms.keeper.quotes import Quote, find_quote
from rooms.keeper.tools.registry import tool_specs
from rooms.llm.narrator import NarratorFailure, PromptCut

# The table has read the reply, and waits. A model that is given longer than usual to answer gets a share of that.
SECONDS, SHARE_OF_TIMEOUT = 30, 1 / 4
MAX_QUOTE_SHOWN = 200
MAX_INVENTED = 5
MAX_BOOKED = 20


class Record:
    def __init__(self, context: TurnContext, told: str) -> None:
        self.context, self.pending, self.snapshot, self.told = context, context.pending, context.snapshot, told
        self.tools = tool_specs(self.snapshot, RECORD)
        by_asks = (place for hold in holds_in(self.snapshot.world).values() for place in hold.changed)
        self.closed = [*self.snapshot.world.closed, *self.pending.owned_places, *by_asks]
        # The tools of this turn's calls that wait behind an ask. What those will change is theirs to change.
        hold = holds_in(self.pending.world).get(str(self.snapshot.number))
        self.waiting = {call.tool for call in hold.calls} if hold else set()
        self.kept: list[tuple[Quote, RecordedCall]] = []
        rolled = [*self.pending.dice, *wording.rolls_since_narration(self.snapshot)]
        self.rolls = [line.whole_text for line in rolled]

    async def make(self, parts: PromptParts) -> None:
        step = steps.record(self.snapshot, self.tools, self.told, self.rolls, booked_in(self.pending))
        endpoint = self.snapshot.endpoint_for(RECORD)
        try:
            async with asyncio.timeout(max(SECONDS, endpoint.timeout * SHARE_OF_TIMEOUT if endpoint else 0)):
                answer = await ask_for_answer(self.context, step, parts)
                answer = answer or await ask_for_answer(self.context, steps.asked_again(step), parts)
        except PromptCut:
            raise
        except (NarratorFailure, TimeoutError) as failure:
            self.go_without("record_failed", str(failure) or _("It took too long."))
            return
        if not answer:
            self.go_without("record_unreadable", _("It could not be read."))
            return
        for asked in answer.calls:
            if fold(asked.tool) not in ("", "none") and fold(asked.kind) in ("", "event"):
                await self.book(asked)
        for words in list(dict.fromkeys(answer.invented))[:MAX_INVENTED]:
            self.warn_of_roll(words)

    def go_without(self, code: str, cause: str) -> None:
        message = _("The turn was kept without its record, so check the sheets and the clock. %(cause)s")
        self.pending.trace.warn(message % {"cause": cause}, code=code, event=RECORD)

    async def book(self, asked: AskedCall) -> None:
        if not any(tool.name == asked.tool for tool in self.tools):
            cause = _("The record cannot use this tool.")
        elif asked.tool in self.waiting:
            cause = _("A call of this tool is waiting for the players' dice.")
        elif not (quote := find_quote(asked.quote, self.told)):
            cause = _("The narration does not have these words.")
        else:
            await run_call(asked.call, self.context, self.on_trial(asked, quote), quote=asked.quote)
            return
        self.context.trace_call(asked.call, "dropped", cause, quote=asked.quote)

    @asynccontextmanager
    async def on_trial(self, asked: AskedCall, quote: Quote) -> AsyncIterator[None]:
        """Only running a script's tool shows what it changes. So it runs on a copy of the turn."""
        async with self.context.trial() as trial:
            yield
            if trial.dice:
                raise Refusal(_("The record never rolls."))
            changes = trial.changes_from(self.pending.world)
            self.check_places(changes, quote)
            arguments = {name: str(value) for name, value in arguments_of(asked.call).items()}
            if numbers := evidence.numbers_written(trial, self.pending.world):
                evidence.check_numbers(self.context, numbers, list(arguments.values()), quote)
            evidence.check_time(trial, arguments.get("at", ""), quote)
            if quote.is_speech and (numbers or any(change.place == CLOCK for change in changes)):
                raise Refusal(_("Someone in the story only says so."))
        lines = list(self.lines_for(changes))
        self.pending.recorded.append(recorded := RecordedCall(asked.quote, trial.edits, changes, lines))
        self.kept.append((quote, recorded))

    def check_places(self, changes: list[Change], quote: Quote) -> None:
        same_words = [change.place for other, call in self.kept if other.overlaps(quote) for change in call.changes]
        for change in changes:
            is_in_tree = change.place[0] == TREE and not self.pending.world.declared(change.path)
            if is_among(change.place, [*self.closed, *same_words]) or (is_in_tree and self.pending.has_update_block):
                raise Refusal(_("%(name)s has been changed already."), name=change.name)

    def lines_for(self, changes: list[Change]) -> Iterator[Line]:
        """For each sheet, what its player may see of the change. `finish_record` adds the quote."""
        world = self.pending.world
        for owner in self.context.everyone:
            if own := [change for change in changes if change.of == owner.id]:
                shown = [change for change in own if not change.is_hidden_in(world)]
                text = ", ".join(change.sentence(world, self.snapshot.locale) for change in shown or own)
                details = {"level": "info", "take_back": True, "changes": own, "owner": owner.name}
                audience = self.pending.audience_of([owner.id]) if shown else KEEPERS
                yield Line(LineKind.NOTICE, f"{owner.name}: {text}", audience=audience, details=details)

    def warn_of_roll(self, words: str) -> None:
        """A model also lists rolls that were made, and those tell of a true total."""
        totals = {float(total) for roll in self.rolls for total in re.findall(r"= (\d+)", roll)}
        quote = find_quote(words, self.told)
        told = {amount.value for amount in quote.amounts()} if quote else set()
        if quote and not told & totals and (told or not totals):
            message = _("The narration tells of a roll that nobody made: “%(quote).200s”") % {"quote": words}
            self.pending.trace.warn(message, code="roll_invented", event=RECORD)
            self.pending.after_reply.append(for_keepers(message, retry=True))


def booked_in(pending: PendingTurn) -> list[str]:
    snapshot, owned = pending.snapshot, pending.owned_places
    names = {one.id: f"{one.name}: " for one in snapshot.participants}
    names |= {of: f"{one['name']}: " for of, one in pending.world.creatures.items()}
    changes = [change for change in pending.changes_from(snapshot.world) if change.place in owned]
    changes = [change for change in changes if not change.is_internal_in(pending.world)][:MAX_BOOKED]
    return [names.get(change.of or "", "") + change.sentence(pending.world, snapshot.locale) for change in changes]


def without_quote(notice: str) -> str:
    return notice.partition(" · “")[0]


def finish_record(pending: PendingTurn) -> None:
    """Call it once the reply is final. What a hook or a card took out of it must not reach players by the record."""
    audience = pending.snapshot.audience
    for call in list(pending.recorded):
        is_told = bool(find_quote(call.quote, pending.reply))
        if not is_told and any(edit.has_words for edit in call.edits):
            pending.withdraw(call, _("The players' reply does not have these words."))
        for number, line in enumerate(call.lines):
            if is_told and (audience is None or set(line.audience or ()) <= set(audience)):
                call.lines[number] = line._replace(text=f"{line.text} · “{call.quote[:MAX_QUOTE_SHOWN]}”")
    if is_fight_awaited(pending):
        pending.edit_with(World.close_to_record, pending.owned_places)
    else:
        pending.edit_with(World.open_to_record, places_told(pending))
    pending.set_part("last_booked", booked_in(pending) if pending.snapshot.is_refereed else [])


def places_told(pending: PendingTurn) -> list[list[str]]:
    """The closed places whose changes this narration has had its chance to tell of.

    The table has yet to hear what a secret scene has told, so that counts only for the sheets of those who are in it.
    """
    snapshot, seats = pending.snapshot, seats_of(pending.snapshot.audience)
    present = {one.id for one in snapshot.participants if seats and one.seat_id in seats}
    # Of what was changed by hand during the turn, it has told only what the record has found too.
    places = [*snapshot.world.closed, *(change.place for call in pending.recorded for change in call.changes)]
    return [place for place in places if seats is None or place[0] in present]


def is_fight_awaited(pending: PendingTurn) -> bool:
    """Such a round is recorded once, after its dice have fallen."""
    hold = holds_in(pending.world).get(str(pending.snapshot.number))
    return bool(hold and hold.is_fight)

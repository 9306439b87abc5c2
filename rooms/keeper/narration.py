"""The narration: the narrator speaks or calls tools, round by round, while players read the draft."""

import asyncio
import re
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cards.lore.entry import Purpose
from cards.prompt.expander import filled_in
from cards.replies.calls import WrittenCall
from cards.replies.reader import Kind
from cards.replies.reply import Reply, ReplyStream, read_reply
from hooks.base.errors import Refusal
from hooks.base.paths import Write, format_path
from hooks.base.text import estimate_tokens
from rooms.game import frames
from rooms.game.audience import to_field
from rooms.keeper import conversation
from rooms.keeper.context import TurnContext
from rooms.keeper.conversation import MAX_CALLS_PER_ROUND, MIN_RESULT_TOKENS
from rooms.keeper.pending import warn_of_write
from rooms.keeper.prompt.layout import PromptParts, TurnStep
from rooms.keeper.prompt.wording import paragraphs
from rooms.llm.narrator import NarratorReply, ToolCall, ToolResult

MAX_TOOL_ROUNDS = 12
TOO_MANY_CALLS = f"Error: at most {MAX_CALLS_PER_ROUND} tools can be called at once."
PARAGRAPH_END = re.compile(r"(\n\s*\n)")
# Models send a few characters at a time. A frame for each would cost far more than a reader gains.
BATCH_SECONDS = 0.1
# Behind a place where a display rule may match. Past this the draft stops, and saves the search for each chunk.
MAX_HELD_BACK = 100


async def narrate(context: TurnContext, step: TurnStep, parts: PromptParts) -> str:
    """Streams the narration, and gives it with its update blocks applied and taken out."""
    narrator, narration = conversation.begin_step(context, step, parts), NarrationReader(context)
    spare = context.pending.layouts[-1][1].spare_tokens
    results: list[ToolResult] = []
    with closing(Draft(context)) as draft:
        for round_number in range(MAX_TOOL_ROUNDS + 1):
            may_call_tools = round_number < MAX_TOOL_ROUNDS and (round_number == 0 or spare > MIN_RESULT_TOKENS)
            # A card's schema takes a while to load, which it can do while the model thinks.
            loading = asyncio.create_task(context.schemas.load())
            try:
                answer = await narrator.answer(results, may_call_tools=may_call_tools, on_text=draft.feed)
            finally:
                await loading
            draft.end_round()
            conversation.record_answer(answer, context)
            if not (calls := await narration.read(answer)):
                break
            if not may_call_tools:
                message = _("The Keeper's last tool calls did not run: the turn has no room left.")
                context.pending.trace.warn(message, code="tool_rounds", event="model")
                break
            spare -= estimate_tokens(answer.text + "".join(call.name + call.arguments for call in answer.calls))
            results = []
            for index, call in enumerate(calls):
                result = ToolResult(call, TOO_MANY_CALLS, failed=True)
                if index < MAX_CALLS_PER_ROUND:
                    result = await conversation.run_call(call, context)
                results.append(conversation.shortened(result, spare // (len(calls) - index + 1)))
                spare -= estimate_tokens(results[-1].text)
    return narration.text


class NarrationReader:
    """After a tool's result, models often say all of it again. What an earlier round had counts once."""

    def __init__(self, context: TurnContext) -> None:
        self.context, self.trace = context, context.pending.trace
        self.text = ""
        self._earlier: list[Reply] = []

    async def read(self, answer: NarratorReply) -> list[ToolCall]:
        """Applies the round's updates, and gives all of its calls."""
        snapshot, pending = self.context.snapshot, self.context.pending
        reply = read_reply(answer.text, tools=self.context.tools)
        for message in reply.problems:
            self.trace.warn(message, code="update_unreadable", event="model")
        # A reply that was cut off may have ended inside its reasoning.
        if reply.began_in_reasoning or (answer.text.strip() and not answer.is_cut_off):
            pending.began_in_reasoning = pending.began_in_reasoning or reply.began_in_reasoning
        pending.has_update_block |= any(block.tag.kind is Kind.UPDATE for block in reply.blocks)
        if writes := [write for write in reply.writes if not any(write in each.writes for each in self._earlier)]:
            for write in filled_in(writes, snapshot.cards, snapshot.scene(pending.world)):
                await self._apply(replace(write, event="UpdateVariable"))
        text = without_repeats(reply.prompt_text, paragraphs_of(self.text))
        self.text = paragraphs(self.text, text)
        for player in snapshot.party:
            if re.search(rf"^[^\w\n]{{0,4}}{re.escape(player.name)}[*_\]】 ]{{0,4}}[:：]", text, re.MULTILINE):
                message = _("The reply has a line in the name of %(name)s, who is a player’s character.")
                self.trace.warn(message % {"name": player.name}, code="spoke_for_player", event="model")
        written = [call for each in reply.calls if (call := self._as_call(each, answer))]
        self._earlier.append(reply)
        return [*answer.calls, *written]

    async def _apply(self, write: Write) -> None:
        context, pending, path = self.context, self.context.pending, write.path
        is_new = write.op == "set" and not pending.world.tree.has(path)
        try:
            write = pending.world.aimed(replace(write, of=context.owner_of(path)))
            await context.write_for_model(write)
        except Refusal as refusal:
            pending.skipped_writes.append(warn_of_write(self.trace, write, refusal))
        is_made = is_new and pending.world.tree.has(path)
        if is_made and any(card.meant_for(Purpose.INITIAL_TREE) for card in context.snapshot.cards):
            message = gettext_lazy("The card’s data had no “%(path)s”, so it was added. If that was a slip, remove it.")
            doubt = Refusal(message, path=format_path(path))
            pending.skipped_writes.append(doubt.for_model())
            self.trace.warn(str(doubt), code="new_key", event="UpdateVariable")

    def _as_call(self, written: WrittenCall, answer: NarratorReply) -> ToolCall | None:
        source, name, arguments = written
        if not name:
            problem = _("The model wrote a tool call that cannot be read, so it did not run: %(call).200s")
            self.trace.warn(problem % {"call": source}, code="written_call", event="model")
            return None
        # Some servers pass a call on both ways.
        made = [(call.name, call.arguments) for each in self._earlier for call in each.calls]
        made += [(call.name, conversation.arguments_of(call)) for call in answer.calls]
        if self.context.is_parroted(written) or (name, arguments) in made:
            return None
        return ToolCall.of(name, arguments)


class Draft:
    """Streams the part of the narration that players may see."""

    def __init__(self, context: TurnContext) -> None:
        self.context = context
        # Players must never see what a rewrite removes.
        self.is_streamed = not context.session.may_rewrite
        self.expects_reasoning = context.snapshot.expects_reasoning
        self.start_round()
        self.chunks: list[str] = []
        # The paragraphs of earlier rounds.
        self.said: list[str] = []
        self.has_begun = False
        self.timer: asyncio.Handle | None = None

    def feed(self, chunk: str) -> None:
        if self.is_streamed:
            self.chunks.append(chunk)
            # Chunks that came together are read, and leave, together.
            self.timer = self.timer or asyncio.get_running_loop().call_soon(self.tick)

    def start_round(self) -> None:
        # This round's draft before its repeats are taken out, and how much of the rest has been sent.
        self.written, self.sent = "", 0
        tools, has_rules = self.context.tools, bool(self.context.presenter.display_rules)
        self.stream = ReplyStream(tools=tools, expects_reasoning=self.expects_reasoning, stops_at_tag=has_rules)

    def end_round(self) -> None:
        self.close()
        has_streamed = self.sent > 0
        self.send(is_whole=True)
        if self.stream.reader.began_in_reasoning and not self.expects_reasoning:
            self.expects_reasoning = True
            if has_streamed:
                message = _("Players may have seen the model’s reasoning in the draft. From now on its drafts wait.")
                self.context.pending.trace.warn(message, code="reasoning_streamed", event="model")
        self.said += paragraphs_of(self.written)
        if self.context.presenter.display_rules and self.stream.has_prose:
            # What a display rule hides may have begun in this round.
            self.is_streamed = False
        self.start_round()

    def tick(self) -> None:
        has_sent = self.send(is_whole=False)
        self.timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self.tick) if has_sent else None

    def send(self, *, is_whole: bool) -> bool:
        """Reads the chunks that have come, and says whether they added to the draft."""
        self.written += self.stream.feed("".join(self.chunks)) + (self.stream.finish() if is_whole else "")
        self.chunks.clear()
        kept = without_repeats(self.written, self.said, is_whole=is_whole) if self.said else self.written
        if len(kept) <= self.sent:
            return False
        length = self.context.presenter.untouched_length(kept, self.sent)
        self.is_streamed &= len(kept) - length <= MAX_HELD_BACK
        if fresh := kept[self.sent : length]:
            snapshot, gap = self.context.snapshot, "\n\n" if self.has_begun and not self.sent else ""
            frame = frames.delta(snapshot.number, gap + fresh, to_field(snapshot.audience))
            self.context.pending.show(frame, snapshot.audience)
            self.sent, self.has_begun = length, True
        return bool(fresh)

    def close(self) -> None:
        if self.timer:
            self.timer.cancel()
        self.timer = None


def paragraphs_of(text: str) -> list[str]:
    paragraphs = (paragraph.strip() for paragraph in PARAGRAPH_END.split(text))
    return [each for each in paragraphs if any(map(str.isalpha, each))]


def without_repeats(text: str, said: Collection[str], *, is_whole: bool = True) -> str:
    """Without what was said where a paragraph starts with it. A text that goes on holds back what could become that."""
    pieces = PARAGRAPH_END.split(text)
    if not is_whole and any(each.startswith(pieces[-1].strip()) for each in said):
        pieces[-1] = ""
    kept = ""
    for gap, paragraph in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        words = paragraph.strip()
        repeats = (each for each in said if words == each or (words.startswith(each) and not each[-1].isalnum()))
        repeat = max(repeats, key=len, default="")
        if rest := words.removeprefix(repeat).lstrip() if repeat else paragraph:
            kept += gap + rest
    return kept.strip()

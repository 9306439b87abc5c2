"""Reads the rounds of a narration: their words, their update blocks, and the tool calls that they hold as text."""

import json
import re
from collections.abc import Collection
from contextlib import suppress

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cards.lore.entry import Purpose
from cards.prompt.expander import filled_in
from cards.replies.calls import WrittenCall
from cards.replies.reader import Kind
from cards.replies.reply import Reply, read_reply
from hooks.base.errors import Refusal
from hooks.base.json_data import Write, format_path
from rooms.keeper.context import TurnContext
from rooms.keeper.tools import tool_arguments
from rooms.llm.narrator import NarratorReply, ToolCall

PARAGRAPH_END = re.compile(r"(\n\s*\n)")


class Narration:
    """After a tool's result, models often say all of it again. What an earlier round had counts once."""

    def __init__(self, context: TurnContext) -> None:
        self.context, self.trace = context, context.pending.trace
        self.text = ""
        self._earlier: list[Reply] = []

    async def read(self, answer: NarratorReply) -> list[ToolCall]:
        """Applies the round's updates, and gives all of its calls."""
        snapshot, pending = self.context.snapshot, self.context.pending
        reply = read_reply(answer.text, tools=tool_arguments(snapshot))
        for message in reply.problems:
            self.trace.warn(message, code="update_unreadable", event="model")
        # A reply that was cut off may have ended inside its reasoning.
        if reply.began_in_reasoning or (answer.text.strip() and not answer.is_cut_off):
            pending.began_in_reasoning = pending.began_in_reasoning or reply.began_in_reasoning
        pending.has_update_block |= any(block.tag.kind is Kind.UPDATE for block in reply.blocks)
        if writes := [write for write in reply.writes if not any(write in each.writes for each in self._earlier)]:
            for write in filled_in(writes, snapshot.cards, snapshot.scene(pending.world)):
                await self._apply(write)
        text = without_repeats(reply.prompt_text, paragraphs_of(self.text))
        self.text = "\n\n".join(filter(None, [self.text, text]))
        for player in snapshot.party:
            if re.search(rf"^[^\w\n]{{0,4}}{re.escape(player.name)}[*_\]】 ]{{0,4}}[:：]", text, re.MULTILINE):
                message = _("The reply has a line in the name of %(name)s, who is a player’s character.")
                self.trace.warn(message % {"name": player.name}, code="spoke_for_player", event="model")
        written = [call for each in reply.calls if (call := self._as_call(each, answer))]
        self._earlier.append(reply)
        return [*answer.calls, *written]

    async def _apply(self, write: Write) -> None:
        pending, cards = self.context.pending, self.context.snapshot.cards
        is_new = write.op == "set" and not pending.world.tree.has(write.path)
        await self.context.apply_update_blocks([write])
        is_made = is_new and pending.world.tree.has(write.path)
        if is_made and any(card.meant_for(Purpose.INITIAL_TREE) for card in cards):
            message = gettext_lazy("The card’s data had no “%(path)s”, so it was added. If that was a slip, remove it.")
            doubt = Refusal(message, path=format_path(write.path))
            pending.skipped_writes.append(doubt.for_model())
            self.trace.warn(str(doubt), code="new_key", event="UpdateVariable")

    def _as_call(self, written: WrittenCall, answer: NarratorReply) -> ToolCall | None:
        snapshot, (_source, name, arguments) = self.context.snapshot, written
        players_words = [message.text for message in snapshot.chat_lines() if message.role == "user"]
        if not name:
            problem = _("The model wrote a tool call that cannot be read, so it did not run: %(call).200s")
        elif any(map(written.is_in, [*players_words, *(one.description for one in snapshot.party)])):
            problem = _("The model repeated a tool call that a player wrote, so it did not run: %(call).200s")
        else:
            # Some servers pass a call on both ways.
            made = [(call.name, call.arguments) for each in self._earlier for call in each.calls]
            for call in answer.calls:
                with suppress(ValueError, RecursionError):
                    made.append((call.name, json.loads(call.arguments)))
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            return None if (name, arguments) in made else ToolCall("", name, text)
        self.trace.warn(problem % {"call": written.source}, code="written_call", event="model")
        return None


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

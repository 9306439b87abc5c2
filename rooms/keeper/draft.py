import asyncio
from typing import Self

from django.utils.translation import gettext as _

from cards.replies.reply import ReplyStream
from rooms.game import frames
from rooms.game.audience import to_field
from rooms.keeper.context import TurnContext
from rooms.keeper.narration import paragraphs_of, without_repeats
from rooms.keeper.tools import tool_arguments

# Models send a few characters at a time. A frame for each would cost far more than a reader gains.
BATCH_SECONDS = 0.1
# Behind a place where a display rule may match. Past this the draft stops, and saves the search for each chunk.
MAX_HELD_BACK = 100


class Draft:
    """Streams the part of the narration that players may see."""

    def __init__(self, context: TurnContext) -> None:
        self.context = context
        # Players must never see what a rewrite removes.
        self.is_streamed = not context.session.may_rewrite
        self.expects_reasoning = context.snapshot.expects_reasoning
        self.start_round()
        self.chunks: list[str] = []
        self.said: list[str] = []
        self.gap = ""
        self.has_begun = False
        self.timer: asyncio.Handle | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop_timer()

    def feed(self, chunk: str) -> None:
        if self.is_streamed:
            self.chunks.append(chunk)
            # Chunks that came together are read, and leave, together.
            self.timer = self.timer or asyncio.get_running_loop().call_soon(self.tick)

    def start_round(self) -> None:
        # This round's draft before its repeats are taken out, and how much of the rest has been sent.
        self.written, self.sent = "", 0
        self.stream = ReplyStream(
            tools=tool_arguments(self.context.snapshot),
            expects_reasoning=self.expects_reasoning,
            stops_at_tag=bool(self.context.presenter.display_rules),
        )

    def end_round(self) -> None:
        self.stop_timer()
        has_streamed = self.sent > 0
        self.send(self.unsaid(self.read_chunks() + self.stream.finish(), is_whole=True))
        if self.stream.began_in_reasoning and not self.expects_reasoning:
            self.expects_reasoning = True
            if has_streamed:
                message = _("Players may have seen the model’s reasoning in the draft. From now on its drafts wait.")
                self.context.pending.trace.warn(message, code="reasoning_streamed", event="model")
        self.said += paragraphs_of(self.written)
        if self.context.presenter.display_rules and self.stream.has_prose:
            # What a display rule hides may have begun in this round.
            self.is_streamed = False
        self.start_round()
        self.gap = "\n\n" if self.has_begun else ""

    def tick(self) -> None:
        text = self.unsaid(self.read_chunks(), is_whole=False)
        self.timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self.tick) if text else None
        self.send(text)

    def read_chunks(self) -> str:
        chunks, self.chunks = self.chunks, []
        return self.stream.feed("".join(chunks))

    def unsaid(self, text: str, *, is_whole: bool) -> str:
        self.written += text
        kept = without_repeats(self.written, self.said, is_whole=is_whole) if self.said else self.written
        if len(kept) <= self.sent:
            return ""
        length = self.context.presenter.untouched_length(kept, self.sent)
        self.is_streamed &= len(kept) - length <= MAX_HELD_BACK
        fresh, self.sent = kept[self.sent : length], length
        return fresh

    def send(self, text: str) -> None:
        if text:
            number, audience = self.context.snapshot.number, self.context.snapshot.audience
            self.context.pending.show(frames.delta(number, self.gap + text, to_field(audience)), audience)
            self.gap, self.has_begun = "", True

    def stop_timer(self) -> None:
        if self.timer:
            self.timer.cancel()
        self.timer = None

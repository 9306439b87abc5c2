import asyncio
from collections.abc import Callable
from typing import Self

from cards.mvu.reply import ReplyStream
from rooms import frames
from rooms.frames import Frame

# Models send a few characters at a time. A frame for each would cost far more than a reader gains.
BATCH_SECONDS = 0.1


class Draft:
    """Streams the part of the narration that players may see."""

    def __init__(self, turn: int, show: Callable[[Frame], None]) -> None:
        self.turn, self.show = turn, show
        self.stream = ReplyStream()
        self.waiting: list[str] = []
        self.gap = ""
        self.has_begun = False
        self.timer: asyncio.Handle | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_timer()

    def feed(self, chunk: str) -> None:
        self.add(self.stream.feed(chunk))
        # Chunks that came together leave together.
        self.timer = self.timer or asyncio.get_running_loop().call_soon(self.tick)

    def end_round(self) -> None:
        self.add(self.stream.finish())
        self.stop_timer()
        self.flush()
        self.stream = ReplyStream()
        self.gap = "\n\n" if self.has_begun else ""

    def add(self, text: str) -> None:
        if text:
            self.waiting += [self.gap, text]
            self.gap, self.has_begun = "", True

    def tick(self) -> None:
        self.timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self.tick) if self.waiting else None
        self.flush()

    def flush(self) -> None:
        if self.waiting:
            self.show(frames.delta(self.turn, "".join(self.waiting)))
            self.waiting = []

    def stop_timer(self) -> None:
        if self.timer:
            self.timer.cancel()
        self.timer = None

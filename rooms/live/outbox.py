import asyncio

# Characters that may wait for one client. Several times what the longest transcript sends on joining.
MAX_WAITING = 16 * 2**20
MAX_WAITING_FRAMES = 5_000


class Outbox:
    """The frames that wait for one socket. A client that stops reading fills only its own, and is dropped."""

    def __init__(self) -> None:
        self.frames: asyncio.Queue[str | None] = asyncio.Queue()
        self.waiting = 0
        self.is_closed = False
        self.overflowed = asyncio.Event()

    def put(self, *texts: str) -> None:
        for text in texts:
            if self.waiting > MAX_WAITING or self.frames.qsize() > MAX_WAITING_FRAMES:
                self.is_closed = True
                self.overflowed.set()
            if self.is_closed:
                return
            self.waiting += len(text)
            self.frames.put_nowait(text)

    def close(self) -> None:
        """The socket closes once the frames before this have gone."""
        self.is_closed = True
        self.frames.put_nowait(None)

    async def get(self) -> str | None:
        text = await self.frames.get()
        self.waiting -= len(text or "")
        return text

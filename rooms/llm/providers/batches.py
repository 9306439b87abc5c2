"""Hands a response's body to the SDKs in batches, which grow as the server gets busier.

Models send a few characters at a time. Waking the SDKs and a room's sockets for each is most of a busy server's work.
"""

import asyncio
from collections.abc import AsyncIterator

import httpx2

# The pause after a batch grows with the number of open streams, so that their work together stays level.
PAUSE_PER_STREAM = 0.03
LONGEST_PAUSE = 0.5
MAX_CHUNKS_AHEAD = 256


async def batch_body(response: httpx2.Response) -> None:
    """The HTTP client's response hook."""
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = BatchedStream(response.stream)


class BatchedStream(httpx2.AsyncByteStream):
    """Reads ahead, so that the end of the body cuts a pause short and no turn ends later for it."""

    readers: set[asyncio.Task[None]] = set()

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self.stream = stream
        self.chunks: asyncio.Queue[bytes] = asyncio.Queue(MAX_CHUNKS_AHEAD)
        self.reader = asyncio.create_task(self.read_ahead())
        self.readers.add(self.reader)
        self.reader.add_done_callback(self.readers.discard)

    async def read_ahead(self) -> None:
        try:
            async for data in self.stream:
                await self.chunks.put(data)
        finally:
            # Wakes `__aiter__`, which waits only while the queue is empty.
            if self.chunks.empty():
                self.chunks.put_nowait(b"")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while not (self.reader.done() and self.chunks.empty()):
            batch = [await self.chunks.get(), *(self.chunks.get_nowait() for _ in range(self.chunks.qsize()))]
            yield b"".join(batch)
            if len(batch) < MAX_CHUNKS_AHEAD:
                await asyncio.wait([self.reader], timeout=min(PAUSE_PER_STREAM * len(self.readers), LONGEST_PAUSE))
        # A broken connection is raised after all that came before it.
        self.reader.result()

    async def aclose(self) -> None:
        self.reader.cancel()
        try:
            await asyncio.gather(self.reader, return_exceptions=True)
        finally:
            await self.stream.aclose()

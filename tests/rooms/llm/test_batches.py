import asyncio

import httpx2
import pytest

from rooms.llm.providers import batches
from rooms.llm.providers.batches import BatchedStream


class Source(httpx2.AsyncByteStream):
    """Gives what is put in its queue. None ends it, and an exception breaks it."""

    def __init__(self, *items):
        self.items, self.is_closed = asyncio.Queue(), False
        self.put(*items)

    def put(self, *items):
        for item in items:
            self.items.put_nowait(item)

    async def __aiter__(self):
        while item := await self.items.get():
            if isinstance(item, Exception):
                raise item
            yield item

    async def aclose(self):
        self.is_closed = True


@pytest.fixture(autouse=True)
def pauses_that_never_pass(monkeypatch):
    monkeypatch.setattr(batches, "PAUSE_PER_STREAM", 3600)
    monkeypatch.setattr(batches, "LONGEST_PAUSE", 3600)


def run(exchange):
    return asyncio.run(asyncio.wait_for(exchange(), 10))


def test_the_first_chunk_does_not_wait_and_the_end_cuts_a_pause_short():
    async def exchange():
        stream = aiter(BatchedStream(source := Source(b"a")))
        first = await anext(stream)
        source.put(b"b", b"c", None)
        return [first, *[batch async for batch in stream]]

    assert run(exchange) == [b"a", b"bc"]


def test_what_came_before_a_break_is_handed_on_first():
    async def exchange():
        stream = aiter(BatchedStream(Source(b"a", b"b", httpx2.ReadError("reset"))))
        assert await anext(stream) == b"ab"
        await anext(stream)

    with pytest.raises(httpx2.ReadError):
        run(exchange)


def test_a_fast_body_is_read_in_bounded_batches_without_pauses():
    async def exchange():
        return [batch async for batch in BatchedStream(Source(*[b"a"] * 1000, None))]

    assert list(map(len, run(exchange))) == [256, 256, 256, 232]


def test_closing_halfway_stops_the_reading():
    async def exchange():
        stream = BatchedStream(source := Source(b"a"))
        await anext(aiter(stream))
        await stream.aclose()
        return source.is_closed, stream.reader.cancelled(), stream.reader in BatchedStream.readers

    assert run(exchange) == (True, True, False)

"""Records how a response's body begins and ends, which the SDKs do not tell.

They read a web page or a JSON error sent with status 200 as an empty stream, and they swallow the final `[DONE]`.
"""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import httpx2

KEPT_BYTES = 4096
EVENT_LINE = re.compile(rb"^(\xef\xbb\xbf)?(data|event)?:", re.MULTILINE)
DONE_LINE = re.compile(rb"^data: ?\[DONE\]", re.MULTILINE)


@dataclass
class Body:
    """Stays empty unless the response's status is a success."""

    start: bytes = b""
    end: bytes = b""

    @property
    def is_event_stream(self) -> bool:
        # The content type is no guide, since some servers stream under another one.
        return bool(EVENT_LINE.search(self.start))

    @property
    def ends_with_done(self) -> bool:
        return bool(DONE_LINE.search(self.end))

    @property
    def other_content(self) -> str:
        """The start of what came in place of a stream."""
        return "" if self.is_event_stream else self.start.decode("utf-8-sig", errors="replace").strip()


_current: ContextVar[Body] = ContextVar("body")


@contextmanager
def recording(body: Body) -> Iterator[None]:
    """Fills `body` from the request that is made inside the block."""
    token = _current.set(body)
    try:
        yield
    finally:
        _current.reset(token)


async def record_body(response: httpx2.Response) -> None:
    """The HTTP client's response hook."""
    if response.is_success and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = RecordedStream(response.stream, _current.get())


class RecordedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, body: Body) -> None:
        self.stream = stream
        self.body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for data in self.stream:
            self.body.start += data[: KEPT_BYTES - len(self.body.start)]
            self.body.end = (self.body.end + data)[-KEPT_BYTES:]
            yield data

    async def aclose(self) -> None:
        await self.stream.aclose()

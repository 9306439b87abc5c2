"""Reads one streamed reply, passing on its text and nothing else.

Models send a few characters at a time. Waking the SDKs and a room's sockets for each is most of a busy server's work,
so the SDKs get a response's body in batches, which grow as the server gets busier.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass

import httpx2
from django.utils.translation import gettext as _
from pydantic_ai import messages
from pydantic_ai.exceptions import ModelInvalidResponseError
from pydantic_ai.models import StreamedResponse

from rooms.llm.narrator import Endpoint, NarratorFailure

# The pause after a batch grows with the number of open streams, so that their work together stays level.
PAUSE_PER_STREAM = 0.03
LONGEST_PAUSE = 0.5
MAX_CHUNKS_AHEAD = 256
KEPT_BYTES = 4096
DONE_LINE = re.compile(rb"^data: ?\[DONE\]", re.MULTILINE)
# A run of Chat Completions events that carry a piece of text or reasoning and nothing else, and differ only in it.
TEXT_RUN = re.compile(
    rb"""
    ^(?P<before>
        (?> data: .*? "delta":\ ?\{ )
        (?: (?: "role":\ ?"assistant" | "\w+":\ ?null ) ,\ ? )*
        "(?:content|reasoning_content|reasoning)":\ ?"
    )
    (?> [^"\\\n] | \\. )*+
    (?P<after> " (?: ,\ ?"\w+":\ ?null )* \} .* \n\r?\n )
    (?: (?P=before) (?> [^"\\\n] | \\. )*+ (?P=after) )+
    """,
    re.MULTILINE | re.VERBOSE,
)
MAX_TEXT = 100_000
# Reasoning and tool calls together, in characters.
MAX_OTHER_CHARACTERS = 1_000_000

Request = AbstractAsyncContextManager[StreamedResponse]


@dataclass
class Body:
    """How a successful response began and ended. The SDKs swallow `[DONE]`, and whatever is not an event."""

    start: bytes = b""
    end: bytes = b""

    @property
    def ends_with_done(self) -> bool:
        return bool(DONE_LINE.search(self.end))


# The reader sets this, and the response fills it.
current_body: ContextVar[Body] = ContextVar("current_body")


def join_text(events: bytes) -> bytes:
    """Makes one event of each run of text, since the libraries spend as much on a letter as on a page."""
    return TEXT_RUN.sub(lambda run: run[0].replace(run["after"] + run["before"], b""), events)


async def batch_body(response: httpx2.Response) -> None:
    """The HTTP client's response hook."""
    if (
        response.request.method == "POST"
        and response.is_success
        and isinstance(response.stream, httpx2.AsyncByteStream)
    ):
        response.stream = BatchedStream(response.stream, current_body.get())


class BatchedStream(httpx2.AsyncByteStream):
    """Reads ahead, so that the end of the body cuts a pause short and no turn ends later for it."""

    readers: set[asyncio.Task[None]] = set()

    def __init__(self, stream: httpx2.AsyncByteStream, body: Body) -> None:
        self.stream = stream
        self.body = body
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
            data = b"".join(batch)
            self.body.start += data[: KEPT_BYTES - len(self.body.start)]
            self.body.end = (self.body.end + data)[-KEPT_BYTES:]
            yield join_text(data)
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


class StreamReader:
    """Its chunks are as they came, so one may end in half an emoji."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self.on_text = on_text
        self.chunks: list[str] = []
        self.characters_left = MAX_TEXT
        self.other_characters = 0
        self.body = Body()
        self.stream: StreamedResponse | None = None

    @property
    def overflowed(self) -> bool:
        return self.characters_left < 0

    async def read(self, request: Request, endpoint: Endpoint) -> messages.ModelResponse:
        current_body.set(self.body)
        try:
            # The HTTP timeout is not enough: a busy provider sends keep-alive comments for as long as it likes.
            async with asyncio.timeout(endpoint.timeout) as deadline, request as self.stream:
                async for event in self.stream:
                    deadline.reschedule(asyncio.get_running_loop().time() + endpoint.timeout)
                    if isinstance(event, messages.PartStartEvent):
                        self._take(event.part)
                    elif isinstance(event, messages.PartDeltaEvent):
                        self._take(event.delta)
                    if self.overflowed:
                        break
                return self.stream.get()
        # The SDKs do not validate a stream, so an event of the wrong shape trips whichever line first uses it.
        except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelInvalidResponseError(endpoint.model, f"{type(error).__name__}: {error}") from error

    def _take(self, piece: object) -> None:
        match piece:
            case messages.TextPart(content=text) | messages.TextPartDelta(content_delta=text):
                fitting = text[: self.characters_left]
                self.characters_left -= len(text)
                # Blank lines before the first word are not yet a reply, so the request can still be tried again.
                if fitting and (self.chunks or not fitting.isspace()):
                    self.chunks.append(fitting)
                    self.on_text(fitting)
            case messages.ThinkingPart(content=thought) | messages.ThinkingPartDelta(content_delta=thought):
                self.other_characters += len(thought or "")
            case messages.ToolCallPart(args=arguments) | messages.ToolCallPartDelta(args_delta=arguments):
                self.other_characters += len(str(arguments))
        if self.other_characters > MAX_OTHER_CHARACTERS:
            raise NarratorFailure(_("The model's reasoning or tool calls ran on without end."))

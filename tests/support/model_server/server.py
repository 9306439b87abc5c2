import asyncio
import contextlib
import json
import re
import socket
import threading
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from rooms.llm.narrator import Endpoint
from tests.support.model_server.formats import format_at
from tests.support.model_server.moves import Fail, Raw, as_move


class Message(NamedTuple):
    # "user", "assistant" or "tool"
    role: str
    text: str


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: dict
    # The client's port, which tells connections apart.
    port: int
    system: str
    messages: list[Message]
    # The names of the tools on offer.
    tools: list[str]

    @property
    def text(self):
        return "\n".join([self.system, *(message.text for message in self.messages)])

    @property
    def results(self):
        return [message.text for message in self.messages if message.role == "tool"]

    @property
    def step(self):
        """Empty for a request that is no part of a refereed turn."""
        asked = [message.text for message in self.messages if message.role == "user"][-1]
        return "".join(re.findall(r'<step name="(\w+)">', asked))

    @property
    def is_housekeeping(self):
        return not self.tools and self.system.startswith("You keep the records")


class ModelServer:
    """Plays the queued moves in order, then whatever `responder(request)` returns.

    Summaries and recaps leave the queue alone: they go to `housekeeper(request)` and are listed in `housekeeping`.
    So do rulings and records. Each has a queue in `planned` and a list in `asked`, and then `referee(request)` answers.
    The callbacks run on the server's event loop, so they must not block. Long benchmarks pass `record=False`.
    """

    def __init__(self, responder=None, *, record=True, tls=None):
        self.responder = responder or (lambda request: "Nothing stirs.")
        self.housekeeper = lambda request: "The story so far."
        self.referee = lambda request: "{}"
        self.planned = {"ruling": deque(), "record": deque()}
        self.asked = {"ruling": [], "record": []}
        self.record = record
        self.tls = tls
        self.moves = deque()
        self.requests = []
        self.housekeeping = []
        # What a GET answers, by its path.
        self.pages = {}

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.origin = f"{'https' if self.tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"{self.origin}/v1"
        self._stop = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listener)], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set_result(None)
        self._thread.join()

    def endpoint(self, provider="openai", **overrides):
        base_url = self.url if provider == "openai" else self.origin
        return Endpoint(provider, **{"model": "scripted", "base_url": base_url, "api_key": "test-key"} | overrides)

    def replies(self, *moves):
        self.moves.extend(moves)

    def rules(self, *moves):
        self.planned["ruling"].extend(moves)

    def records(self, *moves):
        self.planned["record"].extend(moves)

    async def _serve(self, listener):
        server = await asyncio.start_server(self._converse, sock=listener, backlog=1024, ssl=self.tls)
        await asyncio.wrap_future(self._stop)
        server.close()

    async def _converse(self, reader, writer):
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        hung_up = (ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with contextlib.closing(writer), contextlib.suppress(*hung_up):
            while True:
                request = await read_request(reader, writer.get_extra_info("peername")[1])
                if isinstance(request, str):
                    page = self.pages.get(request)
                    await play(Fail(200 if page else 404, body=page or "Not found."), None, writer)
                else:
                    await play(as_move(self._move_for(request)), format_at(request.path), writer)

    def _move_for(self, request):
        step = request.step
        if self.record:
            self.asked.get(step, self.housekeeping if request.is_housekeeping else self.requests).append(request)
        if step in self.planned:
            return self.planned[step].popleft() if self.planned[step] else self.referee(request)
        if request.is_housekeeping:
            return self.housekeeper(request)
        return self.moves.popleft() if self.moves else self.responder(request)


async def read_request(reader, port):
    """Of a GET, only the path."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    method, path, _version = first.split()
    if method == "GET":
        return path
    headers = {name.lower(): value.strip() for name, value in (line.split(":", 1) for line in lines)}
    body = json.loads(await reader.readexactly(int(headers["content-length"])))
    system, messages, tools = format_at(path).read(body)
    return Request(path, headers, body, port, system, [Message(*message) for message in messages], tools)


async def play(move, wire, writer):
    if isinstance(move, Fail):
        body = wire.error(move.status, move.message) if move.body is None else move.body
        kind, text = ("text/html", body) if isinstance(body, str) else ("application/json", json.dumps(body))
        writer.write(head(move.status, kind, move.headers) + chunk(text))
    else:
        writer.write(head(200, "text/event-stream", {}))
        async for event in events(move, wire):
            writer.write(chunk(event if isinstance(event, str) else server_sent(event)))
            await writer.drain()
    writer.write(b"0\r\n\r\n")


async def events(move, wire):
    if isinstance(move, Raw):
        for event in move.events:
            yield event
        return
    for event in wire.opening(move):
        yield event
    async for piece in move.chunks():
        yield wire.text(move, piece)
    if move.end == "dropped":
        raise ConnectionAbortedError
    if move.end == "error":
        yield wire.error(500, "Scripted failure.")
    elif move.end != "unfinished":
        for event in wire.closing(move):
            yield event


def head(status, content_type, headers):
    headers = {"Content-Type": content_type, "Transfer-Encoding": "chunked"} | headers
    lines = [f"HTTP/1.1 {status} Scripted", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def chunk(text):
    data = text.encode()
    return b"%x\r\n%b\r\n" % (len(data), data)

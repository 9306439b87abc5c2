"""What keeps one client from using up the server: limits on its requests, their bodies and its websockets."""

import asyncio
import io
import socket
import struct
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any, cast
from weakref import WeakValueDictionary

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.db import Error as DatabaseError
from django.db import connections
from django.http import HttpRequest, HttpResponseBase, parse_cookie
from django.utils.translation import gettext as _
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.views import APIView
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.extensions.permessage_deflate import ServerPerMessageDeflateFactory

from cards.formats.containers import MAX_FILE_BYTES
from hooks.base.errors import Refusal
from hooks.base.request_slots import holding
from loreweaver.middleware import answer_outage, is_for_api, refuse
from rooms.errors import TooFast
from rooms.game import frames
from rooms.store.database import in_database
from rooms.store.throttle import network_of
from rooms.story.frames import encode

MAX_STRANGER_BYTES = 64 * 2**10
# The largest card, and the form around it.
MAX_UPLOAD_BYTES = MAX_FILE_BYTES + 2**20
# Of all the bodies that one caller has on their way, or waiting for a slot.
MAX_BYTES_PER_CALLER = 2 * MAX_UPLOAD_BYTES
# Django gives each request a thread and a database connection of its own, so the rest wait their turn.
MAX_RUNNING_REQUESTS = 16
MAX_RUNNING_PER_CALLER = 6
TRY_AGAIN_LATER = 1013
# SO_LINGER, on and for no time: closing resets the connection, and the kernel drops what it holds too.
NO_LINGER = struct.pack("ii", 1, 0)
# A window of 4 KB keeps a socket's compressor small, and the lowest level keeps it quick.
COMPRESSION = ServerPerMessageDeflateFactory(
    server_max_window_bits=12, client_max_window_bits=12, compress_settings={"level": 1, "memLevel": 5}
)
# These many bytes inflate to about 1 MB at most.
PARSED_AT_ONCE = 1024


class BodyTooLarge(Refusal):
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class LimitedBody:
    """Stands in for a request's ASGI `receive`, and refuses as soon as the body is known to be too large."""

    def __init__(self, scope: dict[str, Any], receive: Any, callers_bodies: Collection["LimitedBody"]) -> None:
        self.callers_bodies = callers_bodies
        self.scope = scope
        self.receive = receive
        self.declared = int(dict(scope["headers"]).get(b"content-length", 0))
        self.received = 0
        self.limit = MAX_STRANGER_BYTES

    async def __call__(self) -> Any:
        await self.admit(self.declared)
        message = await self.receive()
        self.received += len(message.get("body", b""))
        await self.admit(self.received)
        if message.get("body") and sum(body.received for body in self.callers_bodies) > MAX_BYTES_PER_CALLER:
            raise TooFast(_("You are sending too many files at once. Wait for the others to finish."))
        return message

    async def admit(self, size: int) -> None:
        if size > self.limit:
            self.limit = await in_database(limit_for_known_caller, ASGIRequest(self.scope, io.BytesIO()))
        if size > self.limit:
            raise BodyTooLarge(_("This request is larger than %(size)d MB."), size=self.limit // 2**20)


def limit_for_known_caller(head: ASGIRequest) -> int:
    if not has_credential(head):
        refusal = _("Without a valid key, token or login, a request may be at most %(size)d KB.")
        raise BodyTooLarge(refusal, size=MAX_STRANGER_BYTES // 2**10)
    # A file goes to disk. Any other body is parsed in memory.
    return MAX_UPLOAD_BYTES if head.content_type == "multipart/form-data" else settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def has_credential(head: ASGIRequest) -> bool:
    with suppress(AuthenticationFailed):
        if Request(head, authenticators=APIView().get_authenticators()).auth is not None:
            return True
    head.session = SessionStore(head.COOKIES.get(settings.SESSION_COOKIE_NAME))
    return get_user(head).is_authenticated


class Share:
    """What one caller is using. It lasts for as long as they have a request open."""

    def __init__(self) -> None:
        self.slots = asyncio.Semaphore(MAX_RUNNING_PER_CALLER)
        self.bodies: set[LimitedBody] = set()


class GuardedHandler(ASGIHandler):
    """This cannot be middleware, because Django stores all of a body before any middleware can refuse it."""

    def __init__(self) -> None:
        super().__init__()
        self.shares: WeakValueDictionary[str, Share] = WeakValueDictionary()

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        share = self.shares.setdefault(caller_of(scope), Share())
        share.bodies.add(body := LimitedBody(scope, receive, share.bodies))
        try:
            await super().handle(scope | {"share": share, "limited_body": body}, body, send)
        except (BodyTooLarge, TooFast) as refusal:
            await self.send_response(refuse(scope["path"], str(refusal), refusal.status), send)
        except (OSError, DatabaseError) as error:
            # A large body goes to a temporary file, and its sender is looked up, before any middleware runs.
            if not (answer := answer_outage(scope["path"], error)):
                raise
            await self.send_response(answer, send)
        finally:
            share.bodies.remove(body)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        """The body has come and the response has yet to go, so a slow client holds neither a slot nor a connection."""
        scope = cast(ASGIRequest, request).scope
        # Django and REST framework would read a body that came in chunks, with no length, as empty.
        request.META["CONTENT_LENGTH"] = str(scope["limited_body"].received)
        async with holding(scope["share"].slots, scope["state"]["request_slots"]):
            try:
                return await super().get_response_async(request)
            finally:
                await sync_to_async(connections.close_all)()


def caller_of(scope: Mapping[str, Any]) -> str:
    """A key, a token or a login, or else an address. One that is made up gets no further than its refusal."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    words = headers.get(b"authorization", "").split()
    key = words[-1] if words else None
    login = parse_cookie(headers.get(b"cookie", "")).get(settings.SESSION_COOKIE_NAME)
    return (key if is_for_api(scope["path"]) else login) or network_of(scope["client"][0])


class SocketLimits:
    """Limits the open websockets, joined or not."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner
        self.open: Counter[str] = Counter()

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        address = network_of(scope["client"][0])
        if refusal := self.refusal_for(address):
            # A browser cannot read why a handshake failed, so the socket is opened to tell it.
            await receive()
            await send({"type": "websocket.accept"})
            await send({"type": "websocket.send", "text": encode(frames.error("rate_limited", refusal))})
            await send({"type": "websocket.close", "code": TRY_AGAIN_LATER})
            return
        self.open[address] += 1
        try:
            await self.inner(scope, receive, send)
        finally:
            self.open[address] -= 1
            if not self.open[address]:
                del self.open[address]

    def refusal_for(self, address: str) -> str:
        if self.open[address] >= settings.MAX_SOCKETS_PER_ADDRESS:
            return _("Your address already has %(count)d connections open.") % {"count": self.open[address]}
        if self.open.total() >= settings.MAX_SOCKETS:
            return _("The server is full. Try again later.")
        return ""


class GuardedProtocol(WebSocketsSansIOProtocol):
    """Compresses, and cuts off a client that has stopped reading, in ways that uvicorn has no setting for."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.conn.available_extensions = [COMPRESSION]
        self.unparsed = bytearray()

    def data_received(self, data: bytes) -> None:
        """uvicorn inflates all that one read holds, which can be 250 MB. This stops at the next message."""
        self.unparsed += data
        while self.unparsed and not (self.read_paused or self.transport.is_closing()):
            piece = bytes(self.unparsed[:PARSED_AT_ONCE])
            del self.unparsed[:PARSED_AT_ONCE]
            super().data_received(piece)

    async def receive(self) -> Any:
        message = await super().receive()
        self.data_received(b"")
        return message

    async def run_asgi(self) -> None:
        await super().run_asgi()
        self.cut_if_stuck()

    def keepalive_timeout(self) -> None:
        super().keepalive_timeout()
        self.cut_if_stuck()

    def handle_ping(self) -> None:
        # A pong would be queued however full the buffer is. The protocol allows skipping all but the latest.
        if self.writable.is_set():
            super().handle_ping()
        else:
            self.conn.data_to_send()

    def cut_if_stuck(self) -> None:
        """uvicorn closes a connection only after its last byte is sent: never, if the client does not read."""
        if not self.disconnected and self.transport.get_write_buffer_size():
            self.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, NO_LINGER)
            self.transport.abort()

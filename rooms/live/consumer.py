"""One client's socket. It finds the caller, parses frames and shapes answers; the rules live in the actions."""

import asyncio
import logging
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from channels.consumer import get_handler_name
from channels.db import DatabaseSyncToAsync
from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import Error as DatabaseError
from django.utils import translation
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from rooms import frames
from rooms.actions.inputs import say
from rooms.commands import commands_for, is_command, run_typed_command
from rooms.database import in_database
from rooms.errors import Forbidden, TooFast, TooLong
from rooms.frames import Frame, encode
from rooms.keys import seat_with_key
from rooms.live import presence
from rooms.live.feed import Listener
from rooms.live.hub import hub
from rooms.live.outbox import Outbox
from rooms.live.requests import Input, Join, Ping, read_request
from rooms.live.transcript import Backlog
from rooms.models import Seat
from rooms.throttle import count_bad_key

logger = logging.getLogger(__name__)

JOIN_SECONDS = 10
MAX_WAITING_REQUESTS = 100
ERROR_CODES = {Forbidden: "forbidden", TooFast: "rate_limited", TooLong: "input_too_long"}
# A command may wait for a model or a sandbox, so it stays off the database's threads. Each takes a connection.
command_threads = ThreadPoolExecutor(16, thread_name_prefix="command")


class TableConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.id = uuid.uuid4()
        self.outbox = Outbox()
        self.inbox: asyncio.Queue[Join | Input | None] = asyncio.Queue()
        self.seat: Seat | None = None
        self.listener: Listener | None = None

    async def __call__(self, *asgi: Any) -> None:
        """Reading, answering and writing go on side by side, so a slow command or a slow client holds up nothing."""
        answering = asyncio.create_task(self.answer_requests())
        tasks = [
            asyncio.create_task(job) for job in (super().__call__(*asgi), self.write(), self.outbox.overflowed.wait())
        ]
        try:
            done, _pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            self.outbox.close()
            # What the client sent before it left is still played.
            self.inbox.put_nowait(None)
            await answering
            await self.leave()

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels would first queue on the one thread that all sockets share, to close connections that we do not use.
        await getattr(self, get_handler_name(message))(message)

    async def websocket_disconnect(self, message: dict[str, Any]) -> None:
        raise StopConsumer

    async def write(self) -> None:
        # uvicorn raises OSError once the client has gone.
        with suppress(OSError):
            while (text := await self.outbox.get()) is not None:
                await self.send(text)
            await self.close()

    def reply(self, frame: Frame) -> None:
        self.outbox.put(encode(frame))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        with translation.override(self.seat.room.language if self.seat else translation.get_language()):
            try:
                request = read_request(text_data)
            except Refusal as refusal:
                return self.reply(frames.error("bad_frame", str(refusal)))
            if isinstance(request, Ping):
                self.reply({"type": "pong", "t": request.t})
            elif self.inbox.qsize() < MAX_WAITING_REQUESTS:
                self.inbox.put_nowait(request)
            else:
                self.refuse(request, TooFast(_("You are sending faster than the server can answer.")))
        return None

    async def answer_requests(self) -> None:
        deadline = asyncio.get_running_loop().call_later(JOIN_SECONDS, self.time_out)
        while request := await self.inbox.get():
            try:
                if isinstance(request, Join):
                    deadline.cancel()
                    await self.join(request)
                else:
                    await self.take(request)
            except Refusal as refusal:
                self.refuse(request, refusal)
            except Exception:
                logger.exception("A request on a socket failed")
                self.fail(request, "server_error", _("The server could not handle that. Please try again."))
        deadline.cancel()

    def time_out(self) -> None:
        self.reply(frames.error("join_timeout", _("No join frame came in time.")))
        self.outbox.close()

    def refuse(self, request: Join | Input, refusal: Refusal) -> None:
        self.fail(request, ERROR_CODES.get(type(refusal), "bad_frame"), str(refusal))

    def fail(self, request: Join | Input, code: str, message: str) -> None:
        self.reply(
            frames.error(code, message) | ({"id": request.id} if isinstance(request, Input) and request.id else {})
        )
        if isinstance(request, Join) and not self.listener:
            self.outbox.close()

    async def join(self, request: Join) -> None:
        if self.seat or self.outbox.is_closed:
            raise Refusal(_("This socket has already joined."))
        if not (seat := await in_database(seat_with_key, request.key)):
            await in_database(count_bad_key, self.scope["client"][0])
            return self.fail(request, "bad_key", _("This link is not valid. Ask your keeper for a new one."))
        translation.activate(seat.room.language)
        await in_database(presence.arrive, self.id, seat)
        self.seat = presence.open_sockets[self.id] = seat
        farewell = encode(frames.error("bad_key", _("Your seat at this table has been removed.")))
        self.listener = Listener(seat.pk, seat.is_keeper, self.outbox, farewell)
        feed = hub.feed_of(seat.room_id)
        return feed.schedule(partial(feed.admit, self.listener, request.after, partial(complete, welcome(seat))))

    async def take(self, request: Input) -> None:
        if not self.seat:
            raise Refusal(_("Send a join frame first."))
        if is_command(request.text):
            run = DatabaseSyncToAsync(run_typed_command, thread_sensitive=False, executor=command_threads)
            for level, text in await run(self.seat, request.text, request.id):
                self.reply(frames.system(level, text))
        else:
            await in_database(say, self.seat, request.text, request.id)
        if request.id:
            self.reply({"type": "ack", "id": request.id})

    async def leave(self) -> None:
        if not (self.seat and self.listener):
            return
        del presence.open_sockets[self.id]
        if feed := hub.feeds.get(self.seat.room_id):
            feed.listeners.discard(self.listener)
        # Without the database, the connection's row lapses by itself.
        with suppress(DatabaseError):
            await in_database(presence.leave, self.id, self.seat)


def welcome(seat: Seat) -> Frame:
    return {
        "type": "welcome",
        "protocol": "2.0",
        "features": [],
        "room": seat.room.name,
        "room_id": seat.room_id,
        "you": {"id": seat.pk, "name": seat.name, "role": seat.role, "speaker": seat.speaker},
        "locale": seat.room.locale,
        "server": "loreweaver",
        "commands": [
            {"name": command.name, "usage": str(command.usage), "help": str(command.help)}
            for command in commands_for(seat.is_keeper)
        ],
    }


def complete(welcome: Frame, backlog: Backlog) -> str:
    return encode(welcome | {"seq": backlog.through, "resumed": backlog.resumed, "has_earlier": backlog.has_earlier})

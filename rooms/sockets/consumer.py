"""One client's socket. It finds the caller, parses frames and shapes answers; the rules live in the actions."""

import asyncio
import json
import logging
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Annotated, Any, Literal
from weakref import WeakSet

from channels.consumer import get_handler_name
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import Error as DatabaseError
from django.utils import translation
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError

from hooks.base.errors import Refusal
from hooks.base.faults import describe_faults
from hooks.base.json_data import clean_value
from rooms.actions import Answer, LaterAnswer, inputs, rounds, watching
from rooms.commands.running import run_command
from rooms.errors import Forbidden, RoomGone, TooFast
from rooms.game import frames
from rooms.game.commands import is_command
from rooms.game.frames import Frame
from rooms.sockets.feed import Feed, FellBehind
from rooms.store.broadcast import EventBatch, broadcaster, decode, join_group, leave_group, room_group, runners_group
from rooms.store.database import explain_outage, in_database
from rooms.store.members import Member, seat_removed, seat_with_key
from rooms.store.throttle import count_bad_key
from rooms.story.frames import encode
from rooms.turn.runner import runner

logger = logging.getLogger(__name__)

JOIN_SECONDS = 10
# A client that takes longer than this to make room for one frame has stopped reading, and is dropped.
SEND_SECONDS = 15
# An answer waits this long for the frames that its input caused.
ANSWER_SECONDS = 0.5
# Long enough to reload a page without the round going on without you.
RELOAD_SECONDS = 2
# Long enough for every page to reconnect after a restart, before a round goes on with those who have.
RETURN_SECONDS = 15
MAX_WAITING_INPUTS = 100

# A command may wait for the sandbox, so it stays off the database's threads. Each takes a connection.
command_threads = ThreadPoolExecutor(16, thread_name_prefix="command")
run_in_thread = database_sync_to_async(run_command, thread_sensitive=False, executor=command_threads)
# This process's sockets that have joined a room.
joined: WeakSet["TableConsumer"] = WeakSet()


class Join(BaseModel):
    type: Literal["join"]
    key: str
    after: Annotated[int, Field(ge=0, lt=2**62)] | None = None
    ui: bool = False


class Input(BaseModel):
    type: Literal["input"]
    text: str
    id: Annotated[str, Field(max_length=64, coerce_numbers_to_str=True)] | None = None


class Ping(BaseModel):
    type: Literal["ping"]
    t: JsonValue = None


Request = Join | Input | Ping
REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])


class TableConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    """Channels handles one message at a time, so a task of its own answers inputs, beside the room's frames."""

    async def dispatch(self, message: dict[str, Any]) -> None:
        """The base class first waits for a thread that all sockets share, to tidy a connection that we never use."""
        await getattr(self, get_handler_name(message))(message)
        if self.is_stuck:
            await self.websocket_disconnect({"code": 1006})

    async def connect(self) -> None:
        self.id = uuid.uuid4()
        self.group = ""
        self.feed: Feed | None = None
        self.is_closed = self.is_stuck = False
        self.inputs: asyncio.Queue[Input] = asyncio.Queue(MAX_WAITING_INPUTS)
        self.tasks: set[asyncio.Task[None]] = set()
        await self.accept()
        self.deadline = self.start(self.close_unless_joined())

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self.tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self.tasks.discard)
        return task

    async def close_unless_joined(self) -> None:
        await asyncio.sleep(JOIN_SECONDS)
        await self.close_with(frames.error("join_timeout", _("No join frame came in time.")))

    async def disconnect(self, code: int) -> None:
        self.is_closed = True
        # What the client sent before it left is still played.
        await self.inputs.join()
        for task in self.tasks:
            task.cancel()
        seat = self.feed.seat if self.feed else None
        self.feed = None
        joined.discard(self)
        if self.group:
            await leave_group(self.group, self.channel_name)
        # Without the database, the connection's row lapses by itself.
        with suppress(DatabaseError, RoomGone):
            if seat is not None and await in_database(watching.leave, self.id, seat):
                check_round_in(RELOAD_SECONDS, seat.room_id)

    async def write(self, frame: Frame | str) -> None:
        """A text is a frame that is encoded already."""
        if self.is_closed:
            return
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await self.send(frame if isinstance(frame, str) else encode(frame))
        except TimeoutError:
            self.is_closed = self.is_stuck = True
        except OSError:
            # uvicorn's word that the client has gone.
            self.is_closed = True

    async def close_with(self, frame: Frame | None = None) -> None:
        if frame:
            await self.write(frame)
        if not self.is_closed:
            self.is_closed = True
            with suppress(OSError):
                await self.close()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        with translation.override(self.feed.language if self.feed else translation.get_language()):
            try:
                request = read_request(text_data)
            except Refusal as refusal:
                await self.write(frames.error("bad_frame", str(refusal)))
            else:
                async with self.answering(request):
                    await self.take(request)

    async def take(self, request: Request) -> None:
        if isinstance(request, Ping):
            await self.write({"type": "pong", "t": request.t})
        elif isinstance(request, Join):
            await self.join(request)
        elif not self.feed:
            raise Refusal(_("Send a join frame first."))
        elif self.inputs.full():
            raise TooFast(_("You are sending faster than the server can answer."))
        else:
            self.inputs.put_nowait(request)

    @asynccontextmanager
    async def answering(self, request: Request) -> AsyncIterator[None]:
        """Turns what goes wrong into an `error` frame. One in answer to the first `join` closes the socket."""
        try:
            yield
        except Refusal as refusal:
            error = frames.error(refusal.code or "bad_frame", str(refusal))
        except Exception as failure:
            outage = explain_outage(failure)
            logger.error("A request on a socket failed: %r", failure, exc_info=not outage)
            error = frames.error("server_error", outage or _("The server could not handle that. Please try again."))
        else:
            return
        if isinstance(request, Join) and not self.feed:
            await self.close_with(error)
        else:
            await self.write(error | {"id": request.id} if isinstance(request, Input) and request.id else error)

    async def join(self, request: Join) -> None:
        if self.feed or self.is_closed:
            raise Refusal(_("This socket has already joined."))
        self.deadline.cancel()
        if not (seat := await in_database(seat_with_key, request.key)):
            await in_database(count_bad_key, self.scope["client"][0])
            await self.close_with(frames.error("bad_key", _("This link is not valid. Ask your keeper for a new one.")))
            return
        # The group comes first, so that nothing falls between the backlog and its messages.
        self.group = room_group(seat.room_id)
        await join_group(self.group, self.channel_name)
        arrival = await in_database(watching.arrive, self.id, seat, request.after, request.ui)
        self.feed = feed = Feed(seat, arrival, self.write)
        draft = runner.drafts.get(seat.room_id)
        async with feed.lock:
            joined.add(self)
            await feed.greet(arrival, draft.so_far() if draft else None)
        if feed.table.running and not draft:
            # Asks the process that is playing the turn to repeat its draft.
            broadcaster.send(runners_group(), str(seat.room_id))
        if arrival.has_declared:
            check_round_in(RETURN_SECONDS, seat.room_id)
        self.start(self.answer_inputs(feed))

    async def answer_inputs(self, feed: Feed) -> None:
        member = Member.of_seat(feed.seat)
        while True:
            request = await self.inputs.get()
            translation.activate(feed.language)
            if is_command(request.text):
                await self.answer_command(request, partial(run_in_thread, member, request.text, input_id=request.id))
            else:
                async with self.answering(request):
                    await in_database(inputs.act, member, request.text, request.id)
                    await self.wait_for_frames()
                    await self.acknowledge(request)
            self.inputs.task_done()

    async def answer_command(self, request: Input, run: Callable[[], Awaitable[Answer | LaterAnswer]]) -> None:
        """A bad command is answered by a warning. The refusals that have a code of their own stay errors."""
        async with self.answering(request):
            try:
                answer = await run()
            except Refusal as refusal:
                if refusal.code:
                    raise
                warning = frames.system("warn", str(refusal))
                await self.write(warning | {"refused": request.id} if request.id else warning)
                await self.acknowledge(request)
                return
            if isinstance(answer, Answer):
                await self.tell(answer, request)
            else:
                # It waits for a model, and the seat's next inputs need not.
                self.start(self.answer_command(request, answer))

    async def wait_for_frames(self) -> None:
        """They go round by the channel layer, and an answer would overtake them."""
        if self.feed and not self.is_closed:
            with suppress(TimeoutError):
                async with asyncio.timeout(ANSWER_SECONDS):
                    await self.feed.wait_for_event(broadcaster.last_sent.get(self.feed.seat.room_id, 0))

    async def tell(self, answer: Answer, request: Input) -> None:
        await self.wait_for_frames()
        if not answer.is_announced:
            info = frames.system("info", answer.message)
            if answer.file:
                info["file"] = answer.file
            await self.write(info | {"format": "markdown"} if answer.is_markdown else info)
        if answer.warnings:
            await self.write(frames.system("warn", "\n".join(answer.warnings)))
        await self.acknowledge(request)

    async def acknowledge(self, request: Input) -> None:
        if request.id:
            await self.write({"type": "ack", "id": request.id})

    async def receive_batches(self, message: dict[str, str]) -> None:
        if feed := self.feed:
            async with self.following(feed):
                for batch in decode(message["json"]):
                    await (feed.receive_events(batch) if isinstance(batch, EventBatch) else feed.receive_draft(batch))

    async def recover(self) -> None:
        """For when the poll finds that the layer has lost something, which may be this socket's membership."""
        if feed := self.feed:
            async with self.following(feed), feed.lock:
                await feed.catch_up()
            await self.rejoin_group()

    async def rejoin_group(self) -> None:
        if not self.is_closed:
            await join_group(self.group, self.channel_name)

    @asynccontextmanager
    async def following(self, feed: Feed) -> AsyncIterator[None]:
        try:
            yield
        except (Forbidden, RoomGone):
            with translation.override(feed.language):
                await self.close_with(frames.error("bad_key", str(seat_removed())))
        except FellBehind:
            await self.close_with()
        except DatabaseError as error:
            # The next poll finds this feed behind, and tries again.
            logger.warning("room=%s cannot catch up: %r", feed.seat.room_id, error)


def check_round_in(seconds: float, room_id: int) -> None:
    asyncio.get_running_loop().call_later(seconds, runner.spawn, in_database, rounds.check_round, room_id)


def read_request(text: str | None) -> Request:
    try:
        # Python's parser, because pydantic's refuses half an emoji, which a browser can send.
        return REQUESTS.validate_python(clean_value(json.loads(text or "")))
    except ValidationError as error:
        if error.errors()[0]["type"] in ("union_tag_invalid", "union_tag_not_found"):
            raise Refusal(_("This server takes only the frames join, input and ping.")) from None
        cause = describe_faults(error)
        raise Refusal(_("The frame is not one that the server knows. %(cause)s"), cause=cause) from None
    except (ValueError, RecursionError):
        raise Refusal(_("A frame must be one JSON object in a text message.")) from None

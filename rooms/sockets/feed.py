"""One socket's share of its room's frames: in order, each once, none missing, and only what its seat may see."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from itertools import groupby

from django.utils import translation

from rooms.actions import watching
from rooms.actions.watching import Arrival
from rooms.commands.catalogue import commands_for
from rooms.game import frames
from rooms.game.audience import can_see
from rooms.game.frames import Frame, Retract, TurnStatus, Welcome
from rooms.models import Seat, Turn
from rooms.models.room import LANGUAGE_CODES
from rooms.store.broadcast import DraftBatch, EventBatch, key_mark
from rooms.store.database import in_database
from rooms.store.members import seat_removed
from rooms.store.table import state_frame
from rooms.story.frames import Event, frames_for, kinds_sent


class FellBehind(Exception):
    """The client has missed more than is worth sending. It should join again."""


class Feed:
    """Its methods raise Forbidden once the seat has gone, and RoomGone once the room has."""

    def __init__(self, seat: Seat, arrival: Arrival, send: Callable[[Frame | str], Awaitable[None]]) -> None:
        assert arrival.present.table
        assert arrival.present.values
        self.seat, self.send = seat, send
        self.table, self.values = arrival.present.table, arrival.present.values
        # The last event that was handed on, and the database's last at the latest poll.
        self.seq = self.expected = arrival.present.through
        # Of the last `state` frame. The frame itself would take 40 KB for each socket.
        self.state_hash = 0
        self.commands = self.list_commands()
        # The running turn: its number, the next of its batches, and the words of each roll that was shown, by its id.
        self.draft_turn = self.next_draft = 0
        self.live_dice: dict[str, str] = {}
        # The layer's messages and the poll both call in.
        self.lock = asyncio.Condition()

    @property
    def language(self) -> str:
        return LANGUAGE_CODES[self.table.common["locale"]]

    async def greet(self, arrival: Arrival, draft: DraftBatch | None) -> None:
        """`draft` is the running turn so far, if this process is playing it."""
        common, backlog = self.table.common, arrival.backlog
        welcome = Welcome(
            type="welcome",
            protocol="2.0",
            features=[],
            server="loreweaver",
            room=common["room"],
            room_id=self.seat.room_id,
            locale=common["locale"],
            you=self.table.seats[self.seat.number],
            commands=self.commands,
            seq=self.seq,
            resumed=backlog.is_resumed,
            has_earlier=backlog.has_earlier,
        )
        await self.send(welcome)
        for frame in backlog.frames:
            await self.send(frame)
        if running := self.table.running:
            await self.begin_turn(running.number, running.actor_for(self.seat))
            if draft and draft.turn == running.number:
                await self.show(draft)
        await self.send(self.table.presence)
        await self.send_state()

    def list_commands(self) -> list[dict[str, str]]:
        with translation.override(self.language):
            return commands_for(self.seat.is_keeper, self.values.rules, self.table.common["locale"])

    async def receive_events(self, batch: EventBatch) -> None:
        async with self.lock:
            if batch.through <= self.seq:
                return
            # A seat that counted as offline when the batch was made has no part of its own in it.
            is_left_out = batch.values and self.seat.number not in batch.values.seats
            if batch.after > self.seq or is_left_out:
                await self.catch_up()
            else:
                await self.deliver(batch)

    async def receive_draft(self, batch: DraftBatch) -> None:
        async with self.lock:
            if batch.after > self.seq:
                await self.catch_up()
            if batch.turn > self.table.settled_turn:
                await self.begin_turn(batch.turn, batch.actor if can_see(self.seat, batch.audience) else "")
                await self.show(batch)

    async def wait_for_event(self, seq: int) -> None:
        async with self.lock:
            await self.lock.wait_for(lambda: self.seq >= seq)

    def is_behind(self, last_event: int | None) -> bool:
        """A batch has until the next poll to come. Catching up at once would overtake the drafts on their way here."""
        overdue, self.expected = self.expected, last_event or 0
        return last_event is None or overdue > self.seq

    async def catch_up(self) -> None:
        if not (batch := await in_database(watching.catch_up, self.seat, self.seq)):
            raise FellBehind
        await self.deliver(batch)

    async def begin_turn(self, number: int, actor: str) -> None:
        if number > self.draft_turn:
            self.draft_turn, self.next_draft, self.live_dice = number, 0, {}
            await self.send(TurnStatus(type="turn_status", status="busy", actor=actor, turn=number))

    async def show(self, batch: DraftBatch) -> None:
        """After a lost batch, no more of the draft is shown. The turn's end brings all of it."""
        if (batch.turn, batch.first) != (self.draft_turn, self.next_draft):
            return
        self.next_draft = batch.last + 1
        for item in batch.frames:
            if can_see(self.seat, item.audience):
                if item.frame["type"] == "dice":
                    self.live_dice[item.frame["id"]] = item.frame["text"]
                await self.send(item.frame)

    async def deliver(self, batch: EventBatch) -> None:
        if batch.listeners.get(self.seat.number) != key_mark(self.seat):
            raise seat_removed()
        self.seq = batch.through
        self.lock.notify_all()
        ends = batch.turn_ends()
        for end in ends:
            await self.clear_draft(end, batch.events)
        for is_end, events in groupby(batch.events, lambda event: event.is_end):
            if not is_end:
                await self.send_stored(events)
                continue
            for end in (end for end in events if end in ends):
                await self.send(TurnStatus(type="turn_status", status="idle", turn=end.turn or 0, seq=end.seq))
        presence_before, rules_before = self.table.presence, (self.values.rules, self.language)
        self.table, self.values = batch.table or self.table, batch.values or self.values
        if (self.values.rules, self.language) != rules_before:
            self.commands = self.list_commands()
        if self.table.presence != presence_before:
            await self.send(self.table.presence)
        if batch.table:
            # A turn always ends with the state, even an unchanged one.
            await self.send_state(even_if_unchanged=bool(ends))

    async def clear_draft(self, end: Event, events: list[Event]) -> None:
        """Takes back the dice and the text that were shown of a turn, and that it did not store."""
        stored = {event.key for event in events if event.turn == end.turn and event.change == "posted"}
        if end.turn == self.draft_turn and (lost := self.live_dice.keys() - stored):
            await self.send(Retract(type="retract", ids=sorted(lost), turns=[]))
        key = frames.reply_key(end.turn or 0)
        if end.kind == Turn.Kind.ACTION and key not in stored and can_see(self.seat, end.audience):
            await self.send(frames.keeper_line(key, "") | {"turn": end.turn or 0})

    async def send_stored(self, events: Iterable[Event]) -> None:
        """Dice that were shown live are not shown again, unless the turn began anew and rolled for something else."""
        for frame in frames_for(self.seat, events, kinds_sent(blocks=True, panels=True)):
            if frame["type"] != "dice" or self.live_dice.get(frame["id"]) != frame["text"]:
                await self.send(frame)
            else:
                await self.send({"type": "placed", "id": frame["id"], "seq": frame["seq"]})

    async def send_state(self, *, even_if_unchanged: bool = False) -> None:
        text = state_frame(self.seat, self.table, self.values, commands=self.commands)
        if even_if_unchanged or hash(text) != self.state_hash:
            self.state_hash = hash(text)
            await self.send(text)

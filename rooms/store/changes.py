"""The transaction in which a room changes. It locks the room, and tells the table once it has committed."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.dispatch import Signal
from django.utils import translation

from rooms.game.audience import KEEPERS, Audience
from rooms.game.lines import Line
from rooms.game.patches import Patch, same
from rooms.game.undo import record_edits
from rooms.game.world import World
from rooms.models import Message, RoomState, Turn, Variable
from rooms.models.room import new_version
from rooms.models.seat import PresentSeat
from rooms.store.broadcast import EventBatch, broadcaster, listeners
from rooms.store.kept import COLUMNS, KeptRoom, parts_read_from, put_back, take_out
from rooms.store.table import table_state, values_state, waiting_since
from rooms.story.frames import events_of
from rooms.story.history import MAX_VERBATIM, add_message, move_lines

WRITTEN_TABLE = re.compile(r'(?:INSERT (?:OR IGNORE )?INTO|UPDATE|DELETE FROM) "(\w+)"')
# The parts of a kept room that are made from a column of its state.
MADE_FROM_COLUMN = {
    "tree": ["shown_leaves", "tree_size"],
    "shape": ["shown_leaves"],
    "exposure": ["shown_leaves"],
    "rules": ["rules"],
    "summary": ["story"],
}

# Sent with the `change`, as the last step of its transaction. The runner takes up any work that the room then has.
# What a receiver leaves to `on_commit` runs once the table has been told.
transaction_ending = Signal()


class RoomTransaction:
    """What one transaction does to a room. It gathers the writes and the events, and `finish` stores them."""

    def __init__(self, kept: KeptRoom) -> None:
        self.kept, self.state, self.room = kept, kept.state, kept.room
        self.start_seq = kept.state.last_event
        self.changed_fields: set[str] = set()
        self.posted: list[Message] = []
        self.revised: list[Message] = []
        self.ended: list[Turn] = []
        self.refreshes_table = self.refreshes_values = False
        self.updated_by_hand: Collection[str] = ()

    @property
    def seats(self) -> list[PresentSeat]:
        return self.kept.seats

    @property
    def open_turns(self) -> list[Turn]:
        return self.kept.open_turns

    def in_room_language(self) -> translation.override:
        """For what the table will read. The admin and REST otherwise speak their caller's language."""
        return translation.override(self.room.language)

    def seat_numbered(self, number: int | None) -> PresentSeat | None:
        return next((seat for seat in self.seats if seat.number == number), None)

    def notice_write(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        """Wraps each statement, so that no write can leave a part of the kept room out of date."""
        if written := WRITTEN_TABLE.match(sql):
            self.kept.forget(*(part for part in parts_read_from(written[1]) if part not in self.updated_by_hand))
        return execute(sql, *arguments)

    @contextmanager
    def keeping(self, *parts: str) -> Iterator[None]:
        """For the writes of every turn: the caller keeps these parts of the kept room true, to save reading them."""
        self.updated_by_hand = parts
        try:
            yield
        finally:
            self.updated_by_hand = ()

    def save(self, **fields: Any) -> None:
        """Sets fields of the state. They are written when the transaction ends."""
        for name, value in fields.items():
            setattr(self.state, name, value)
            self.kept.forget(*MADE_FROM_COLUMN.get(name, ()))
        self.changed_fields.update(fields)

    def save_room(self, **fields: Any) -> None:
        """Sets the room's own settings, and writes them at once."""
        for name, value in fields.items():
            setattr(self.room, name, value)
        self.room.save(update_fields=fields)

    def next_seq(self) -> int:
        self.save(last_event=self.state.last_event + 1)
        return self.state.last_event

    def post(self, kind: str, key: str = "", **fields: Any) -> Message:
        """Adds a message to the story. It is stored when the change ends."""
        seq = self.next_seq()
        message = Message(room=self.room, seq=seq, changed_seq=seq, kind=kind, key=key or f"line-{seq}", **fields)
        self.posted.append(message)
        return message

    def tell(self, text: str, audience: Audience = None, level: str = "info", turn: Turn | None = None) -> None:
        self.post(Message.Kind.NOTICE, text=text, audience=audience, turn=turn, details={"level": level})

    def tell_keepers(self, text: str, level: str = "warn", turn: Turn | None = None) -> None:
        self.tell(text, KEEPERS, level, turn)

    def revise(self, message: Message, **fields: Any) -> None:
        for name, value in (fields | {"changed_seq": self.next_seq()}).items():
            setattr(message, name, value)
        message.save(update_fields=[*fields, "changed_seq"])
        self.revised.append(message)

    def remove(self, messages: QuerySet[Message]) -> None:
        standing = messages.filter(is_removed=False)
        if removed := list(standing.select_related("turn").only("kind", "key", "audience", "turn__number")):
            seq = self.next_seq()
            standing.update(is_removed=True, changed_seq=seq)
            for message in removed:
                message.is_removed, message.changed_seq = True, seq
            self.revised += removed

    def remove_from_turn(self, messages: QuerySet[Message]) -> None:
        """They leave their turn first, or their retraction would name it as undone."""
        messages = Message.objects.filter(pk__in=list(messages.values_list("pk", flat=True)))
        messages.update(turn=None)
        self.remove(messages)

    def give_to_turn(self, lines: Collection[Line], turn: Turn) -> None:
        """For stored lines that have no turn yet, such as the inputs of a round."""
        if lines:
            move_lines(self.kept.story, lines, turn.number)
            with self.keeping("story", "handouts"):
                self.room.messages.filter(seq__in=[line.seq for line in lines]).update(turn=turn)

    def add_turn(self, **fields: Any) -> Turn:
        self.save(last_turn=self.state.last_turn + 1)
        ahead = self.open_turns
        with self.keeping("story"):
            turn = Turn.objects.create(room=self.room, number=self.state.last_turn, **fields)
        self.kept.open_turns = [*ahead, turn]
        return turn

    def update_turn(self, turn: Turn, **fields: Any) -> None:
        """For an open turn."""
        for name, value in fields.items():
            setattr(turn, name, value)
        turns = [turn if other == turn else other for other in self.open_turns]
        # The lines of a turn that did not finish leave the story.
        with self.keeping(*(["story"] if turn.status in (*Turn.OPEN, Turn.Status.DONE) else [])):
            Turn.objects.filter(pk=turn.pk).update(**fields)
        self.kept.open_turns = [other for other in turns if other.status in Turn.OPEN]

    def end_turn(self, turn: Turn, **fields: Any) -> None:
        """Call it after posting the turn's messages."""
        self.update_turn(turn, ended_seq=self.next_seq(), **fields)
        self.ended.append(turn)
        self.refresh()

    @contextmanager
    def editing_world(self, *, by_hand: bool = True) -> Iterator[World]:
        """The room's world as it is now. What the block does to it is stored, and shown to the table. Do not nest it.

        What is changed `by_hand`, which is anything but a turn and its undo, stays when an earlier turn is undone.
        """
        before, world = self.kept.world, self.kept.world.copy()
        yield world
        assert self.kept.world is before, "Another edit of the world came within this one, and would be lost."
        if by_hand:
            record_edits(world, before, self.kept.settled_turn)
        self.save(**changed_columns(self.state, world))
        self.store_variables(before, world)
        if world.declarations is before.declarations:
            self.kept.world = replace(world.copy(), notices=(), places_set=())
        else:
            # Once read again, it shares its declarations with other rooms.
            self.kept.forget("world")
        self.refresh_values()

    def store_variables(self, before: World, world: World) -> None:
        new = []
        for name, declaration in world.declarations.items():
            value, script = world.values[name], world.declared_by.get(name, "")
            fields = {} if name in before.values and same(before.values[name], value) else {"value": value}
            if (declaration, script) != (before.declarations.get(name), before.declared_by.get(name, "")):
                fields |= {"definition": declaration.model_dump(mode="json"), "declared_by": script}
            if name not in before.declarations:
                new.append(Variable(room=self.room, name=name, **fields))
            elif fields:
                with self.keeping("variable_ids"):
                    self.room.variables.filter(name=name).update(**fields)
        Variable.objects.bulk_create(new)
        if gone := before.declarations.keys() - world.declarations.keys():
            self.room.variables.filter(name__in=gone).delete()

    def refresh(self) -> None:
        """Sends each seat the presence and its state, if they come out different."""
        self.refreshes_table = True

    def refresh_values(self, *, renders: bool = True) -> None:
        """Like `refresh`, with the variables, sheets and sidebars too. `renders` also has the sidebars drawn again."""
        self.refreshes_table = self.refreshes_values = True
        if renders and self.kept.rules.renders:
            self.save(render_due=self.state.last_event + 1)

    def finish(self) -> EventBatch | None:
        if self.refreshes_table and self.state.last_event == self.start_seq:
            # A refresh takes a number too, so that a socket which misses it can tell.
            self.next_seq()
        self.store_messages()
        if (waits := waiting_since(self.kept)) != self.state.waiting_since:
            self.save(waiting_since=waits)
        self.state.save(update_fields=self.changed_fields)
        return self.batch() if self.state.last_event > self.start_seq else None

    def store_messages(self) -> None:
        has_handout = any(message.kind in Message.HANDOUTS for message in self.posted)
        with self.keeping("story", *([] if has_handout else ["handouts"])):
            Message.objects.bulk_create(self.posted)
        if self.kept.has_read("story"):
            for message in self.posted:
                add_message(self.kept.story, message)
            for turn in self.kept.history[:-MAX_VERBATIM]:
                del self.kept.story[turn.number]

    def batch(self) -> EventBatch:
        kept = self.kept
        viewers = [seat for seat in self.seats if seat.online]
        return EventBatch(
            after=self.start_seq,
            through=self.state.last_event,
            events=events_of([*self.posted, *self.revised], self.ended, kept.user, self.start_seq),
            listeners=listeners(self.seats),
            table=table_state(kept) if self.refreshes_table and viewers else None,
            values=values_state(kept, viewers) if self.refreshes_values and viewers else None,
        )


@contextmanager
def lock_room(room_id: int) -> Iterator[RoomTransaction]:
    """Keep the block short: on SQLite it holds the write lock of every room. Do not nest it."""
    with transaction.atomic():
        change = RoomTransaction(lock_and_read(room_id))
        with connection.execute_wrapper(change.notice_write):
            yield change
            with change.in_room_language():
                batch = change.finish()
                # After a rollback the kept room is not put back, since it holds what was rolled back.
                transaction.on_commit(lambda: put_back(change.kept), robust=True)
                if batch:
                    transaction.on_commit(lambda: broadcaster.publish(room_id, batch), robust=True)
                transaction_ending.send(RoomTransaction, change=change)


def lock_and_read(room_id: int) -> KeptRoom:
    """Giving the room a new version locks its row. If that replaces the version in memory, nothing is read."""
    row, version, kept = RoomState.objects.filter(pk=room_id), new_version(), take_out(room_id)
    if kept and row.filter(version=kept.state.version).update(version=version):
        kept.state.version = version
        return kept
    row.update(version=version)
    return KeptRoom(room_id)


def changed_columns(state: RoomState, world: World) -> dict[str, Any]:
    columns: dict[str, Any] = {name: getattr(world, name) for name in COLUMNS} | {"tree": world.tree.data}
    changed = {name: value for name, value in columns.items() if value is not getattr(state, name)}
    parts = {name: value for name, value in world.parts().items() if name not in COLUMNS}
    rebuilt = {"shape": world.tree.shape, "parts": parts}
    return changed | {name: value for name, value in rebuilt.items() if not same(value, getattr(state, name))}


def rewrite_patches(change: RoomTransaction, mention: str, rewrite: Callable[[Patch], Patch]) -> None:
    """The opening's, and those of the turns that mention this text."""
    change.save(opening_patch=rewrite(change.state.opening_patch))
    done = Turn.objects.filter(room=change.room, status=Turn.Status.DONE).alias(json=Cast("undo_patch", TextField()))
    mentioning = done.filter(json__contains=json.dumps(mention, ensure_ascii=False)[1:-1])
    for turn_id, patch in list(mentioning.values_list("pk", "undo_patch")):
        if (rewritten := rewrite(patch)) != patch:
            Turn.objects.filter(pk=turn_id).update(undo_patch=rewritten)

"""Moving a room to another server, and branching it. Each makes a new room whole, or makes nothing."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO, Any, Self

import pydantic
from asgiref.sync import async_to_sync
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, transaction
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from cards.models import Card
from hooks.base.errors import Refusal
from hooks.base.faults import describe_faults
from hooks.base.storage import GRACE, store_file
from hooks.models import Skill
from hooks.skills.files import check_slug
from hooks.skills.library import sync_folders
from rooms.actions.export_checks import checked_rows
from rooms.actions.rooms import require_staff
from rooms.actions.turns import seal_again, take_back_turns
from rooms.models import Message, Room, Seat, Turn
from rooms.store.changes import lock_room
from rooms.store.database import in_database
from rooms.store.exports import RoomRows, columns_of, dump_room, read_export, write_export
from rooms.store.kept import outdate, read_room
from rooms.store.members import Member, new_key, require_account
from rooms.store.table import table_state, values_state
from rooms.store.throttle import giving_way, import_slot
from rooms.turn.declarations import update_rules

# What reading a malformed document can raise. pydantic's and JSON's errors are ValueErrors.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, ValidationError)
# Each batch holds up other rooms' writes for a few milliseconds.
BATCH_SIZE = 50


def export_room(keeper: Member) -> HttpResponse:
    require_account(keeper)
    with import_slot(keeper):
        content = write_export(read_room(keeper.room.pk, dump_room))
    headers = {"Content-Disposition": f'attachment; filename="room-{keeper.room.pk}.zip"'}
    return HttpResponse(content, "application/zip", headers=headers)


def import_room(account: User, file: IO[bytes]) -> "RoomCopy":
    """Its seats keep their names and private lines, and need new links."""
    require_staff(account)
    sync_folders()
    try:
        with import_slot():
            document, files = read_export(file.read())
            rows = checked_rows(document, files)
            for name, content in files.items():
                store_file(name.partition("/")[0], content)
            return RoomCopy(rows, account).store()
    except (*MALFORMED, IntegrityError, DataError) as error:
        cause = describe_faults(error) if isinstance(error, pydantic.ValidationError) else repr(error)
        raise Refusal(_("This export is damaged: %(cause).300s"), cause=cause) from error


def branch_room(keeper: Member, turn: int) -> "RoomCopy":
    """A copy with the turns after that one taken back. 0 is the start of the story."""
    require_account(keeper)
    assert keeper.account
    with import_slot(keeper):
        rows = RoomRows(read_room(keeper.room.pk, dump_room))
        if turn and not any(one.number == turn and one.status == Turn.Status.DONE for one in rows.turns):
            raise Refusal(_("This room has no finished turn %(turn)d."), turn=turn)
        suffix = _(" (from turn %(turn)d)") % {"turn": turn}
        rows.room.name = rows.room.name[: Room.MAX_NAME - len(suffix)] + suffix
        for field in Room._meta.fields:
            if field.is_relation:
                setattr(rows.room, field.attname, getattr(keeper.room, field.attname))
        drop_later_lines(rows, turn)
        return RoomCopy(rows, keeper.account).store(taken_back=[one for one in rows.turns[::-1] if one.number > turn])


def drop_later_lines(rows: RoomRows, turn: int) -> None:
    """Undo would leave the talk, rolls, notes, handouts and waiting actions from after the next turn began."""
    later = [line for line in rows.messages if line.turn and line.turn.number > turn]
    if starts := [line.seq for line in later if line.kind in Message.INPUTS]:
        end = max([min(starts), *(one.ended_seq or 0 for one in rows.turns if one.number == turn)])
        rows.messages = [
            line for line in rows.messages if line.seq <= end or (line.turn and line.kind not in Message.FOR_NEXT_TURN)
        ]
        rows.state.declared_seats = []


def discard_unfinished_copies() -> None:
    """Those of a server that was killed."""
    Room.objects.filter(is_whole=False, created_at__lt=timezone.now() - GRACE).delete()


class RoomCopy:
    """A new room in the making, from unsaved rows."""

    def __init__(self, rows: RoomRows, account: User) -> None:
        self.rows, self.room, self.account = rows, rows.room, account
        self.warnings: list[str] = []
        self.added_to_library: list[Card | Skill] = []

    def store(self, taken_back: Sequence[Turn] = ()) -> Self:
        """On SQLite each transaction holds up every room, so the story goes in batches that queue with the turns."""
        room = self.room
        self.store_all_but_story()
        try:
            for batch in chain(batches(self.rows.turns), batches(self.rows.messages)):
                async_to_sync(in_database)(self.store_rows, batch)
            outdate(Room.objects.filter(pk=room.pk))
            for batch in batches(taken_back):
                async_to_sync(in_database)(self.take_back, batch)
            self.warnings = list(dict.fromkeys([*self.warnings, *update_rules(room.pk)]))
            # Whatever cannot be shown to the table is found now, while the room can still be deleted.
            read_room(room.pk, lambda kept: (table_state(kept), values_state(kept, kept.seats), kept.handouts))
        except Exception:
            for row in (room, *self.added_to_library):
                row.delete()
            raise
        with lock_room(room.pk) as change:
            change.save_room(is_whole=True)
        return self

    @transaction.atomic
    def store_all_but_story(self) -> None:
        rows, room = self.rows, self.room
        room.is_whole = False
        room.save()
        room.keepers.add(self.account)
        for seat in rows.seats:
            seat.key_hash, seat.issued_by = Seat.UNLINKED + new_key(), self.account
        for turn in rows.turns:
            turn.status = Turn.Status.CANCELLED if turn.status in Turn.OPEN else turn.status
        for imported in rows.imports:
            imported.card = self.card_in_library(imported.card)
        for skill, script in zip(rows.skills, rows.skill_scripts, strict=True):
            script.enabled_skill = room.enabled_skills.create(skill=self.skill_in_library(skill))
        rows.state.summary = max(rows.summaries, key=lambda summary: summary.through, default=None)
        scripts = [*rows.skill_scripts, *rows.card_scripts]
        for table in (rows.variables, rows.seats, rows.characters, rows.imports, scripts, rows.summaries, [rows.state]):
            if table:
                self.store_rows(table)

    def store_rows(self, rows: Sequence[Any]) -> None:
        for row in rows:
            row.room = self.room
        type(rows[0]).objects.bulk_create(rows)

    def take_back(self, turns: list[Turn]) -> None:
        with lock_room(self.room.pk) as change:
            self.warnings += take_back_turns(change, turns) + seal_again(change, turns[-1].number)

    def card_in_library(self, card: Card) -> Card:
        card.owner, card.digest = self.account, hashlib.sha256(card.content.encode()).hexdigest()
        if same := Card.objects.usable_by(self.account).filter(digest=card.digest).defer("content").first():
            return same
        card.save()
        self.added_to_library.append(card)
        return card

    def skill_in_library(self, skill: Skill) -> Skill:
        """A skill from a server's folder follows this server's version of it. Nothing in the library is replaced."""
        namesakes = list(Skill.objects.nearest_first(self.account).filter(slug__iexact=skill.slug))
        for other in namesakes:
            is_same = all(getattr(other, name) == getattr(skill, name) for name in columns_of(Skill))
            if is_same or (skill.folder_name and other.folder_name):
                return other
        if namesakes and namesakes[0].owner == self.account:
            warning = _("Your library has another skill “%(id)s”, so the room plays with that one.")
            self.warnings.append(warning % {"id": skill.slug})
            return namesakes[0]
        skill.owner, skill.slug, skill.folder_name = self.account, check_slug(skill.slug), ""
        skill.save()
        self.added_to_library.append(skill)
        self.warnings.append(_("The skill “%(id)s” has been added to your library.") % {"id": skill.slug})
        return skill


def batches(rows: Sequence[Any]) -> Iterator[list[Any]]:
    return giving_way(list(rows[start : start + BATCH_SIZE]) for start in range(0, len(rows), BATCH_SIZE))

"""Moving a room to another server, and branching it. Each makes a new room whole, or makes nothing."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import pydantic
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, transaction
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic_core import to_json

from cards.models import Card
from hooks.base.errors import Refusal
from hooks.base.json_data import describe_faults
from hooks.base.storage import GRACE, store_file
from hooks.models import Skill
from hooks.skills.files import check_slug
from hooks.skills.library import sync_folders
from rooms.actions.referee import seal_again
from rooms.actions.room_checks import check_room
from rooms.actions.rooms import require_staff
from rooms.actions.turns import take_back_turns
from rooms.models import Room, Seat, Turn
from rooms.store.changes import lock_room
from rooms.store.database import in_database_queue
from rooms.store.exports import RoomRows, columns_of, dump_room, read_export, read_rows, write_export
from rooms.store.kept import outdate, read_room
from rooms.store.members import Member, new_key, require_account
from rooms.store.table import table_state, values_state
from rooms.store.throttle import import_slot
from rooms.turn.declarations import update_rules

# What reading a malformed document can raise. pydantic's and JSON's errors are ValueErrors.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, ValidationError)
BATCH_ROWS = 50


@dataclass(frozen=True)
class RoomCopy:
    room: Room
    warnings: list[str]


def export_room(keeper: Member) -> HttpResponse:
    require_account(keeper)
    with import_slot(keeper):
        content = write_export(read_room(keeper.room.pk, dump_room))
    headers = {"Content-Disposition": f'attachment; filename="room-{keeper.room.pk}.zip"'}
    return HttpResponse(content, "application/zip", headers=headers)


def import_room(account: User, file: IO[bytes]) -> RoomCopy:
    """Its seats keep their names and private lines, and need new links."""
    require_staff(account)
    sync_folders()
    try:
        with import_slot():
            document, files = read_export(file.read())
            check_room(rows := read_rows(document), files)
            for name, content in files.items():
                store_file(name.partition("/")[0], content)
            return store_copy(rows, account)
    except (*MALFORMED, IntegrityError, DataError) as error:
        cause = describe_faults(error) if isinstance(error, pydantic.ValidationError) else repr(error)
        raise Refusal(_("This export is damaged: %(cause).300s"), cause=cause) from error


def branch_room(keeper: Member, turn: int) -> RoomCopy:
    """A copy with the turns after that one taken back. 0 is the start of the story."""
    require_account(keeper)
    assert keeper.account
    with import_slot(keeper):
        rows = read_rows(json.loads(to_json(read_room(keeper.room.pk, dump_room))))
        if turn and not any(one.number == turn and one.status == Turn.Status.DONE for one in rows.turns):
            raise Refusal(_("This room has no finished turn %(turn)d."), turn=turn)
        suffix = _(" (from turn %(turn)d)") % {"turn": turn}
        rows.room.name = rows.room.name[: Room.MAX_NAME - len(suffix)] + suffix
        for field in Room._meta.fields:
            if field.is_relation:
                setattr(rows.room, field.attname, getattr(keeper.room, field.attname))
        return store_copy(rows, keeper.account, taken_back=[one for one in rows.turns[::-1] if one.number > turn])


def store_copy(rows: RoomRows, account: User, taken_back: Sequence[Turn] = ()) -> RoomCopy:
    """A long story is stored in batches, since on SQLite each transaction holds up every room."""
    room = rows.room
    warnings = store_table(rows, account)
    try:
        for batch in chain(batches(rows.turns), batches(rows.messages)):
            in_database_queue(store_rows, room, batch)
        outdate(Room.objects.filter(pk=room.pk))
        for batch in batches(taken_back):
            warnings += in_database_queue(take_back_in, room, batch)
        warnings += update_rules(room.pk)
        # Whatever cannot be shown to the table is found now, while the room can still be deleted.
        read_room(room.pk, lambda kept: (table_state(kept), values_state(kept, kept.seats), kept.handouts))
    except Exception:
        room.delete()
        raise
    with lock_room(room.pk) as change:
        change.save_room(is_whole=True)
    return RoomCopy(room, list(dict.fromkeys(warnings)))


def batches(rows: Sequence[Any]) -> Iterator[list[Any]]:
    return (list(rows[start : start + BATCH_ROWS]) for start in range(0, len(rows), BATCH_ROWS))


def store_rows(room: Room, rows: Sequence[Any]) -> None:
    for row in rows:
        row.room = room
    type(rows[0]).objects.bulk_create(rows)


def take_back_in(room: Room, turns: list[Turn]) -> list[str]:
    with lock_room(room.pk) as change:
        return take_back_turns(change, turns) + seal_again(change, turns[-1].number)


def discard_unfinished_copies() -> None:
    """Those of a server that was killed."""
    Room.objects.filter(is_whole=False, created_at__lt=timezone.now() - GRACE).delete()


@transaction.atomic
def store_table(rows: RoomRows, account: User) -> list[str]:
    """All but the story. Gives warnings."""
    room, warnings = rows.room, list[str]()
    room.is_whole = False
    room.save()
    room.keepers.add(account)
    for seat in rows.seats:
        seat.key_hash, seat.issued_by = Seat.UNLINKED + new_key(), account
    for turn in rows.turns:
        turn.status = Turn.Status.CANCELLED if turn.status in Turn.OPEN else turn.status
    for imported in rows.imports:
        imported.card = card_in_library(imported.card, account)
    for skill, script in rows.skills:
        script.enabled_skill = room.enabled_skills.create(skill=skill_in_library(skill, account, warnings))
    rows.state.summary = max(rows.summaries, key=lambda summary: summary.through, default=None)
    scripts = [*(script for _skill, script in rows.skills), *rows.card_scripts]
    for table in (rows.variables, rows.seats, rows.characters, rows.imports, scripts, rows.summaries, [rows.state]):
        if table:
            store_rows(room, table)
    return warnings


def card_in_library(card: Card, account: User) -> Card:
    card.owner, card.digest = account, hashlib.sha256(card.content.encode()).hexdigest()
    if same := Card.objects.usable_by(account).filter(digest=card.digest).defer("content").first():
        return same
    card.save()
    return card


def skill_in_library(skill: Skill, account: User, warnings: list[str]) -> Skill:
    """A skill from a server's folder follows this server's version of it. Nothing in the library is replaced."""
    namesakes = list(Skill.objects.nearest_first(account).filter(slug__iexact=skill.slug))
    for other in namesakes:
        is_same = all(getattr(other, name) == getattr(skill, name) for name in columns_of(Skill))
        if is_same or (skill.folder_name and other.folder_name):
            return other
    if namesakes and namesakes[0].owner == account:
        warning = _("Your library has another skill “%(id)s”, so the room plays with that one.")
        warnings.append(warning % {"id": skill.slug})
        return namesakes[0]
    skill.owner, skill.slug, skill.folder_name = account, check_slug(skill.slug), ""
    skill.save()
    warnings.append(_("The skill “%(id)s” has been added to your library.") % {"id": skill.slug})
    return skill

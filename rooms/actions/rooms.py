"""Making a room, changing its settings and deleting it."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from hooks.base.errors import require_unchanged
from rooms.actions import rounds
from rooms.errors import Forbidden
from rooms.game.people import read_name
from rooms.models import Room, RoomState
from rooms.store.changes import lock_and_read, lock_room
from rooms.store.files import discard_files_of
from rooms.store.members import Member, require_account
from rooms.turn.runner import runner


@transaction.atomic
def create_room(account: User, name: str, **fields: Any) -> Room:
    """Takes the other settings of `Room` too."""
    require_staff(account)
    require_right_to_cap(account, fields.get("daily_tokens") is not None)
    room = Room.objects.create(name=read_name(name, Room.MAX_NAME), **fields)
    room.keepers.add(account)
    RoomState.objects.create(room=room)
    return room


def require_staff(account: User) -> None:
    if not (account.is_active and account.is_staff):
        raise Forbidden(_("Only a keeper can do that."))


def update_room(keeper: Member, seen: Mapping[str, Any] | None = None, **fields: Any) -> Room:
    """Changes the fields that `create_room` takes. `seen` holds those that were on screen, as `Room` stores them."""
    if "name" in fields:
        fields["name"] = read_name(fields["name"], Room.MAX_NAME)
    with lock_room(keeper.room.pk) as change:
        require_account(keeper)
        room = change.room
        stored = {name: room.serializable_value(name) for name in seen or {}}
        require_unchanged(seen, stored, _("The room's settings have changed since you opened them."))
        require_right_to_cap(keeper.account, fields.get("daily_tokens", room.daily_tokens) != room.daily_tokens)
        rounds.save_settings(change, **fields)
        change.refresh_values()
    return room


def require_right_to_cap(account: User | None, is_changing_it: bool) -> None:
    if is_changing_it and not (account and account.is_superuser):
        raise Forbidden(_("Only a superuser can change a room's cap on tokens."))


def delete_room(keeper: Member) -> None:
    """Its sockets close at the next poll."""
    # Not `lock_room`, which ends by storing the room's state.
    with transaction.atomic():
        open_ids = [turn.pk for turn in lock_and_read(keeper.room.pk).open_turns]
        require_account(keeper)
        discard_files_of(keeper.room)
        Room.objects.filter(pk=keeper.room.pk).delete()
    runner.abandon(open_ids)

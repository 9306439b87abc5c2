"""Making, changing and deleting rooms."""

import re
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from hooks.values import clean_text
from rooms.changes import changing
from rooms.members import Member, require_keeper
from rooms.models import Room, RoomState

INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")


@transaction.atomic
def create_room(account: User, name: str, **fields: Any) -> Room:
    """Takes `locale` and `model_profile` too."""
    room = Room.objects.create(name=read_name(name, Room.MAX_NAME), **fields)
    room.keepers.add(account)
    RoomState.objects.create(room=room)
    return room


def update_room(keeper: Member, **fields: Any) -> Room:
    """Changes the room's `name`, `locale` or `model_profile`."""
    require_keeper(keeper)
    if "name" in fields:
        fields["name"] = read_name(fields["name"], Room.MAX_NAME)
    with changing(keeper.room.pk) as change:
        for name, value in fields.items():
            setattr(change.room, name, value)
        change.room.save(update_fields=fields)
        change.refresh()
    return change.room


def delete_room(keeper: Member) -> None:
    """Its sockets close when their feed next polls."""
    require_keeper(keeper)
    with changing(keeper.room.pk):
        Room.objects.filter(pk=keeper.room.pk).delete()


def read_name(text: str, limit: int) -> str:
    """One line, without the control characters that could disguise it."""
    name = " ".join(INVISIBLE.sub(" ", clean_text(text)).split())
    if not 1 <= len(name) <= limit:
        raise Refusal(_("A name must have from 1 to %(limit)d characters.") % {"limit": limit})
    return name

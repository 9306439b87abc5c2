"""Who sits at the table: invites, the room's shared link, and players' characters."""

import json
from dataclasses import dataclass
from typing import IO

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from cards.library import read_upload, store_portrait
from cards.macros.syntax import ANY_USER
from cards.split import character_of
from hooks.errors import Refusal
from rooms.actions.answers import Answer, card_facts
from rooms.actions.rooms import read_name
from rooms.changes import Change, changing
from rooms.errors import Forbidden
from rooms.keys import hash_of, new_key
from rooms.members import Member, require_keeper
from rooms.models import Room, Seat
from rooms.models.seat import MAX_NAME, first_player
from rooms.variables.store import editing_world

MAX_SEATS = 200


@dataclass(frozen=True)
class Invite:
    seat: Seat
    # Shown once, and stored only as a hash.
    key: str


def invite(keeper: Member, name: str, role: str = Seat.Role.PLAYER) -> Invite:
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        return add_seat(change, name, role, keeper.account)


def remove_seat(keeper: Member, seat_id: int) -> None:
    """Its key stops working, and its sockets close."""
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        change.room.seats.filter(pk=seat_id).delete()
        change.refresh()


def open_room_link(keeper: Member) -> str:
    """Gives the key on which newcomers seat themselves. Any earlier one stops working."""
    key = new_key()
    store_link(keeper, hash_of(key))
    return key


def revoke_room_link(keeper: Member) -> None:
    """Those who came by it keep their seats."""
    store_link(keeper, "")


def store_link(keeper: Member, link_hash: str) -> None:
    require_keeper(keeper)
    Room.objects.filter(pk=keeper.room.pk).update(link_hash=link_hash)


def join_by_link(link: str, name: str) -> Invite:
    if not (room := Room.objects.filter(link_hash=hash_of(link)).first()):
        raise Forbidden(_("This link is not valid. Ask your keeper for a new one."))
    with changing(room.pk) as change:
        require_free_name(room, read_name(name, MAX_NAME))
        return add_seat(change, name, Seat.Role.PLAYER, None)


def add_seat(change: Change, name: str, role: str, issued_by: User | None) -> Invite:
    if change.room.seats.count() >= MAX_SEATS:
        raise Refusal(_("A room has at most %(count)d seats.") % {"count": MAX_SEATS})
    key = new_key()
    seat = change.room.seats.create(
        name=read_name(name, MAX_NAME), role=role, key_hash=hash_of(key), issued_by=issued_by
    )
    if not seat.is_keeper and ANY_USER in json.dumps(change.state.tree):
        with editing_world(change) as world:
            world.name_user(first_player(change.seats))
    change.refresh()
    return Invite(seat, key)


def require_free_name(room: Room, name: str) -> None:
    taken = {name.casefold() for names in room.seats.values_list("name", "character_name") for name in names}
    if name.casefold() in taken:
        raise Refusal(_("Someone at this table is already called “%(name)s”.") % {"name": name})


def import_character(member: Member, file: IO[bytes], filename: str) -> Answer:
    """Gives the seat a card's name, portrait and description, and nothing that runs or changes the world."""
    if not (seat := member.seat):
        raise Refusal(_("A character needs a seat. To install the card in the room, use .import <file> world."))
    _content, read = read_upload(file, filename)
    character = character_of(read.card)
    warnings = [*read.warnings, *character.stripped]
    name = read_name(character.name[:MAX_NAME], MAX_NAME)
    portrait = store_portrait(read.portrait)
    with changing(seat.room_id) as change:
        Seat.objects.filter(pk=seat.pk).update(
            character_name=name, character_description=character.description, portrait=portrait
        )
        change.refresh()
    return Answer(_("You now play %(name)s.") % {"name": name}, warnings, card_facts(read.card))

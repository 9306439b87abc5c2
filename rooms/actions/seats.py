"""A room's seats, and the links that lead to them."""

from collections.abc import Iterable
from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal, Stale, require_found, require_unchanged
from rooms.actions import characters, openings, turns, variables
from rooms.errors import Forbidden, TooFast
from rooms.game.people import comparable, looks_like, read_persons_name
from rooms.models import Character, Room, Seat
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.members import Member, hash_of, lock_as_keeper, new_key, require_account
from rooms.store.throttle import network_of
from rooms.turn.queue import start_round_if_complete

MAX_SEATS = 200
# That one address may take by a room's link. Friends at one table often share a router.
MAX_SEATS_PER_ADDRESS = 16


class Invite(NamedTuple):
    seat: Seat
    # Shown once, and stored only as a hash.
    key: str


def invite(keeper: Member, name: str, role: str = Seat.Role.PLAYER, last_seat: int | None = None) -> Invite:
    """`last_seat` is the id of the newest seat that was on screen, or 0. It stops a double click inviting twice."""
    name = read_persons_name(name)
    with lock_as_keeper(keeper) as change:
        if last_seat is not None and change.room.seats.filter(number__gt=last_seat, name=name).exists():
            raise Stale(_("%(name)s has a seat already. If its link is lost, issue a new one."), name=name)
        return add_seat(change, name, role, issued_by=keeper.account)


def own_seat_key(keeper: Member) -> str:
    """The key to the account's own keeper seat, which is made on first use."""
    with lock_room(keeper.room.pk) as change:
        require_account(keeper)
        issued = change.room.seats.filter(role=Seat.Role.KEEPER, issued_by=keeper.account)
        for seat in issued:
            if seat.key_hash == hash_of(key := derived_key(seat)):
                return key
        with change.in_room_language():
            copied = issued.filter(name=_("Game master"), key_hash__startswith=Seat.UNLINKED).first()
            seat = copied or add_seat(change, _("Game master"), Seat.Role.KEEPER, issued_by=keeper.account).seat
        seat.key_hash = hash_of(key := derived_key(seat))
        seat.save(update_fields=["key_hash"])
        change.refresh_values()
    return key


def derived_key(seat: Seat) -> str:
    """Keys are not stored, and a fresh one would close the table on the keeper's other devices."""
    return salted_hmac("own-seat", f"{seat.pk} {seat.created_at.isoformat()}", algorithm="sha256").hexdigest()[:32]


def reissue_link(keeper: Member, seat_id: int, seen: str | None = None) -> Invite:
    """Gives the seat a new key. The old one stops working, and its sockets close. `seen` is a `key_hash`."""
    with lock_as_keeper(keeper) as change:
        seat = require_seat(change, seat_id)
        require_unchanged(seen, seat.key_hash, variables.changed_since(seat.name))
        return Invite(seat, change_key(change, seat, keeper.account))


def change_key(change: RoomTransaction, seat: Seat, issuer: User | None) -> str:
    seat.key_hash, seat.issued_by = hash_of(key := new_key()), issuer
    seat.save(update_fields=["key_hash", "issued_by"])
    seat.connections.all().delete()
    change.refresh_values()
    return key


def remove_seat(keeper: Member, seat_id: int) -> None:
    """Its key stops working, its sockets close, and its inputs that are waiting are not played."""
    with lock_as_keeper(keeper) as change:
        unseat(change, require_seat(change, seat_id))


def require_seat(change: RoomTransaction, seat_id: int) -> Seat:
    return require_found(change.room.seats.filter(number=seat_id).first(), _("That seat has left the table."))


def unseat(change: RoomTransaction, seat: Seat) -> None:
    turns.withdraw_inputs(change, seat)
    with change.editing_world() as world:
        characters.leave_character(change, world, seat)
    change.room.characters.filter(owner_number=seat.number).update(owner_number=None)
    seat.delete()
    start_round_if_complete(change)


def open_room_link(keeper: Member, seen: str | None = None) -> str:
    """Gives the key on which newcomers seat themselves. Any earlier one stops working. `seen` is a `link_hash`."""
    key = new_key()
    store_link(keeper, hash_of(key), seen)
    return key


def revoke_room_link(keeper: Member, seen: str | None = None) -> None:
    """Those who came by it keep their seats. `seen` is a `link_hash`."""
    store_link(keeper, "", seen)


def store_link(keeper: Member, link_hash: str, seen: str | None) -> None:
    with lock_as_keeper(keeper) as change:
        message = _("The room's link has changed since you looked, so nothing was done.")
        require_unchanged(seen, change.room.link_hash, message)
        change.save_room(link_hash=link_hash)


def join_by_link(link: str, name: str, address: str) -> Invite:
    invalid = Forbidden(_("This link is not valid. Ask your keeper for a new one."))
    if not (room := Room.objects.filter(link_hash=hash_of(link)).first()):
        raise invalid
    name, address_hash = read_persons_name(name), hash_of(f"{room.pk}:{network_of(address)}")
    with lock_room(room.pk) as change:
        if change.room.link_hash != room.link_hash:
            raise invalid
        if room.seats.filter(address_hash=address_hash).count() >= MAX_SEATS_PER_ADDRESS:
            refusal = _("%(count)d seats have been taken from your address. Ask your keeper for a link of your own.")
            raise TooFast(refusal, count=MAX_SEATS_PER_ADDRESS)
        if looks_like(name, room.seats.values_list("name", flat=True)):
            refusal = _(
                "“%(name)s” has a seat already. If it is yours, open the address from your other device, or ask your "
                "keeper for a new link. Otherwise choose another name."
            )
            raise Refusal(refusal, name=name)
        characters.require_free_name(room, name, besides=namesake(room.characters.free(), name))
        return add_seat(change, name, Seat.Role.PLAYER, address_hash=address_hash)


def add_seat(change: RoomTransaction, name: str, role: str, **fields: User | str | None) -> Invite:
    """A player takes up a character of their name that is free, or whose seat has gone. Others get a new one."""
    room, key, is_player = change.room, new_key(), role == Seat.Role.PLAYER
    if room.seats.count() >= MAX_SEATS:
        raise Refusal(_("A room has at most %(count)d seats."), count=MAX_SEATS)
    is_first_player = is_player and not room.seats.filter(role=role).exists()
    with change.editing_world() as world:
        seat = room.seats.create(number=world.new_number(), name=name, role=role, key_hash=hash_of(key), **fields)
        waiting = namesake(room.characters.filter(seat=None, owner_number=None), name) if is_player else None
        characters.take_up(change, world, seat, waiting or characters.own_character(change, seat, seat.number))
    if is_first_player:
        openings.name_first_player(change, seat.speaker)
    return Invite(seat, key)


def namesake(among: Iterable[Character], name: str) -> Character | None:
    return next((one for one in among if comparable(one.name) == comparable(name)), None)

"""A room and who has a place in it: its settings, its keepers' accounts, its seats and their links."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal, Stale, require_found, require_unchanged
from hooks.models import Skill
from rooms.actions import Answer, characters, openings, rounds, turns, variables
from rooms.errors import Forbidden, RoomGone, TooFast
from rooms.game.people import comparable, looks_like, read_name, read_persons_name
from rooms.models import Character, Room, RoomState, Seat
from rooms.store.changes import RoomTransaction, lock_and_read, lock_room
from rooms.store.files import discard_files_of
from rooms.store.members import Member, hash_of, lock_as_keeper, new_key, require_account
from rooms.store.throttle import network_of
from rooms.turn.declarations import apply_rules
from rooms.turn.queue import start_round_if_complete
from rooms.turn.runner import runner

MAX_SEATS = 200
# That one address may take by a room's link. Friends at one table often share a router.
MAX_SEATS_PER_ADDRESS = 16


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


def delete_room(keeper: Member) -> None:
    """Its sockets close at the next poll."""
    # Not `lock_room`, which ends by storing the room's state.
    with transaction.atomic():
        open_ids = [turn.pk for turn in lock_and_read(keeper.room.pk).open_turns]
        require_account(keeper)
        discard_files_of(keeper.room)
        Room.objects.filter(pk=keeper.room.pk).delete()
    runner.abandon(open_ids)


def add_keeper(keeper: Member, username: str) -> Answer:
    name = User.normalize_username(username).strip()
    with lock_room(keeper.room.pk) as change:
        require_account(keeper)
        if not (account := User.objects.filter(username=name, is_active=True, is_staff=True).first()):
            raise Refusal(_("There is no keeper's account called “%(name)s”."), name=name)
        change.room.keepers.add(account)
    return Answer(_("%(name)s now keeps this room too.") % {"name": account})


def remove_keeper(keeper: Member, username: str, revoke_links: bool = False) -> Answer:
    """The keeper seats that the account issued go too, since it may still hold their keys."""
    with lock_room(keeper.room.pk) as change:
        require_account(keeper)
        room = change.room
        if not (account := room.keepers.filter(username=username).first()):
            raise Refusal(_("“%(name)s” does not keep this room."), name=username)
        if not (others := list(room.keepers.exclude(pk=account.pk))):
            raise Refusal(_("A room needs at least one keeper."))
        room.keepers.remove(account)
        for seat in room.seats.filter(role=Seat.Role.KEEPER, issued_by=account):
            unseat(change, seat)
        warnings = hand_over_skills(change, account, keeper.account if keeper.account in others else others[0])
        warnings += what_is_kept(change, account, revoke_links)
    return Answer(_("%(name)s no longer keeps this room.") % {"name": username}, warnings)


def what_is_kept(change: RoomTransaction, leaver: User, revoke_links: bool) -> list[str]:
    """Tells of the cards and the links that a former keeper still holds. It can make those links stop working."""
    room, warnings = change.room, []
    if cards := ", ".join(room.imported_cards.filter(card__owner=leaver).values_list("name", flat=True)):
        warnings.append(_("%(name)s keeps these in their own library: %(cards)s.") % {"name": leaver, "cards": cards})
    seats = list(room.seats.filter(issued_by=leaver))
    if links := ", ".join([*map(str, seats), *([_("the room's link")] if room.link_hash else [])]):
        working = _("%(name)s may still hold these links, which work until you replace them: %(links)s.")
        revoked = _("These links no longer work, so make new ones: %(links)s.")
        warnings.append((revoked if revoke_links else working) % {"name": leaver, "links": links})
    if revoke_links:
        for seat in seats:
            change_key(change, seat, None)
        change.save_room(link_hash="")
    return warnings


def leave_unkept_rooms(account: User, successor: User) -> list[str]:
    """For an account that is no longer a superuser, and so has lost every room that is not shared with it."""
    warnings = []
    for room in Room.objects.filter(enabled_skills__skill__owner=account).exclude(keepers=account).distinct():
        with suppress(RoomGone), lock_room(room.pk) as change:
            heir = room.keepers.first() or successor
            warnings += [f"{room}: {text}" for text in hand_over_skills(change, account, heir)]
    return warnings


def hand_over_skills(change: RoomTransaction, leaver: User, heir: User | None) -> list[str]:
    """Whoever can edit a skill that runs in the room can print its secrets, so the room goes on with a copy."""
    warnings = []
    for enabled in change.room.enabled_skills.filter(skill__owner=leaver).select_related("skill"):
        skill, facts = enabled.skill, {"id": enabled.skill.slug, "name": heir}
        content = {name: getattr(skill, name) for name in ("description", "descriptions", "body", "source", "pictures")}
        copy, _is_new = Skill.objects.get_or_create(owner=heir, slug=skill.slug, defaults=content)
        if (copy.body, copy.source) == (skill.body, skill.source):
            enabled.skill = copy
            enabled.save()
            warnings.append(_("The room now runs a copy of the skill %(id)s, in the library of %(name)s.") % facts)
        else:
            enabled.delete()
            warnings.append(_("The skill %(id)s is disabled, because %(name)s has another of that id.") % facts)
    return [*warnings, *apply_rules(change)]


@receiver([post_save, pre_delete], sender=User)
def recheck_keeper_seats(instance: User, update_fields: Collection[str] | None = None, **_kwargs: object) -> None:
    """A keeper's seat works only while its account does. This closes at once the sockets of those that have stopped."""
    if update_fields != {"last_login"}:
        seats = Seat.objects.filter(role=Seat.Role.KEEPER, issued_by=instance)
        for room_id in set(seats.values_list("room_id", flat=True)):
            transaction.on_commit(partial(announce_seats, room_id))


def announce_seats(room_id: int) -> None:
    with suppress(RoomGone), lock_room(room_id) as change:
        # The account was written outside the room's lock, so the kept seats have not noticed.
        change.kept.forget("seats")
        change.refresh_values()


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

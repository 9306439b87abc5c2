"""What a keeper's account does with a room: making, changing, sharing and deleting it, and sitting down in it."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver
from django.utils import translation
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal, require_unchanged
from hooks.models import Skill
from rooms.actions.answers import Answer
from rooms.actions.inputs import change_pace
from rooms.actions.seats import add_seat, change_key, unseat
from rooms.errors import Forbidden, RoomGone
from rooms.game.people import read_name
from rooms.models import Room, RoomState, Seat
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.files import discard_files_of
from rooms.store.members import Member, hash_of, require_account
from rooms.turn.declarations import apply_rules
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
        if "pace" in fields:
            change_pace(change, fields.pop("pace"))
        change.save_room(**fields)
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
        with translation.override(change.room.language):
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
    with lock_room(keeper.room.pk) as change:
        require_account(keeper)
        discard_files_of(change.room)
        open_ids = [turn.pk for turn in change.open_turns]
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

"""The accounts that keep a room, and what becomes of their seats, links and skills when they lose it."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.models import Skill
from rooms.actions import Answer
from rooms.actions.seats import change_key, unseat
from rooms.errors import RoomGone
from rooms.models import Room, Seat
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.members import Member, require_account
from rooms.turn.declarations import apply_rules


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

"""The rows that every turn reads."""

from collections.abc import Iterable
from typing import TypedDict

from django.db.models import Exists, OuterRef
from django_stubs_ext import WithAnnotations

from rooms.models import Connection, Fact, HookScript, ImportedCard, RoomState, Seat, Turn, Variable
from rooms.queries import compiled_once


class Presence(TypedDict):
    online: bool


PresentSeat = WithAnnotations[Seat, Presence]


@compiled_once
def locked_state(room_id: int) -> Iterable[RoomState]:
    """The room's state, unless the room has gone. Its row is the room's lock."""
    return RoomState.objects.select_for_update(of=["self"]).select_related("room__model_profile").filter(pk=room_id)


@compiled_once
def seat_by_id(seat_id: int) -> Iterable[Seat]:
    return Seat.objects.select_related("room").filter(pk=seat_id)


@compiled_once
def seats_of(room_id: int) -> Iterable[PresentSeat]:
    return Seat.objects.filter(room_id=room_id).annotate(online=Exists(Connection.objects.filter(seat=OuterRef("pk"))))


@compiled_once
def open_turns(room_id: int) -> Iterable[Turn]:
    """In no order. Asked for one, SQLite would walk all the room's turns to find the open ones."""
    turns = Turn.objects.filter(room_id=room_id, status__in=Turn.OPEN)
    return turns.only("number", "status", "seat", "actor", "text", "table_rolls")


@compiled_once
def variables_of(room_id: int) -> Iterable[Variable]:
    return Variable.objects.filter(room_id=room_id)


@compiled_once
def hooks_of(room_id: int) -> Iterable[HookScript]:
    return HookScript.objects.filter(room_id=room_id).select_related("enabled_skill__skill")


@compiled_once
def cards_of(room_id: int) -> Iterable[tuple[str, int | None]]:
    return ImportedCard.objects.filter(room_id=room_id).values_list("card__digest", "greeting")


@compiled_once
def facts_of(room_id: int) -> Iterable[str]:
    return Fact.objects.filter(room_id=room_id).values_list("text", flat=True)

"""Rooms, and who has a place in them."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, IntegerField, ModelSerializer

from rooms.actions import copies, keepers, rooms, seats
from rooms.api.base import AccountView, RoomView, View
from rooms.api.routing import delete, get, patch, post, with_fields
from rooms.api.shapes import EARLIER_VALUES, AnswerSerializer, FileSerializer, WarningsSerializer, inline, texts
from rooms.models import Room, Seat
from rooms.store.kept import read_room
from rooms.store.members import link_warnings, play_url

MODELS = ["model_profile", "referee_profile"]
SETTINGS = ["name", "locale", "pace", "post_hours", "dice", "referee", "daily_tokens", "journal_with_cards", *MODELS]


class RoomSerializer(ModelSerializer[Room]):
    keepers = texts(source="keepers.all", read_only=True)

    class Meta:
        model = Room
        fields = ["id", *SETTINGS, "keepers"]
        extra_kwargs = {name: {"pk_field": IntegerField()} for name in MODELS}


class RoomChangeSerializer(RoomSerializer):
    was = EARLIER_VALUES

    class Meta(RoomSerializer.Meta):
        fields = [*RoomSerializer.Meta.fields, "was"]

    def validate_was(self, was: dict[str, Any]) -> dict[str, Any]:
        """A client may send back all that it read."""
        return {name: value for name, value in was.items() if name in SETTINGS}


class CopySerializer(WarningsSerializer):
    id = IntegerField(source="room.pk")


class RoomList(AccountView):
    @get("rooms/", gives=RoomSerializer(many=True))
    def list_rooms_that_you_keep(self) -> object:
        return Room.objects.kept_by(self.account).prefetch_related("keepers")

    @post("rooms/", takes=RoomSerializer, gives=RoomSerializer, status=201)
    def make_room(self) -> object:
        return rooms.create_room(self.account, **self.given)

    @post("rooms/import/", takes=FileSerializer, gives=CopySerializer, status=201)
    def make_room_from_export(self) -> object:
        return copies.import_room(self.account, self.given["file"])


class RoomSettings(RoomView):
    @get("", gives=RoomSerializer)
    def read_settings(self) -> object:
        return self.keeper.room

    @patch("", takes=RoomChangeSerializer, gives=RoomSerializer)
    def change_settings(self) -> object:
        return rooms.update_room(self.owner, **self.given)

    @delete("")
    def delete_room_and_its_story(self) -> None:
        rooms.delete_room(self.owner)

    @post("keepers/")
    @with_fields(username=CharField())
    def share_room_with_account(self) -> None:
        keepers.add_keeper(self.owner, **self.given)

    @delete("keepers/<str:username>/", gives=AnswerSerializer)
    @with_fields(revoke_links=BooleanField(default=False, help_text="The room's link, and the seats' that it made."))
    def take_room_from_account(self, username: str) -> object:
        return keepers.remove_keeper(self.owner, username, **self.given)

    @get("export/", gives={(200, "application/zip"): bytes})
    def export_room_without_keys_or_accounts(self) -> object:
        return copies.export_room(self.owner)

    @post("branch/", gives=CopySerializer, status=201)
    @with_fields(turn=IntegerField(min_value=0, help_text="The last turn that the copy has. 0 gives it none."))
    def copy_room_as_it_stood_after_turn(self) -> object:
        return copies.branch_room(self.owner, **self.given)

    @get("usage/", gives=inline("Usage", used=IntegerField(), cap=IntegerField()))
    def read_tokens_used_today(self) -> object:
        """Those of all model calls since midnight UTC. The cap is the room's own or the server's, and 0 means none."""
        room = self.keeper.room
        return {"used": read_room(room.pk, lambda kept: kept.state.tokens_today), "cap": room.token_cap}


class SeatSerializer(ModelSerializer[Seat]):
    id = IntegerField(source="number", read_only=True)
    online = BooleanField(read_only=True)
    character_name = serializers.SerializerMethodField(help_text="Empty while the seat goes by its own name.")

    class Meta:
        model = Seat
        fields = ["id", "name", "role", "character_name", "online"]

    def get_character_name(self, seat: Seat) -> str:
        return seat.speaker if seat.character.is_imported or seat.speaker != seat.name else ""


class LinkSerializer(WarningsSerializer):
    key = CharField(help_text="It is shown only once.")
    url = CharField()


class InviteSerializer(LinkSerializer):
    id = IntegerField(source="number")
    name = CharField()
    role = CharField()


def with_link(request: Request, invite: seats.Invite) -> dict[str, Any]:
    url = play_url(request.build_absolute_uri("/"), invite.seat.room, invite.key)
    return vars(invite.seat) | {"key": invite.key, "url": url, "warnings": link_warnings(url)}


class Seats(RoomView):
    def seat(self, seat_id: int) -> Seat:
        return get_object_or_404(self.keeper.room.seats, number=seat_id)

    @get("seats/", gives=SeatSerializer(many=True))
    def list_seats(self) -> object:
        return self.keeper.room.seats.with_presence()

    @post("seats/", takes=SeatSerializer, gives=InviteSerializer, status=201)
    def invite_someone(self) -> object:
        return with_link(self.request, seats.invite(self.keeper, **self.given))

    @delete("seats/<int:seat_id>/")
    def remove_seat_and_close_its_sockets(self, seat_id: int) -> None:
        seats.remove_seat(self.keeper, self.seat(seat_id).number)

    @post("seats/<int:seat_id>/link/", gives=InviteSerializer, status=201)
    def replace_link_of_seat(self, seat_id: int) -> object:
        return with_link(self.request, seats.reissue_link(self.keeper, self.seat(seat_id).number))

    @post("link/", gives=LinkSerializer, status=201)
    def make_or_replace_room_link(self) -> object:
        key = seats.open_room_link(self.keeper)
        url = play_url(self.request.build_absolute_uri("/"), self.keeper.room, key, is_room_key=True)
        return {"key": key, "url": url, "warnings": link_warnings(url)}

    @delete("link/")
    def revoke_room_link(self) -> None:
        seats.revoke_room_link(self.keeper)


class Joining(View):
    authentication_classes = ()
    permission_classes = ()

    @post("join/", gives=InviteSerializer, status=201)
    @with_fields(link=CharField(help_text="The key in the room's link."), name=CharField())
    def take_seat_by_room_link(self) -> object:
        return with_link(self.request, seats.join_by_link(**self.given, address=self.request.META["REMOTE_ADDR"]))

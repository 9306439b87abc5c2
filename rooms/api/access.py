"""Finds out who is calling, and what they are in the room that the route names."""

from functools import cached_property

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework.exceptions import NotFound
from rest_framework.views import APIView

from rooms.errors import Forbidden
from rooms.members import Member, require_keeper
from rooms.models import Room, Seat


class AccountView(APIView):
    @property
    def account(self) -> User:
        if not isinstance(self.request.user, User):
            raise Forbidden(_("This needs a keeper's account token, not a seat key."))
        return self.request.user


class RoomView(AccountView):
    """For routes under /api/rooms/<room_id>/. To anyone outside a room, it does not exist."""

    @cached_property
    def member(self) -> Member:
        seat, room_id = self.request.auth, self.kwargs["room_id"]
        if not isinstance(seat, Seat):
            return Member(get_object_or_404(Room.objects.kept_by(self.account), pk=room_id), self.account)
        if seat.room_id != room_id:
            raise NotFound(_("This seat belongs to another room."))
        return Member.of_seat(seat)

    @property
    def keeper(self) -> Member:
        require_keeper(self.member)
        return self.member

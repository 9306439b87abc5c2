"""Finds out who is calling, and what they are in the room that the route names."""

from functools import cached_property
from typing import cast

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.views import APIView

from rooms.errors import Forbidden
from rooms.models import Room, Seat
from rooms.store.members import Member, require_keeper


def require_account(request: Request) -> None:
    if isinstance(request.auth, Seat):
        raise Forbidden(_("This needs a keeper's account token, not a seat key."))


class AccountView(APIView):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        require_account(request)

    @property
    def account(self) -> User:
        return cast(User, self.request.user)


class RoomView(APIView):
    """For routes under /api/rooms/<room_id>/. To anyone outside a room, it does not exist."""

    @cached_property
    def member(self) -> Member:
        seat, room_id = self.request.auth, self.kwargs["room_id"]
        if not isinstance(seat, Seat):
            account = cast(User, self.request.user)
            return Member(get_object_or_404(Room.objects.kept_by(account), pk=room_id), account)
        if seat.room_id != room_id:
            raise NotFound(_("This seat belongs to another room."))
        return Member.of_seat(seat)

    @property
    def keeper(self) -> Member:
        """For routes that read rows themselves. Actions make their own check."""
        require_keeper(self.member)
        return self.member

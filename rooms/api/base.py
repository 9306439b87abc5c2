"""What every view is built from: who is calling, what they sent, and refusals. The rules are in `rooms.actions`."""

from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any, cast

from django.contrib.auth.models import User
from django.core.exceptions import ObjectDoesNotExist, SuspiciousOperation
from django.db import IntegrityError
from django.db.models import ProtectedError
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import translation
from django.utils.translation import gettext as _
from rest_framework import parsers
from rest_framework.exceptions import NotFound, ParseError
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler
from rest_framework.viewsets import ViewSet

from hooks.base.errors import Refusal
from hooks.base.text import clean_text
from rooms.actions.inputs import admitting
from rooms.errors import Forbidden, RoomGone
from rooms.models import Room, Seat
from rooms.store.members import Member, require_account, require_keeper

# These have no body.
QUERY_METHODS = ("GET", "HEAD", "DELETE")


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise ParseError(_("The JSON is nested too deeply.")) from None


class View(ViewSet):
    parser_classes = [JSONParser, parsers.MultiPartParser, parsers.FormParser]

    @cached_property
    def given(self) -> Any:
        """Parsed on first use, so that a method can refuse its caller before it finds fault with the body."""
        data = self.request.query_params if self.request.method in QUERY_METHODS else self.request.data
        serializer = getattr(self, self.action).takes(data=data, partial=self.request.method == "PATCH")
        for field in serializer.fields.values():
            # DRF would take a boolean that a form leaves out for an unticked box, and so for false.
            field.default_empty_html = empty
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    @property
    def account(self) -> User:
        return cast(User, self.request.user)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Whatever the client accepts, a file is of its own type and all else is JSON."""
        return super().perform_content_negotiation(request, force=True)


class AccountView(View):
    """This needs a keeper's account token."""

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if isinstance(request.auth, Seat):
            raise Forbidden(_("This needs a keeper's account token, not a seat key."))

    def own(self, item: Any) -> Any:
        if not (self.account.is_superuser or item.owner_id == self.account.pk):
            raise Forbidden(_("That is for everyone to use, so only a superuser can change it."))
        return item


class RoomView(View):
    """It answers in the room's language, as the socket does. To anyone outside a room, it does not exist."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # Afterwards the caller's language is back.
        with translation.override(translation.get_language()):
            return super().dispatch(request, *args, **kwargs)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        translation.activate(self.member.room.language)

    @cached_property
    def member(self) -> Member:
        seat, room_id = self.request.auth, self.kwargs["room_id"]
        if not isinstance(seat, Seat):
            return Member(get_object_or_404(Room.objects.kept_by(self.account), pk=room_id), self.account)
        if seat.room_id != room_id:
            raise NotFound(_("This seat belongs to another room."))
        return Member.of_seat(seat)

    @cached_property
    def keeper(self) -> Member:
        """Actions make their own check. This one refuses before a body is parsed or a row is read."""
        require_keeper(self.member)
        return self.member

    @property
    def owner(self) -> Member:
        require_account(self.member)
        return self.member

    @cached_property
    def sender(self) -> Member:
        """For what a seat could type as a command. It counts against the same limit on inputs."""
        with admitting(self.member, None) as member:
            return member or self.member

    def handle_exception(self, exc: Exception) -> Response:
        """A room can be deleted between any two queries."""
        lacks_row = isinstance(exc, ObjectDoesNotExist | IntegrityError)
        is_gone = lacks_row and not Room.objects.filter(pk=self.kwargs["room_id"]).exists()
        return super().handle_exception(RoomGone() if is_gone else exc)


def answer_refusal(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every refusal has the body {"detail": "the cause"}."""
    if isinstance(error, ProtectedError):
        message = _("Rooms that use it: %(count)d. Remove it from them first.")
        error = Refusal(message, count=len(error.protected_objects))
    if isinstance(error, Refusal | SuspiciousOperation):
        return Response({"detail": clean_text(str(error))}, getattr(error, "status", Refusal.status))
    # Django's own text is in English, and names the model's class.
    if response := exception_handler(NotFound() if isinstance(error, Http404) else error, context):
        response.data = {"detail": clean_text(" ".join(causes(response.data)))}
    return response


def causes(detail: object) -> Iterator[str]:
    if isinstance(detail, dict):
        for field, faults in detail.items():
            prefix = "" if field in ("detail", api_settings.NON_FIELD_ERRORS_KEY) else f"{field}: "
            yield from (prefix + cause for cause in causes(faults))
    elif isinstance(detail, list):
        for fault in detail:
            yield from causes(fault)
    else:
        yield str(detail)

from typing import Any

from django.http import HttpRequest

from hooks.admin.forms import ActionForm
from rooms.store.members import Member


class RoomForm(ActionForm):
    # A link that the action made. Only its hash is stored, so the page that answers is the one chance to show it.
    link = ""

    def __init__(self, request: HttpRequest, keeper: Member, **options: Any) -> None:
        self.keeper, self.room = keeper, keeper.room
        super().__init__(request, auto_id=f"{type(self).__name__}-%s", **options)
        self.prepare()

    def prepare(self) -> None:
        """Fits choices and initial values to the room."""

    @property
    def origin(self) -> str:
        return self.request.build_absolute_uri("/")

"""Reading the story and the table without a socket, as far as the reader may see them."""

from typing import IO, Any

from django.core.files.storage import default_storage
from django.http import HttpResponse
from django.utils.translation import gettext as _

from rooms.errors import Forbidden
from rooms.store.kept import KeptRoom, read_room
from rooms.store.members import Member, require_member, seat_of
from rooms.store.table import state_frame, table_state, values_state
from rooms.story.frames import kinds_sent, picture_for
from rooms.story.transcript import Page, as_markdown, read_page


def read_transcript(member: Member, before: int, *, with_ui: bool = False) -> Page:
    require_member(member)
    kinds = kinds_sent(blocks=with_ui)
    return read_page(member.room.pk, member, kinds, before - 1, user_of(member))


def story_file(member: Member) -> HttpResponse:
    require_member(member)
    text = as_markdown(member.room, member, user_of(member))
    headers = {"Content-Disposition": f'attachment; filename="transcript-{member.room.pk}.md"'}
    return HttpResponse(text, content_type="text/markdown; charset=utf-8", headers=headers)


def fetch_picture(member: Member, token: str) -> IO[bytes]:
    require_member(member)
    if not (name := picture_for(member, member.room.pk, token)):
        raise Forbidden(_("That picture has not been shown to you."))
    return default_storage.open(name)


def user_of(member: Member) -> str:
    return read_room(member.room.pk, lambda kept: kept.user)


def read_state(member: Member) -> str:
    """The seat's `state` frame, encoded."""

    def read(kept: KeptRoom) -> str:
        seat = seat_of(kept, member)
        return state_frame(seat, table_state(kept), values_state(kept, [seat]))

    return read_room(member.room.pk, read)


def read_round(member: Member) -> dict[str, Any]:
    require_member(member)
    common = read_room(member.room.pk, table_state).common
    return {"pace": common["pace"]} | common.get("round", {"declared": [], "waiting": []})

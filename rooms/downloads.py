"""The story as a file, for the admin and REST alike."""

from django.http import HttpResponse

from rooms.actions.reading import download_story
from rooms.store.members import Member


def story_file(member: Member) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="transcript-{member.room.pk}.md"'}
    return HttpResponse(download_story(member), content_type="text/markdown; charset=utf-8", headers=headers)

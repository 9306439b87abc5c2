from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse

from rooms.models import Room
from rooms.turn.runner import runner


def health(request: HttpRequest) -> HttpResponse:
    try:
        Room.objects.exists()
    except DatabaseError:
        return HttpResponse("The database cannot be reached.\n", "text/plain", status=503)
    if runner.is_draining:
        return HttpResponse("The server is stopping.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")

from typing import Any

from rest_framework import status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from hooks.errors import Refusal
from rooms.errors import Forbidden, TooFast

STATUSES = {Forbidden: status.HTTP_403_FORBIDDEN, TooFast: status.HTTP_429_TOO_MANY_REQUESTS}


def answer_refusal(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, STATUSES.get(type(error), status.HTTP_400_BAD_REQUEST))
    return exception_handler(error, context)

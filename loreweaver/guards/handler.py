import asyncio
from typing import Any, cast

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.db import connections
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from loreweaver.guards.bodies import LimitedBody
from rooms.errors import TooLong
from rooms.slots import holding

# Django gives each request a thread and a database connection of its own, so the rest wait their turn.
MAX_RUNNING_REQUESTS = 16


class GuardedHandler(ASGIHandler):
    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().handle(scope, LimitedBody(scope, receive), send)
        except TooLong as refusal:
            answer = JsonResponse({"detail": str(refusal)}, status=413, json_dumps_params={"ensure_ascii": False})
            await self.send_response(answer, send)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        """The body has come and the response has yet to go, so a slow client holds neither a slot nor a connection."""
        slots: asyncio.Semaphore = cast(ASGIRequest, request).scope["state"]["request_slots"]
        async with holding(slots):
            try:
                return await super().get_response_async(request)
            finally:
                await sync_to_async(connections.close_all)()

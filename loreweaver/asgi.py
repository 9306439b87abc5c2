import os
from collections.abc import Awaitable, Callable
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "loreweaver.settings")
http = get_asgi_application()

# These import models, so Django has to be set up first.
from rooms import service  # noqa: E402
from rooms.live.consumer import TableConsumer  # noqa: E402


async def lifespan(scope: Any, receive: Callable[[], Awaitable[Any]], send: Callable[[Any], Awaitable[None]]) -> None:
    await receive()
    async with service.running():
        await send({"type": "lifespan.startup.complete"})
        await receive()
    await send({"type": "lifespan.shutdown.complete"})


# No origin check and no session: the key in `join` is a socket's only credential.
sockets = URLRouter([re_path(r"^ws/?$", TableConsumer.as_asgi())])
application = ProtocolTypeRouter({"http": http, "websocket": sockets, "lifespan": lifespan})

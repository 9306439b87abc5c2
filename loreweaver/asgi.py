import asyncio
import os
from typing import Any

import django
from channels.routing import ProtocolTypeRouter

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "loreweaver.settings")
django.setup(set_prefix=False)

# These import models, so Django has to be set up first.
from loreweaver.guards import MAX_RUNNING_REQUESTS, GuardedHandler, SocketLimits  # noqa: E402
from rooms.sockets import service  # noqa: E402
from rooms.sockets.consumer import TableConsumer  # noqa: E402

table = SocketLimits(TableConsumer.as_asgi())


async def lifespan(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    scope["state"]["request_slots"] = asyncio.Semaphore(MAX_RUNNING_REQUESTS)
    async with service.running():
        await send({"type": "lifespan.startup.complete"})
        await receive()
    await send({"type": "lifespan.shutdown.complete"})


async def websocket(scope: Any, receive: Any, send: Any) -> None:
    """No origin check and no session: the key in `join` is a socket's only credential."""
    if scope["path"] in ("/", "/ws", "/ws/"):
        await table(scope, receive, send)
    else:
        await send({"type": "websocket.close"})


application = ProtocolTypeRouter({"http": GuardedHandler(), "websocket": websocket, "lifespan": lifespan})

"""Runs the uvicorn server, on its port and under the names by which it can be reached."""

import errno
import gc
import logging
import socket
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil
import uvicorn
from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.urls import reverse
from django.utils.translation import gettext as _

from hooks.sandbox.pool import find_quickjs
from loreweaver.cli import NO_ENGINE, setup_lock
from loreweaver.demo.setup import set_up_new_server
from loreweaver.guards import GuardedProtocol
from rooms.sockets.service import drain

if sys.platform != "win32":
    import resource

logger = logging.getLogger(__name__)
# Far above the longest input, even with each of its characters escaped.
MAX_FRAME_BYTES = 2**20


class Command(BaseCommand):
    help = "Migrates the database, then serves HTTP, websockets and static files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="The address to listen on (default: %(default)s).")
        parser.add_argument("--port", default=8000, type=int, help="The port to listen on (default: %(default)s).")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        listener = listen(host, port)
        make_room_for_sockets()
        names = names_of(host)
        settings.ALLOWED_HOSTS.extend(names)
        origin = settings.PUBLIC_URL or f"http://{names[0]}:{listener.getsockname()[1]}"
        with setup_lock():
            call_command("migrate", interactive=False, verbosity=0)
            for line in set_up_new_server(origin):
                self.stdout.write(line)
        if settings.ENABLE_JAVASCRIPT and not find_quickjs():
            self.stdout.write(str(NO_ENGINE))

        def on_ready() -> None:
            shorten_pauses()
            self.stdout.write(_("Loreweaver is running. Admin: %(url)s") % {"url": origin + reverse("admin:index")})

        with suppress(KeyboardInterrupt):
            Server(host, port, on_ready).run([listener])


def shorten_pauses() -> None:
    # A full collection stalls every room. What start-up loaded lives for good, and turns leave few cycles behind.
    gc.freeze()
    gc.set_threshold(20_000)
    # After each query, a database thread waits this long for a busy event loop to yield. The default is 5 ms.
    sys.setswitchinterval(0.0005)


class Server(uvicorn.Server):
    drain_seconds = 60

    def __init__(self, host: str, port: int, on_ready: Callable[[], None] = lambda: None) -> None:
        config = uvicorn.Config(
            "loreweaver.asgi:application",
            host=host,
            port=port,
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=settings.TRUSTED_PROXIES,
            ws=GuardedProtocol,
            ws_max_size=MAX_FRAME_BYTES,
            # Longer than Caddy's two minutes. A request is lost if we close its connection just as it is sent.
            timeout_keep_alive=130,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self.on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Players see their running turns end before their sockets close."""
        for _second in range(self.drain_seconds):
            if self.force_exit or await drain(seconds=1):
                break
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=host == "::")
    except (OSError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            refusal = _("Port %(port)d is in use. Stop what is using it, or choose another with --port.")
        else:
            refusal = _("Cannot listen on %(host)s, port %(port)d: %(cause)s")
        raise CommandError(refusal % {"host": host, "port": port, "cause": error}) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def names_of(host: str) -> list[str]:
    """The best one for a link comes first."""
    if host not in ("0.0.0.0", "::"):
        return [f"[{host}]" if ":" in host else host]
    interfaces = psutil.net_if_addrs().values()
    addresses = [item.address for items in interfaces for item in items if item.family == socket.AF_INET]
    # Loopback and self-assigned addresses are of no use to other machines.
    addresses.sort(key=lambda address: address.startswith(("127.", "169.254.")))
    machine = socket.gethostname()
    return [*addresses, machine, f"{machine}.local"]


def make_room_for_sockets() -> None:
    """Raises the limit on open files. Where the system allows too few, it lowers the limit on sockets instead."""
    if sys.platform == "win32":
        return
    # As many again for HTTP, models, sandboxes and the database.
    wanted = 2 * settings.MAX_SOCKETS
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and hard < wanted:
        wanted, settings.MAX_SOCKETS = hard, hard // 2
        logger.warning("The system allows %d open files, so at most %d websockets are taken.", hard, hard // 2)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))

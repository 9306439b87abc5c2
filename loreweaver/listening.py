"""Opens the server's port, and finds the names by which it can be reached."""

import logging
import socket
import sys

import psutil
from django.conf import settings

if sys.platform != "win32":
    import resource

logger = logging.getLogger(__name__)

ANY_ADDRESS = ("0.0.0.0", "::")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=host == "::")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def names_of(host: str) -> list[str]:
    """The best one for a link comes first."""
    if host not in ANY_ADDRESS:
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

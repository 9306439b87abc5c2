from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import connection
from django.urls import reverse
from django.utils.translation import gettext as _

from loreweaver.first_run import set_up
from loreweaver.server import Server

ANY_ADDRESS = ("0.0.0.0", "::")


class Command(BaseCommand):
    help = "Migrates the database, then serves HTTP, websockets and static files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="The address to listen on (default: %(default)s).")
        parser.add_argument("--port", default=8000, type=int, help="The port to listen on (default: %(default)s).")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        call_command("migrate", interactive=False, verbosity=0)
        name = "127.0.0.1" if host in ANY_ADDRESS else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(name)
        origin = settings.PUBLIC_URL or f"http://{name}:{port}"
        # Printed before the port is opened, so that a port in use does not lose the password.
        for line in set_up(origin):
            self.say(line)
        connection.close()
        ready = _("Loreweaver is running. Admin: %(url)s") % {"url": origin + reverse("admin:index")}
        with suppress(KeyboardInterrupt):
            Server(host, port, on_ready=lambda: self.say(ready)).run()

    def say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()

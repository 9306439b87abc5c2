"""Tries each thing that the server depends on."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from channels.layers import channel_layers
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import Error as DatabaseError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.translation import gettext as _

from hooks.api.scripts import Script
from hooks.base.errors import Refusal
from hooks.checks import read_declarations
from hooks.sandbox.pool import find_quickjs
from loreweaver.cli import NO_ENGINE
from loreweaver.middleware import free_bytes
from rooms.actions.profiles import try_model
from rooms.actions.scripts import switched_off
from rooms.llm.narrator import Endpoint
from rooms.models.profile import ModelProfile, default_endpoint
from rooms.sockets.memory_layer import MemoryLayer

# Enough for the largest upload, and a day of play.
MIN_FREE_BYTES = 256 * 2**20
REDIS_SECONDS = 5


class Command(BaseCommand):
    help = "Checks the data folder, the database, Redis, the sandbox, and each model by a short exchange."

    def handle(self, *args: Any, **options: Any) -> None:
        failures = 0
        for part, check in checks():
            try:
                mark, text = self.style.SUCCESS("ok  "), check()
            # Each library has errors of its own, and any of them is the answer.
            except Exception as error:
                mark, text = self.style.ERROR("FAIL"), str(error) or type(error).__name__
                failures += 1
            self.stdout.write(f"{mark} {part}: {' '.join(text.split())}")
        if failures:
            raise CommandError(_("Problems found: %(count)d.") % {"count": failures})


def checks() -> Iterator[tuple[str, Callable[[], str]]]:
    yield _("Data folder"), data_folder
    yield _("Database"), database
    yield "Redis", redis
    yield _("Sandbox"), sandbox
    yield _("Model"), partial(model, default_endpoint())
    # The database's own line has said why there are none.
    with suppress(DatabaseError):
        for profile in ModelProfile.objects.all():
            yield _("Model") + f" ({profile})", partial(model, profile.endpoint)


def data_folder() -> str:
    free = free_bytes()
    text = _("%(folder)s has %(size)d MiB free.") % {"folder": settings.DATA_DIR, "size": free // 2**20}
    if free < MIN_FREE_BYTES:
        raise Refusal(text)
    return text


def database() -> str:
    executor = MigrationExecutor(connection)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            if (verdict := cursor.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise Refusal(verdict)
    name = f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}."
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return name + " " + _("The server will migrate it when it starts.")
    return name


def redis() -> str:
    if isinstance(channel_layers["default"], MemoryLayer):
        return _("None is set. One process needs none.")
    asyncio.run(asyncio.wait_for(echo(), REDIS_SECONDS))
    return _("It passes messages on.")


async def echo() -> None:
    layer = channel_layers.make_backend("default")
    try:
        channel = await layer.new_channel()
        await layer.send(channel, {"type": "echo"})
        await layer.receive(channel)
    finally:
        await layer.flush()


def sandbox() -> str:
    if not settings.ENABLE_JAVASCRIPT:
        return switched_off()
    if not find_quickjs():
        raise Refusal(NO_ENGINE)
    for problem in read_declarations(Script("sum", "_.sum([1, 2])")).warnings:
        raise Refusal(problem.message)
    if not any(problem.fatal for problem in read_declarations(Script("loop", "for (;;);")).warnings):
        raise Refusal(_("An endless loop was not stopped at the time limit."))
    return _("It runs a script, and stops an endless loop.")


def model(endpoint: Endpoint | None) -> str:
    if not endpoint:
        return _("No language model is set, so simple rules narrate.")
    report = try_model(endpoint)
    if not report.is_ready:
        raise Refusal(report.text)
    return report.text

"""Django's `migrate`, and then the steps of an upgrade that need the card reader or the sandbox.

A migration must work in every later release, so it calls neither. It marks the rows, and each step clears its mark.
"""

import hashlib
import json
from typing import Any

from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from pydantic_core import to_json

from cards.formats.containers import unpack
from cards.formats.dialects import read_scripts
from cards.library import read_original
from cards.models import Card
from cards.schema import CardScripts
from hooks.base.errors import Refusal
from hooks.sandbox.pool import can_run_scripts
from rooms.actions.cards import fill_and_review
from rooms.models import ImportedCard
from rooms.store.changes import lock_room
from rooms.store.kept import RoomCard, read_world


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            while card := Card.objects.filter(digest__startswith="unread-").first():
                store_scripts(card)
            # Where no JavaScript runs, the marks wait for a start at which it does.
            for imported in ImportedCard.objects.filter(report__has_key="lacks_defaults") if can_run_scripts() else ():
                fill_in_defaults(imported)


def store_scripts(card: Card) -> None:
    data = json.loads(card.content)
    try:
        scripts = read_scripts(unpack(read_original(card))[0], data["name"], data.get("nickname", ""))
    except Refusal:
        # The card's report then asks the keeper to upload it again.
        scripts = CardScripts(is_file_missing=True)
    content = to_json(data | {"card_scripts": scripts}).decode()
    # `save` would make this the card's newest version.
    Card.objects.filter(pk=card.pk).update(content=content, digest=hashlib.sha256(content.encode()).hexdigest())


def fill_in_defaults(imported: ImportedCard) -> None:
    if (card := RoomCard(imported)).card_scripts.schemas:
        defaults, _report = fill_and_review(imported.room, card, read_world(imported.room_id))
        with lock_room(imported.room_id) as change, change.editing_world(by_hand=False) as world:
            defaults.apply_edits(world)
    del imported.report["lacks_defaults"]
    imported.save(update_fields=["report"])

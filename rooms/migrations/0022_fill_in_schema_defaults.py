"""Release 0.1.0 ran no schemas, and 0.2.0 filled in their defaults only once a room was played again."""

import json
import time
from typing import Any

from asgiref.sync import async_to_sync
from django.db import migrations

from cards.schema import CardScripts
from cards.scripts.schemas import SchemaGuard
from cards.values.tree import Tree
from hooks.api.host import Variables
from hooks.api.trace import Trace
from hooks.session.hook_session import HookSession
from rooms.game.world import World


def fill_in_defaults(apps: Any, schema_editor: object) -> None:
    for imported in list(apps.get_model("rooms", "ImportedCard").objects.filter(has_defaults=False)):
        scripts = CardScripts.model_validate(json.loads(imported.card.content).get("card_scripts", {}))
        if (scripts := scripts.adjusted(imported.name, (), imported.schema_source)).schemas:
            state = apps.get_model("rooms", "RoomState").objects.get(room=imported.room_id)
            world = World(tree=Tree.load(state.tree, state.shape), exposure=state.exposure)
            async_to_sync(fill)(world, scripts, Trace(f"room={imported.room_id} upgrade"))
            state.tree, state.shape, state.exposure = world.tree.data, world.tree.shape, world.exposure
            state.save(update_fields=["tree", "shape", "exposure"])


async def fill(world: World, scripts: CardScripts, trace: Trace) -> None:
    async with HookSession([], Variables(), trace, seed=0, now_ms=int(time.time() * 1000)) as session:
        for write in await SchemaGuard([scripts], session).fill(world.tree):
            world.write_to_tree(write)


class Migration(migrations.Migration):
    dependencies = [
        ("cards", "0003_seal_the_secrets_of_modules"),
        ("rooms", "0021_chapters_and_corrections"),
    ]

    operations = [
        migrations.RunPython(fill_in_defaults, migrations.RunPython.noop),
        migrations.RemoveField(model_name="importedcard", name="has_defaults"),
    ]

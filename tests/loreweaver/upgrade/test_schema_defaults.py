from django.core.management import call_command

from rooms.models import RoomState
from tests.cards.scripts.cards import schema


def test_the_upgrade_fills_in_the_defaults_of_a_schema_that_has_never_run(table):
    shape = "z.object({ hp: z.number().prefault(7), mp: z.number().prefault(3) })"
    table.install(extensions={"tavern_helper": {"scripts": [schema(shape)]}})
    # As release 0.1.0 left it.
    RoomState.objects.update(tree={"hp": 2, "note": "kept"})
    call_command("migrate", "rooms", "0021", verbosity=0)

    call_command("migrate", verbosity=0)

    assert RoomState.objects.get().tree == {"hp": 2, "note": "kept", "mp": 3}

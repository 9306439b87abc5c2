import re
from importlib import import_module

from django.apps import apps
from django.core.management import call_command

from cards.library import write_notes
from rooms.models import ImportedCard, RoomState, Variable
from rooms.models.room import new_version
from tests.cards.scripts.cards import schema


def test_migrations_import_nothing_of_ours_but_fields_and_their_defaults(pytestconfig):
    sources = [path.read_text(encoding="utf-8") for path in pytestconfig.rootpath.glob("*/migrations/0*.py")]
    imported = re.findall(r"^ *(?:from|import) ((?:loreweaver|rooms|cards|hooks)\S*)", "".join(sources), re.MULTILINE)

    assert set(imported) == {"rooms.fields", "rooms.models.room"}


def test_a_schemas_defaults_wait_for_a_server_that_runs_javascript(table, settings):
    shape = "z.object({ hp: z.number().prefault(7), mp: z.number().prefault(3) })"
    table.install(extensions={"tavern_helper": {"scripts": [schema(shape)]}})
    RoomState.objects.update(tree={"hp": 2, "note": "kept"}, version=new_version())
    ImportedCard.objects.update(report={"lacks_defaults": True})

    for is_on in (False, True):
        settings.ENABLE_JAVASCRIPT = is_on
        call_command("migrate", verbosity=0)

    assert (table.tree, ImportedCard.objects.get().report) == ({"hp": 2, "note": "kept", "mp": 3}, {})


def test_a_turn_order_of_0_2_0_goes_on_is_undone_and_ends_with_its_chapter(table):
    write_notes(table.account, "# Two\n## Opening\nSnow falls.")
    table.command(".skill enable initiative")
    table.play("One.")
    fight = {"order": [{"name": "Bo", "score": 9}, {"name": "Ada", "score": 4}], "round": 3, "up": "Ada"}
    Variable.objects.all().delete()
    RoomState.objects.update(tree={"initiative": fight}, version=new_version())
    table.room.turns.update(undo_patch=[["set", ["tree", "initiative", "round"], 2, 3]])

    import_module("rooms.migrations.0005_rewrite_undo_steps").move_turn_orders(apps, None)

    assert table.tree == {}
    assert "Round 3: Bo (9) → Ada (4). Ada is up." in table.play(words=".init").reply
    table.command(".chapter Two")
    assert "Nobody has rolled" in table.play(words=".init").reply
    table.command(".undo 2")
    assert "Round 2: Bo (9)" in table.play(words=".init").reply

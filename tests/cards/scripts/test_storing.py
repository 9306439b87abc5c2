import io
import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command

from cards.library import forget_prepared, prepared_card, upload_card
from cards.models import Card
from cards.reports import describe
from cards.values.tree import Tree
from tests.cards.scripts.cards import document, rule, schema
from tests.support.cards import as_charx, as_json, as_png, card

pytestmark = pytest.mark.django_db
SCRIPTED = document(rule("a"), schema("z.object({})"))


@pytest.fixture(autouse=True)
def _uploads(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path


def upload(content):
    return upload_card(None, io.BytesIO(content), "card")


def stored(row):
    row.refresh_from_db()
    forget_prepared([row.digest])
    return prepared_card(row.digest).card


def migrated(row):
    """The card after an upgrade from a release that stored no scripts."""
    content = json.loads(row.content)
    del content["card_scripts"]
    Card.objects.update(content=json.dumps(content), digest="old")
    import_module("cards.migrations.0002_seal_modules_and_mark_scripts").mark_unread_scripts(apps, None)
    call_command("migrate", verbosity=0)
    return stored(row)


def test_scripts_play_without_the_original_file():
    row = upload(as_json(SCRIPTED))
    row.original.storage.delete(row.original.name)
    scripts = stored(row).card_scripts
    assert (len(scripts.rules), len(scripts.schemas)) == (1, 1)


@pytest.mark.parametrize("pack", [as_json, as_png, as_charx])
def test_an_upgrade_gives_an_older_card_what_an_import_would(pack):
    row = upload(pack(SCRIPTED))
    imported = stored(row)
    assert imported.card_scripts.rules
    assert migrated(row) == imported


@pytest.mark.parametrize(("source", "codes"), [(SCRIPTED, ["file_missing"]), (card(), [])])
def test_an_original_that_an_upgrade_misses_is_reported_only_for_a_card_that_needs_it(source, codes):
    row = upload(as_json(source))
    row.original.storage.delete(row.original.name)
    data = migrated(row)
    assert [finding.code for finding in describe(data.card_scripts, data, Tree()).findings] == codes

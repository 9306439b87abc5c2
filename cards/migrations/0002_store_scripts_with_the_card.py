"""Releases 0.1.0 and 0.2.0 left a card's regex scripts and schemas in its original file."""

import hashlib
import json
from typing import Any

from django.core.files.storage import default_storage
from django.db import migrations

from cards.formats.containers import unpack
from cards.formats.dialects import read_scripts
from hooks.base.errors import Refusal


def store_scripts(apps: Any, schema_editor: object) -> None:
    cards = apps.get_model("cards", "Card").objects
    for pk in list(cards.values_list("pk", flat=True)):
        content, original = cards.values_list("content", "original").get(pk=pk)
        card = json.loads(content)
        extras = card.get("extras", {})
        if not (extras.get("regex_scripts") or extras.get("helper_scripts")):
            continue
        try:
            with default_storage.open(original) as file:
                scripts = read_scripts(unpack(file.read())[0], card["name"], card.get("nickname", ""))
            card["card_scripts"] = scripts.model_dump(mode="json")
        except (OSError, Refusal):
            # The card's report then asks the keeper to upload it again.
            card["card_scripts"] = {"is_file_missing": True}
        content = json.dumps(card, ensure_ascii=False, separators=(",", ":"))
        cards.filter(pk=pk).update(content=content, digest=hashlib.sha256(content.encode()).hexdigest())


class Migration(migrations.Migration):
    dependencies = [("cards", "0001_initial")]
    operations = [migrations.RunPython(store_scripts, migrations.RunPython.noop)]

"""Release 0.2.0 sealed no section of a module, and began each entry's text with its own heading."""

import hashlib
import json
from typing import Any

from django.db import migrations

from cards.formats.notes.sections import Meaning


def seal_entries(card: dict[str, Any]) -> None:
    """An entry began with any headings above it that have no text, and then its own title."""
    readings = {reading["heading"]: reading for reading in card["notes"].get("readings", [])}
    # The level and title of each sealed section that is not yet over.
    sealing: list[tuple[int, str]] = []
    for entry in card["entries"]:
        lines = entry["content"].split("\n")
        own = next((number for number, line in enumerate(lines) if line.lstrip("#") == f" {entry['title']}"), -1)
        for line in lines[: own + 1]:
            marks, _space, title = line.partition(" ")
            is_part = any(title.startswith(f"{above} (") and title not in readings for _level, above in sealing)
            sealing = [(level, above) for level, above in sealing if level < len(marks) + is_part]
            within = [above for _level, above in sealing]
            meaning = Meaning(title)
            is_own_secret = meaning.is_sealed and title not in (card["name"], f"{card['name']} (2)")
            is_shown = meaning.is_opening or meaning.is_handout or readings.get(title, {}).get("kind") == "characters"
            if not is_shown and (sealing or is_own_secret):
                sealing += [] if is_part else [(len(marks), title)]
                readings.get(title, {})["kind"] = "sealed"
            entry |= {"sealed": bool(sealing) and not is_shown, "within": [] if is_shown else within}
        above = lines[: max(own, 0)] if entry.get("sealed") or not sealing else []
        entry["content"] = "\n".join([*above, *lines[own + 1 :]]) or entry["title"]


def seal_modules(apps: Any, schema_editor: object) -> None:
    cards = apps.get_model("cards", "Card").objects
    for pk in list(cards.values_list("pk", flat=True)):
        card = json.loads(cards.values_list("content", flat=True).get(pk=pk))
        if card.get("notes"):
            seal_entries(card)
            content = json.dumps(card, ensure_ascii=False, separators=(",", ":"))
            cards.filter(pk=pk).update(content=content, digest=hashlib.sha256(content.encode()).hexdigest())


class Migration(migrations.Migration):
    dependencies = [("cards", "0002_store_scripts_with_the_card")]
    operations = [migrations.RunPython(seal_modules, migrations.RunPython.noop)]

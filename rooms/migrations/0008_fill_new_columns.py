"""Seats, characters and facts keep their ids as numbers of their room, and the facts move into its world."""

from typing import Any

from django.db import migrations
from django.db.models import F, Max

# Each of these had a column of its own.
PARTS = ("lore_timers", "chat_variables", "lore_memory", "last_changes", "skipped_writes")
# A restore has forgotten the ids of the last seats and characters that were removed, and old lines and scripts' own
# values may still hold them. So new numbers begin well past any that can have been given out.
MARGIN = 100_000


def rows(apps: Any, model: str) -> Any:
    return apps.get_model("rooms", model).objects


def keep_ids(apps: Any, schema_editor: Any) -> None:
    rows(apps, "Room").update(seed=F("pk"))
    rows(apps, "Seat").update(number=F("pk"))
    rows(apps, "Character").update(number=F("pk"))


def find_owners(apps: Any, schema_editor: Any) -> None:
    """A prepared character that a card was imported over holds only its player's text by now, so it is theirs."""
    characters = rows(apps, "Character")
    characters.filter(is_imported=True).update(is_made_ahead=False)
    for pk, room_id, name, seat_id in list(
        characters.filter(is_made_ahead=False).values_list("pk", "room", "name", "seat")
    ):
        namesakes = rows(apps, "Seat").filter(room=room_id, name=name).values_list("number", flat=True)
        characters.filter(pk=pk).update(owner_number=seat_id or namesakes.first())


def fill_worlds(apps: Any, schema_editor: Any) -> None:
    highest = max(rows(apps, name).aggregate(id=Max("pk", default=0))["id"] for name in ("Seat", "Character", "Fact"))
    states = rows(apps, "RoomState")
    for room_id in list(states.values_list("pk", flat=True)):
        state = states.only("rules", *PARTS).get(pk=room_id)
        state.facts = records_of(rows(apps, "Fact").filter(room=room_id).values_list("pk", "text", "turn_number"))
        add_undo_steps(rows(apps, "Turn").filter(room=room_id, status="done"), state.facts)
        state.parts = {name: getattr(state, name) for name in PARTS}
        state.parts |= {"last_number": (highest // MARGIN + 2) * MARGIN, "names_used": names_used(apps, room_id)}
        # The name is reserved now.
        state.rules.get("commands", {}).pop("x", None)
        state.save(update_fields=["facts", "parts", "rules"])


def records_of(facts: Any) -> dict[str, Any]:
    return {str(pk): {"text": text, "turn_number": turn_number} for pk, text, turn_number in facts}


def add_undo_steps(turns: Any, standing: dict[str, Any]) -> None:
    """For the facts that each turn pinned and unpinned."""
    steps: dict[int, list[Any]] = {}
    pinned = list(standing.items())
    for number, unpinned in turns.values_list("number", "unpinned_facts"):
        for key, fact in records_of(unpinned).items():
            steps.setdefault(number, []).append(["put", ["facts", key], fact, 0, []])
            pinned.append((key, fact))
    for key, fact in pinned:
        steps.setdefault(fact["turn_number"] or 0, []).append(["remove", ["facts", key], fact])
    for number, patch in list(turns.filter(number__in=steps).values_list("number", "undo_patch")):
        turns.filter(number=number).update(undo_patch=patch + steps[number])


def names_used(apps: Any, room_id: int) -> list[str]:
    characters = rows(apps, "Character").filter(room=room_id).values_list("name", flat=True)
    authors = rows(apps, "Message").filter(room=room_id).order_by().values_list("author", flat=True).distinct()
    return sorted({*characters, *authors} - {""})


def mark_missing_defaults(apps: Any, schema_editor: Any) -> None:
    """Release 0.1.0 ran no schemas, and 0.2.0 filled in their defaults only once a room was played again.

    A schema needs the sandbox, so the `migrate` command runs it afterwards, for the cards that are marked here.
    """
    for imported in list(rows(apps, "ImportedCard").filter(has_defaults=False, card__digest__startswith="unread-")):
        imported.report["lacks_defaults"] = True
        imported.save(update_fields=["report"])


class Migration(migrations.Migration):
    dependencies = [("cards", "0002_seal_modules_and_mark_scripts"), ("rooms", "0007_add_referee_and_campaign")]

    operations = [
        migrations.RunPython(keep_ids),
        migrations.RunPython(find_owners),
        migrations.RunPython(fill_worlds),
        migrations.RunPython(mark_missing_defaults),
    ]

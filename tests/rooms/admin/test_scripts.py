"""The libraries, the editor, the inspector and replay."""

import re

from django.utils.html import strip_tags

from cards.models import Card
from hooks.models import Skill
from tests.support.cards import entry
from tests.support.model_server import call
from tests.support.table import skill_zip

SCRIPT = """on("turn_start", () => { incvar("fear", 99); narrate("x".repeat(2001)); denyTool("Early.") });
on("tool_use", () => denyTool("No dice."));
on("reply_ready", () => { narrate("Lost."); throw Error("Snap.") });"""


def words(page):
    return " ".join(strip_tags(page).split())


def test_a_card_shows_its_events_and_searches_its_lore(desk, login):
    desk.install(SCRIPT, entries=[entry("Bell", "It is 裂开的."), entry("Well", "It is deep.")])
    page = words(login(desk).read(f"/admin/cards/card/{Card.objects.get().pk}/change/?q=裂开"))
    assert "Listens to: turn_start tool_use reply_ready" in page
    assert ("Bell" in page, "Well" in page) == (True, False)


def test_a_card_in_use_cannot_be_deleted(desk, login):
    desk.install()
    assert "Remove it from them first" in login(desk).submit(
        f"/admin/cards/card/{Card.objects.get().pk}/delete/", post="yes"
    )


def test_a_script_that_does_not_load_is_not_saved_and_its_line_is_marked(desk, login):
    admin = login(desk)
    desk.install("// card")
    admin.submit("/admin/hooks/skill/add/", upload="", file=skill_zip("// skill"))
    skill, hook = Skill.objects.get(slug="lantern"), desk.room.scripts.get()

    for path in (f"/admin/hooks/skill/{skill.pk}/change/", f"/admin/rooms/hookscript/{hook.pk}/change/"):
        page = admin.submit(path, description="A lamp.", source="// kept\r\n\r\n(]")
        assert 'data-error-line="3"' in page
        assert "// kept" in page
        assert "// kept" not in admin.read(path)
        admin.submit(path, description="A lamp.", source="// saved")
        assert "// saved" in admin.read(path)


def test_the_inspector_says_what_became_of_each_effect(table, login):
    table.define("fear", maximum=5)
    table.install(SCRIPT, entries=[entry("Bell", "It is cracked.", ["bell"])])
    table.play(call("roll_dice", expression="1d6"), "Dong.", words="I ring the bell.")

    page = words(login(table).read(f"/admin/rooms/turn/{table.room.turns.get().pk}/change/"))

    in_order = [
        "Line 3: A handler failed",
        "What happened",
        "write clamped fear: 0 → 5 Asked for: fear += 99",
        "narrate cut",
        "denyTool dropped",
        "lore chosen Bell",
        "roll_dice refused",
        "narrate rolled back Asked for: Lost.",
        "fear0 → 5",
        "It is cracked.",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), page)
    assert "Tokens: 20 in" in page


def test_replay_shows_differences_and_changes_nothing(table, login):
    table.install('on("turn_start", () => { incvar("bell"); narrate(getvar("bell")) })')
    table.play("Rain.")
    admin, path = login(table), f"/admin/rooms/turn/{table.room.turns.get().pk}/replay/"
    form = admin.get(path).context["form"]
    recorded = {name: form[name].value() for name in form.fields}

    assert "No difference" in admin.submit(path, **recorded)
    page = words(admin.submit(path, **recorded | {"variables": "tree: {bell: 7}"}))
    assert re.search(r"gone narrate 1 .* new narrate 8", page)
    assert "Events: Line 1" in admin.submit(path, **recorded | {"events": "[}"})
    assert table.tree == {"bell": 1}

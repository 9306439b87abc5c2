"""A campaign goes from one module to the next in one room."""

import pytest

from cards.library import write_notes
from tests.rooms.actions.test_copies import opened, sights
from tests.support.cards import archive
from tests.support.model_server import call
from tests.support.table import client_for, upload, wait_until

ONE = """---
alarms: [{at: "D2 09:00", note: OLD-ALARM}]
variables: {old_gauge: {kind: number, visibility: player}}
---
# One
## Opening
Rain.
## Mill
OLD-LORE
## Handout: Seen
A map.
## Handout: Unseen
A key.
## Characters
| Name | HP |
|-|-|
| Odile | 9 |
| Tam | 9 |
"""
TWO = """---
clock: D9 08:00
alarms: [{at: "09:00", note: NEW-ALARM}]
variables: {new_gauge: {kind: number, visibility: player}}
---
# Two
## Opening
Snow falls.
## Pass
NEW-LORE
## Characters
| Name | HP |
|-|-|
| Wren | 9 |
"""


@pytest.fixture
def campaign(table):
    files = {"notes.md": ONE, "hooks.js": 'on("turn_start", () => inject("OLD-SCRIPT"))'}
    table.command(".import one.zip world", upload("one.zip", archive(files)))
    return table


def test_a_chapter_opens_sets_the_clock_and_retires_the_module_before_it(campaign):
    campaign.command(".pc claim Odile", by=campaign.player)
    campaign.commands(".show Seen", ".npc add Wolf hp=5")
    campaign.play(call("change_item", of="Odile", item="rope", count=1), "Fog.")
    report = campaign.command(".import two.md world", upload("two.md", TWO.encode()))
    assert ".chapter Two" in report["warnings"][0]
    assert "Wren" not in campaign.refusal(".st @Nobody", by=campaign.player)
    campaign.play()
    assert ("NEW-" in campaign.prompt, campaign.command(".pc")["message"]) == (False, "Tam")
    assert [alarm["note"] for alarm in campaign.get("alarms/")] == ["OLD-ALARM"]

    assert campaign.post("chapter/", name="two")["message"] == "Two begins. One is retired."

    assert campaign.story(campaign.player)[-1] == "Snow falls."
    assert "chapter" in campaign.refusal(".retry")
    campaign.play()
    assert all(words in campaign.prompt for words in ("NEW-LORE", "Snow falls.", "rope"))
    assert not any(words in campaign.prompt for words in ("OLD-", "old_gauge", "Wolf", "NEW-ALARM"))
    assert (campaign.get("clock/")["time"], campaign.sheet()["HP"]) == ("D9 08:00", 9)
    assert [(alarm["due"], alarm["note"]) for alarm in campaign.get("alarms/")] == [("D9 09:00", "NEW-ALARM")]
    assert campaign.command(".pc")["message"] == "Wren"
    assert list(campaign.shown()) == ["new_gauge"]
    assert "A map." in campaign.all_for(campaign.player)
    assert "no handouts" in campaign.refusal(".show Unseen")
    assert "begun already" in campaign.refusal(".chapter Two")
    assert [one["name"] for one in campaign.get("characters/") if one["name"] in ("Tam", "Wren")] == ["Wren"]
    campaign.post("characters/", name="Tam")


def test_undo_and_a_branch_go_back_to_the_module_before_and_the_chapter_can_start_again(campaign):
    campaign.commands(".npc add Wolf hp=5")
    campaign.play()
    campaign.command(".import two.md world", upload("two.md", TWO.encode()))
    campaign.close()
    seats = {"Ada": campaign.player.seat, "Kit": campaign.invite("Kit", "keeper")}
    wait_until(lambda: not campaign.state()["online"])
    before = sights(campaign, seats), campaign.get("alarms/")
    campaign.command(".chapter Two")

    branch = opened(campaign, campaign.post("branch/", turn=1)["id"])
    assert campaign.command(".undo")["warnings"] == []

    assert (sights(campaign, seats), campaign.get("alarms/")) == before
    assert (sights(branch, branch.seats), branch.get("alarms/")) == before
    ada = branch.rejoin(branch.seats["Ada"])
    branch.play(by=ada)
    assert [words in branch.prompt for words in ("OLD-LORE", "OLD-SCRIPT", "Wolf", "NEW-")] == [True, True, True, False]
    branch.command(".chapter Two")
    branch.command(".pc claim Wren", by=ada)
    assert branch.sheet(ada) == {"HP": 9}
    assert branch.command(".chapter One")["message"] == "One begins. Two is retired."
    assert list(branch.shown(ada)) == ["old_gauge"]


def test_a_chapter_ends_the_turn_order_and_other_temporary_values_until_it_is_undone(campaign):
    write_notes(campaign.account, TWO)
    campaign.install('defineVariable("dazed", {kind: "bool", per: "character", temporary: true})', name="Rules")
    campaign.command(".skill enable initiative")
    campaign.command(".st dazed=true", by=campaign.player)
    campaign.player.says(".ri 12")

    def fight():
        regions = campaign.state(campaign.player)["sidebar"]
        return [region["blocks"][0]["label"] for region in regions], campaign.sheet()["dazed"]

    campaign.command(".chapter Two")
    wait_until(lambda: fight() == ([], False))
    campaign.command(".undo")
    wait_until(lambda: fight() == (["Turn order"], True))


def test_a_chapter_from_the_library_replaces_an_opening_that_nobody_has_answered(campaign):
    write_notes(campaign.account, TWO)

    campaign.command(".chapter Two")

    assert (campaign.story(), campaign.command(".card list")["message"]) == (["Snow falls."], "One (not in play)\nTwo")


def test_a_chapter_from_the_library_opens_a_new_room(desk):
    write_notes(desk.account, TWO)

    assert "Imported Two" in desk.command(".chapter Two")["message"]

    assert desk.story() == ["Snow falls."]


def test_claiming_a_retired_character_by_its_id_does_not_claim_a_namesake(campaign):
    tam = next(one for one in campaign.get("characters/") if one["name"] == "Tam")
    write_notes(campaign.account, TWO.replace("Wren", "Tam Lin"))
    campaign.command(".chapter Two")

    player = client_for(key=campaign.player.seat["key"])

    assert player.post(f"{campaign.path}/characters/{tam['id']}/claim/").status_code == 404


def test_only_a_keeper_starts_a_chapter_and_only_from_a_module(campaign):
    campaign.install(name="Mia")

    assert campaign.try_command(".chapter One", by=campaign.player).status_code == 403
    assert "only a module" in campaign.refusal(".chapter Mia")
    assert "no card" in campaign.refusal(".chapter Three")


def test_covering_a_chapters_opening_leaves_its_deadlines(campaign):
    campaign.play()
    campaign.command(".import two.md world", upload("two.md", TWO.encode()))
    campaign.commands(".chapter Two", ".x")
    assert [alarm["note"] for alarm in campaign.get("alarms/")] == ["NEW-ALARM"]

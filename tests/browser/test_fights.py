from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.browser.seat import PHONE
from tests.support.model_server import call, ruling

# The sheet of each player, the foes' numbers, and the offer that follows Ada's miss.
SYSTEMS = {
    "coc7": ("STR 60 CON 60 SIZ 60 DEX 70 POW 50 Luck 60 Brawl {skill}", "hp=2 DEX 40 Brawl 83 Dodge 5", "Luck"),
    "dnd5e": ("str {strength} dex 14 hp=20 ac 12 inspiration=1", "hp=2 ac 13 str 14 dex 8", "Inspiration"),
}
ATTACKS = {"coc7": {"defence": "dodge"}, "dnd5e": {"damage": "1d6"}}


@pytest.mark.parametrize("system", SYSTEMS)
def test_three_players_fight_and_one_drops_out(table, sit, monkeypatch, system):
    monkeypatch.setattr(
        "rooms.game.dice.throws.random", SimpleNamespace(choice=lambda faces: faces[len(faces) * 54 // 100])
    )
    sheet, foe, offer = SYSTEMS[system]
    table.commands(f".skill enable {system}", ".skill enable initiative", ".pace round", ".dice players")
    players = ada, bo, cy = sit("Ada", **PHONE), sit("Bo"), sit("Cy")
    for name, skill, strength in (("Ada", 50, 6), ("Bo", 70, 16), ("Cy", 70, 16)):
        table.command(f".st @{name} {sheet.format(skill=skill, strength=strength)}")
    blows = [("Ada", "Ghoul 1"), ("Ghoul 2", "Ada"), ("Bo", "Ghoul 3"), ("Ghoul 3", "Bo"), ("Cy", "Ghoul 2")]
    start = [call("add_creature", name="Ghoul", count=3, stats=foe), call("initiative", action="start")]
    attacks = [call("attack", actor=actor, target=target, **ATTACKS[system]) for actor, target in blows]
    table.model.rules(ruling(*start, *attacks))
    table.model.replies("Three shapes come out of the water.", "It is over in a breath.")
    for player in players:
        player.types("I go for the nearest one.")

    expect(ada.page.locator(".ask")).to_contain_text("Ghoul 1")
    expect(ada.page.locator(".awaited")).to_have_text("Waiting for Bo and Cy to roll")
    answer(bo, "Roll")
    expect(bo.page.locator("#asks")).to_have_text("Waiting for Ada and Cy to rollYour dice will fall in your turn.")
    cy.page.close()
    expect(bo.page.locator(".awaited")).to_contain_text("Ada and Cy (away)")
    answer(ada, "Roll")
    expect(ada.page.locator(".ask")).to_contain_text(offer)
    expect(ada.dice.filter(has_text="Ada").last).to_be_in_viewport()
    answer(ada, offer)
    expect(ada.page.locator(".awaited p")).to_have_text("Waiting for Cy (away) to roll")
    expect(ada.page.locator("#foes .foe", has_text="Ghoul 3")).to_contain_text("down")
    bo.presses("Roll for them")

    for player in (ada, bo):
        expect(player.replies.last).to_have_text("It is over in a breath.")
        expect(player.page.locator("#asks")).to_be_empty()
    expect(bo.page.locator("#creatures .foe", has_text="Ghoul 2")).to_contain_text("down")
    expect(bo.sidebar).to_contain_text("Ghoul")


def answer(player, label):
    """A button ignores what could be the second half of a double tap."""
    button = player.page.locator(".ask").get_by_role("button", name=label)
    expect(button).to_be_visible()
    player.page.wait_for_timeout(600)
    button.click()


def test_a_keeper_changes_and_removes_a_creature_in_the_panel(table, sit):
    table.commands(".var define hp number per=character label=Health", ".npc add Wolf hp=11 ac=13")
    kim = sit("Kim", "keeper")
    wolf = kim.page.locator("#creatures .foe")
    wolf.get_by_role("textbox").fill("hp-3")
    wolf.get_by_role("textbox").press("Enter")
    expect(wolf.locator(".remark span")).to_have_text(["ac 13", "Health 8"])
    expect(wolf.locator(".look")).to_have_text("hurt")
    wolf.get_by_role("button", name="Remove Wolf").click()
    expect(wolf).to_have_count(0)


def test_a_double_tap_on_an_ask_rolls_once_and_leaves_the_offer_open(table, sit, monkeypatch):
    monkeypatch.setattr(
        "rooms.game.dice.throws.random", SimpleNamespace(choice=lambda faces: faces[len(faces) * 54 // 100])
    )
    table.commands(".skill enable coc7", ".dice players")
    ada = sit("Ada", **PHONE)
    table.command(".st @Ada Luck 60 Listen 50")
    table.model.rules(ruling(call("skill_check", actor="Ada", skill_name="Listen")))
    table.model.replies("Something stirs.")
    ada.types("I listen.")
    roll = ada.page.locator(".ask").get_by_role("button", name="Roll")
    expect(roll).to_be_visible()
    ada.page.wait_for_timeout(600)

    roll.dblclick(delay=60)

    expect(ada.page.locator(".ask")).to_contain_text("Luck")
    expect(ada.dice).to_have_count(1)
    expect(ada.notices).to_have_count(0)

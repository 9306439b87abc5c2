import re

from playwright.sync_api import expect

from tests.browser.seat import PHONE
from tests.support.model_server import call


def test_players_see_the_clock_their_variables_and_the_exposed_tree(table, sit):
    table.install(tree={"town": {"inn": {"beds": 4}}, "plot": {"culprit": "the vicar"}})
    table.define("fear", label="Fear", minimum=0, maximum=10, default=2)
    table.define("doom", label="Doom", visibility="keeper")
    table.command(".var expose town")
    table.model.replies(call("game_clock", action="set", value="D2 09:00"), "Morning.")
    ada = sit()

    ada.says()

    expect(ada.panel).to_contain_text("D2 09:00")
    expect(ada.panel.get_by_role("meter", name="Fear")).to_have_attribute("aria-valuetext", "2 / 10")
    expect(ada.panel.locator(".group").first).to_have_text(re.compile(r"town\s*inn\s*beds\s*4"))
    expect(ada.panel).not_to_contain_text(re.compile("Doom|vicar"))


def test_a_keeper_seat_sees_hidden_values_and_warnings(table, sit):
    table.install('on("turn_start", () => { throw Error("boom") })', tree={"plot": {"culprit": "the vicar"}})
    table.define("doom", label="Doom", visibility="keeper")
    kim = sit("Kim", "keeper")

    kim.says()

    expect(kim.panel.locator(".stat", has_text="Doom")).to_contain_text("hidden")
    expect(kim.panel.locator(".group", has_text="the vicar")).to_contain_text("hidden")
    expect(kim.panel).to_contain_text("boom")
    expect(kim.panel.get_by_role("link", name="Trace of turn 1")).to_have_attribute("href", re.compile("^/admin/"))


def test_a_large_tree_starts_folded_lists_what_changed_and_can_be_searched(table, sit):
    people = {f"Villager {number}": {f"trait {trait}": trait for trait in range(10)} for number in range(30)}
    table.install(tree={"people": people, "bag": ["rope", "lamp", "map"], "log": [{"day": None}]})
    table.command(".var expose *")
    table.model.replies("Hm.<UpdateVariable>_.set('people.Villager 7.trait 3', 77);</UpdateVariable>")
    ada = sit()
    rows = ada.panel.locator("#tree .stat:visible")

    ada.says()

    expect(rows).to_have_text(["bagrope · lamp · map"])
    expect(ada.panel.locator("#changes .stat")).to_have_text(["Villager 7 › trait 377"])
    expect(ada.panel.locator("summary:has(.changed)")).to_have_text(["people", "Villager 7"])
    expect(ada.panel.locator("#tree > details").last).to_have_text("log#1day—")
    ada.panel.get_by_label("Find a value").fill("villager 29")
    expect(rows).to_have_count(10)


def test_a_chosen_theme_survives_a_reload(sit):
    ada = sit(color_scheme="light")

    ada.page.get_by_title("Switch between light and dark").click()
    ada.reload()

    expect(ada.page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_story_can_be_saved(sit):
    ada = sit()
    ada.says("I knock twice")

    with ada.page.expect_download() as download:
        ada.page.get_by_role("button", name="Save the story").click()

    assert "I knock twice" in download.value.path().read_text(encoding="utf-8")


def test_a_refusal_does_not_hide_behind_the_panel(sit):
    ada = sit(**PHONE)
    ada.page.route("**/transcript.md", lambda route: route.fulfill(status=502))
    ada.page.get_by_title("Show the game panel").click()

    ada.page.get_by_role("button", name="Save the story").click()

    expect(ada.notices).to_contain_text("502")
    expect(ada.panel).to_be_hidden()

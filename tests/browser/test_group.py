import json

from playwright.sync_api import expect

from tests.browser.wire import Wire
from tests.support.model_server import Fail, Hold
from tests.support.table import update

GO_TO_BACKGROUND = """(hidden) => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_each_mode_reaches_its_audience_and_says_so(table, sit):
    table.model.replies("You palm it.")
    bo, cy = table.join('Bo "Red" Lind'), table.join("Cy")
    ada, kim = sit("Ada"), sit("Kim", "keeper")

    ada.switches_to("Act in secret")
    expect(ada.audience).to_contain_text("Only you and keepers")
    ada.says("I take the key.")
    ada.switches_to('Whisper to Bo "Red" Lind')
    ada.types("...follow me")
    expect(kim.talk).to_have_count(1)
    kim.switches_to("Note")
    kim.types("Let it rain.")
    kim.switches_to("Narrate")
    kim.says("Thunder.")
    ada.switches_to("Talk")
    ada.types("Pizza is here.")

    assert cy.read_until(text="Pizza is here.").lines == ["Thunder.", "Pizza is here."]
    assert bo.read_until(text="Pizza is here.").lines == ["...follow me", "Thunder.", "Pizza is here."]
    whispered = 'Only Bo "Red" Lind, Ada, and keepers'
    expect(kim.story.locator(".audience")).to_have_text([*["Only Ada and keepers"] * 2, whispered, "Keepers only"])
    expect(ada.mode.locator("option", has_text="Narrate")).to_have_count(0)
    assert len(table.model.requests) == 1


def test_a_command_typed_in_another_mode_reaches_nobody_else(table, sit):
    ada, bo = sit("Ada"), table.join("Bo")
    table.invite("Cy")

    for mode, text in (("Talk", ".w Cy my plan"), ("Whisper to Cy", "。ooc my plan"), ("Whisper to Cy", ".r 1d6")):
        ada.switches_to(mode)
        ada.types(text)
        expect(ada.box).to_have_value(text)
    ada.switches_to("Act in secret")
    ada.types(".r 1d6")
    expect(ada.dice).to_contain_text("Only Ada and keepers")
    ada.types(".ooc my plan")
    expect(ada.story.locator(".unsent")).to_have_count(0)
    expect(ada.activity).to_be_empty()

    bo.send(type="input", text=".ooc Anyone there?")
    seen = bo.read_until(text="Anyone there?")
    assert (seen.lines, seen.of_type("dice")) == (["Anyone there?"], [])


def test_a_whisper_stays_a_whisper_after_a_reload_and_when_its_listener_leaves(table, sit):
    bo = table.invite("Bo")
    table.invite("Bob")
    ada = sit()
    ada.switches_to("Whisper to Bo")
    ada.box.fill("my plan")

    ada.reload()
    table.api.delete(f"{table.path}/seats/{bo['id']}/")
    expect(ada.page.locator("#party li")).to_have_count(2)
    ada.box.press("Enter")

    expect(ada.notices).to_contain_text("no longer available")
    expect(ada.box).to_have_value("my plan")


def test_a_refused_whisper_does_not_return_to_a_box_in_another_mode(table, sit, new_page):
    bo, page = table.invite("Bo"), new_page()
    table.invite("Bob")
    wire = Wire(page)
    ada = sit(page=page)
    wire.losing = "outgoing"
    ada.switches_to("Whisper to Bo")
    ada.types("my plan")
    ada.switches_to("Act")

    table.api.delete(f"{table.path}/seats/{bo['id']}/")
    wire.cut()

    expect(ada.story.locator(".unsent")).to_contain_text("Not sent · Whisper to Bomy plan")
    expect(ada.box).to_be_empty()
    expect(ada.talk).to_have_count(0)
    ada.presses("Discard")
    expect(ada.story.locator(".unsent")).to_have_count(0)


def test_a_choice_is_sent_in_secret_from_that_mode_or_from_a_private_block(table, sit):
    choices = {"kind": "choices", "options": [{"id": "a", "label": "Pocket it", "input": "I pocket it."}]}
    table.install(f'on("reply_ready", () => emitUI({json.dumps(choices)}))')
    ada = sit()
    ada.says("I look.")

    for mode in ("Act in secret", "Act"):
        ada.switches_to(mode)
        ada.chooses("Pocket it")

    expect(ada.story.locator(".player.private .prose")).to_have_text(["I pocket it."] * 2)


def test_a_round_shows_who_is_awaited_and_ends_with_pass_or_go(table, sit):
    table.command(".pace round")
    ada, bo = table.join("Ada"), sit("Bo")

    ada.types("I knock.")
    expect(bo.round).to_contain_text("Ready: AdaWaiting for you")
    bo.presses("Pass")
    expect(bo.replies).to_have_count(1)

    hold = Hold()
    table.model.replies(hold)
    bo.types("I run.")
    expect(bo.round).to_contain_text("Ready: youWaiting for Ada")
    bo.presses("Go")
    expect(bo.round).to_contain_text("Next round: you and Ada")
    hold.release()
    expect(bo.replies).to_have_count(2)

    ada.close()
    expect(bo.panel.get_by_role("listitem").filter(has_text="Ada")).to_contain_text("away")
    expect(bo.round).not_to_contain_text("Ada")


def test_a_double_click_on_undo_takes_one_turn(table, sit):
    kim = sit("Kim", "keeper")
    kim.says("one")
    kim.says("two")
    undo = kim.page.get_by_role("button", name="Undo")

    undo.dblclick(delay=100)

    expect(undo).to_be_enabled()
    expect(kim.inputs).to_have_text(["one"])


def test_undo_says_on_the_page_what_it_has_left(table, sit):
    kim = sit("Kim", "keeper")
    table.model.replies(update("_.set('tide', 3)"))
    kim.says("one")
    table.command(".var set tide 8")

    kim.presses("Undo")

    expect(kim.notices).to_contain_text("they stay as they are: tide")
    expect(kim.inputs).to_have_count(0)


def test_a_stale_tab_neither_undoes_nor_edits_what_it_has_not_seen(table, sit, new_page):
    page = new_page()
    wire = Wire(page)
    kim = sit("Kim", "keeper", page=page)
    kim.says("one")
    wire.losing = "incoming"
    table.command(".edit Mended elsewhere.")
    table.play("Second.", words="two")

    kim.presses("Undo")
    expect(kim.notices).to_have_attribute("data-level", "warn")
    kim.edits(0, "Mended here.")

    expect(page.get_by_role("dialog").get_by_role("alert")).not_to_be_empty()
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_value("Mended here.")
    assert table.join("Bo").on_join.lines == ["one", "Mended elsewhere.", "two", "Second."]


def test_only_a_keeper_can_cancel_a_running_turn(table, sit):
    table.model.replies(Hold())
    kim, ada = sit("Kim", "keeper"), sit("Ada")
    ada.types("I knock.")
    expect(ada.activity).to_contain_text("answering Ada")
    expect(ada.page.get_by_role("button", name="Cancel")).to_be_hidden()

    kim.presses("Cancel")

    expect(ada.notices).to_have_count(1)
    expect(ada.activity).to_be_empty()


def test_a_keeper_plays_an_earlier_failed_turn_again_from_its_notice(table, sit):
    kim = sit("Kim", "keeper")
    table.play(Fail(), words="one")
    table.play("Second.", words="two")
    table.model.replies("First.")

    kim.chooses("Play this turn again")

    expect(kim.replies).to_have_text(["Second.", "First."])
    expect(kim.notices).to_have_count(0)


def test_a_tab_in_the_background_counts_what_is_new(table, sit):
    bo = sit("Bo")
    bo.page.evaluate(GO_TO_BACKGROUND, True)

    table.play("A knock.")
    expect(bo.page).to_have_title("(2) Harbour · Loreweaver")

    bo.page.evaluate(GO_TO_BACKGROUND, False)
    expect(bo.page).to_have_title("Harbour · Loreweaver")

import pytest
from playwright.sync_api import expect

from tests.browser.seat import Seat
from tests.browser.wire import Wire
from tests.support.model_server import Hold, call


def test_play_goes_on_across_a_server_restart(server, table, sit):
    table.model.replies("First.", "Second.")
    ada = sit()
    ada.says("one")

    server.stop()
    expect(ada.connection).to_contain_text("Reconnecting")
    ada.types("two")
    expect(ada.story.locator(".unsent")).to_contain_text("two")
    server.start()

    expect(ada.replies).to_have_text(["First.", "Second."])
    expect(ada.inputs).to_have_text(["one", "two"])
    expect(ada.connection).to_be_empty()
    expect(ada.story.locator(".unsent")).to_have_count(0)


@pytest.mark.parametrize("lost", ["outgoing", "incoming"])
def test_an_input_sent_as_the_link_drops_is_played_once(table, sit, new_page, lost):
    page = new_page()
    wire = Wire(page)
    ada, bo = sit("Ada", page=page), table.join("Bo")

    wire.losing = lost
    ada.types("I leap.")
    if lost == "incoming":
        bo.read_turn()
    wire.cut()
    expect(ada.replies).to_have_count(1)
    ada.says("I land.")

    expect(ada.inputs).to_have_text(["I leap.", "I land."])
    assert len(table.model.requests) == 2


def test_a_go_that_names_no_round_or_roll_is_not_sent_again_unasked(table, sit, new_page):
    page = new_page()
    wire = Wire(page)
    ada = sit(page=page)

    wire.losing = "outgoing"
    ada.types(".go")
    wire.cut()

    expect(ada.story.locator(".unsent")).to_contain_text("Not sent")
    expect(ada.story).not_to_contain_text("does not play in rounds")


def test_a_reconnection_in_the_middle_of_a_turn_doubles_nothing(table, sit, new_page):
    opening = "The door creaks, and goes on creaking for a long while."
    hold = Hold(opening, " It opens.")
    table.model.replies(call("roll_dice", expression="1d6"), hold)
    page = new_page()
    wire = Wire(page)
    ada = sit(page=page)
    ada.types("I knock.")
    expect(ada.draft).to_have_text(opening)

    wire.cut()
    expect(ada.connection).to_contain_text("Reconnecting")
    expect(ada.connection).to_be_empty()
    expect(ada.draft).to_have_text(opening)
    hold.release()

    expect(ada.replies).to_have_text([f"{opening} It opens."])
    expect(ada.dice).to_have_count(1)


def test_a_link_that_goes_silent_is_noticed_and_the_missed_lines_arrive(table, sit, new_page):
    page = new_page()
    page.clock.install()
    wire = Wire(page)
    bo = sit("Bo", page=page)
    wire.losing = "incoming"
    table.play("Missed.")

    for _ in ("ping", "deadline"):
        page.clock.fast_forward(16_000)

    expect(bo.replies).to_have_text(["Missed."])


def test_an_unsent_input_outlives_its_tab_and_two_new_tabs_play_it_once(table, sit, new_page):
    page = new_page()
    wire = Wire(page)
    ada = sit(page=page)
    wire.losing = "outgoing"
    ada.types("I leap.")
    page.close()

    first, second = page.context.new_page(), page.context.new_page()
    # The first tab never learns that the server has taken it, so the second sends it too.
    Wire(first, acknowledges=False)
    expect(Seat(first, ada.invite).replies).to_have_count(1)
    ada = Seat(second, ada.invite)
    ada.says("I land.")

    expect(ada.inputs).to_have_text(["I leap.", "I land."])
    expect(first.locator(".unsent")).to_have_count(0)

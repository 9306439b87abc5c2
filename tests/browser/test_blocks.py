import json

from playwright.sync_api import expect

from tests.browser.seat import PHONE

CHOICES = {
    "kind": "choices",
    "prompt": "Which way?",
    "options": [{"id": "n", "label": "North", "input": "I go north."}],
}


def emitting(blocks, **options):
    return f'on("reply_ready", () => emitUI({json.dumps(blocks)}, {json.dumps(options)}));'


def echoing(**options):
    return f'on("turn_start", (e) => emitUI({{kind: "text", text: "Heard " + e.user_message}}, {json.dumps(options)}));'


def test_all_six_blocks_are_drawn_in_the_story_and_in_the_sidebar(table, sit):
    blocks = [
        {"kind": "meter", "label": "Warmth", "value": 0, "min": -5, "max": 15},
        {"kind": "stat", "label": "Armed", "value": False},
        {"kind": "badge", "label": "Hunted", "tone": "danger"},
        {"kind": "text", "text": "Keep to the path.", "style": "quote"},
        {"kind": "divider"},
        CHOICES,
    ]
    table.install(emitting(blocks), emitting(blocks, panel="sidebar"))
    ada = sit()

    ada.says()

    for place in (ada.story, ada.sidebar):
        expect(place.get_by_role("meter", name="Warmth")).to_have_css("--level", "0.25")
        expect(place.locator(".stat", has_text="Armed")).to_contain_text("No")
        expect(place.get_by_text("Hunted")).to_have_attribute("data-tone", "danger")
        expect(place.get_by_role("blockquote")).to_have_text("Keep to the path.")
        expect(place.get_by_role("separator")).to_have_count(1)
        expect(place.get_by_role("button", name="North")).to_contain_text("I go north.")


def test_an_inline_frame_is_updated_in_place_only_when_it_asks(table, sit):
    table.install(echoing(id="kept", replace=True), echoing(id="piled"))
    ada = sit()

    ada.says("one")
    ada.says("two")

    expect(ada.story.locator(".region")).to_have_text(["Heard two", "Heard one", "Heard two"])


def test_a_choice_sends_its_input_once_as_whoever_picked_it(table, sit):
    table.install(emitting(CHOICES))
    bo = sit("Bo")
    table.player.says("I look.")

    bo.story.get_by_role("button", name="North").dblclick()
    expect(bo.replies).to_have_count(2)
    bo.says("I stop.")

    expect(bo.inputs).to_have_text(["I look.", "I go north.", "I stop."])
    expect(bo.story.locator(".player bdi")).to_have_text(["Ada", "Bo", "Bo"])
    expect(bo.story.get_by_role("button", name="North")).to_have_count(1)


def test_a_sidebar_choice_on_a_phone_returns_to_the_story(table, sit):
    table.install(emitting(CHOICES, panel="sidebar", id="ways"))
    ada = sit(**PHONE)
    ada.says("I look.")

    ada.page.get_by_title("Show the game panel").click()
    ada.chooses("North")

    expect(ada.panel).to_be_hidden()
    expect(ada.inputs.last).to_have_text("I go north.")


def test_a_models_options_become_buttons_that_run_no_command(table, sit):
    table.model.replies("A fork.\n<choices>\nA. Go left\nB. .undo\n</choices>")
    kim = sit("Kim", "keeper")
    kim.says("I look.")

    kim.chooses(".undo")

    expect(kim.replies.first).to_have_text("A fork.")
    expect(kim.inputs).to_have_text(["I look.", "undo"])

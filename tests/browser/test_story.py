import json

from playwright.sync_api import expect

from tests.browser.history import write_history
from tests.browser.seat import PHONE
from tests.support.model_server import Hold, call

TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def test_narration_streams_as_markdown_and_is_announced_once_finished(table, sit):
    hold = Hold("The **door** creaks. " * 5, "It opens.")
    table.model.replies(hold)
    ada = sit()
    announcer = ada.page.locator("[aria-live]")

    ada.types("I knock.")
    expect(ada.draft.locator("strong").first).to_have_text("door")
    expect(announcer).not_to_contain_text("creaks")
    hold.release()

    expect(ada.replies).to_have_text(["The door creaks. " * 5 + "It opens."])
    expect(ada.draft).to_have_count(0)
    expect(announcer).to_contain_text("It opens.")


def test_markdown_is_read_as_storytellers_write_it(table, sit):
    prose = "**“别动！”**她说。\n\n[Ada]: Hello\n\nOh~ really~\n\n    Indented.\n\n3. c\n\n|a|\n|-|\n|b|"
    table.model.replies(f"{prose}\n\n地点：码头\nHour: 9:15\nMood: ill\n\nAda: Go.\nBo: No.\nAda: Now.")
    ada = sit()

    ada.says()

    expect(ada.replies.locator("strong")).to_have_text("“别动！”")
    paragraphs = ["“别动！”她说。", "[Ada]: Hello", "Oh~ really~", "Indented.", "Ada: Go. Bo: No. Ada: Now."]
    expect(ada.replies.locator("p:not(.fields)")).to_have_text(paragraphs)
    expect(ada.replies.locator(".fields .label")).to_have_text(["地点：", "Hour:", "Mood:"])
    expect(ada.replies.locator("ol")).to_have_attribute("start", "3")
    expect(ada.replies.get_by_role("cell")).to_have_text("b")


def test_a_recap_is_drawn_as_markdown(table, sit):
    table.model.housekeeper = lambda request: "You opened **the door**."
    ada = sit()
    ada.says()

    ada.presses("Recap the story")

    expect(ada.notices.locator("strong")).to_have_text("the door")


def test_dice_show_their_faces_and_outcome_and_keep_their_place_after_a_reload(table, sit):
    table.model.replies(call("skill_check", skill_name="Climb", dc=12, modifier=2), "Up you go.")
    ada = sit()
    ada.says()
    ada.types(".r 4d6kh3 strength")

    expect(ada.dice.first.locator(".outcome")).not_to_be_empty()
    expect(ada.dice.first).to_contain_text("target 12")
    expect(ada.dice.last.locator("del.die")).to_have_count(1)
    kept = ada.dice.last.locator("span.die").all_text_contents()
    expect(ada.dice.last.locator(".total")).to_have_text(str(sum(map(int, kept))))
    lines = ada.story.locator(".line").all_text_contents()
    ada.reload()
    expect(ada.story.locator(".line")).to_have_text(lines)


def test_earlier_lines_load_on_scrolling_up_without_moving_the_page(table, sit):
    write_history(table.room, 160)
    ada = sit()
    expect(ada.inputs.last).to_be_in_viewport()
    oldest = ada.story.get_by_text("Step 30", exact=True)

    top = oldest.evaluate("line => { line.scrollIntoView(); return line.getBoundingClientRect().top }")

    expect(ada.inputs).to_have_text([f"Step {step}" for step in range(80)])
    assert abs(oldest.bounding_box()["y"] - top) <= 1


def test_new_text_leaves_a_reader_who_scrolled_back_where_they_are(table, sit):
    write_history(table.room, 40)
    ada = sit("Bo")
    reading = ada.story.get_by_text("Step 10", exact=True)
    top = reading.evaluate("line => { line.scrollIntoView(); return line.getBoundingClientRect().top }")

    table.play("Far below, a door.\n\n" * 20)
    expect(ada.replies).to_have_count(21)
    ada.page.evaluate(TWO_FRAMES)

    assert reading.bounding_box()["y"] == top
    ada.page.get_by_role("button", name="New below").click()
    expect(ada.replies.last.locator("p").last).to_be_in_viewport()


def test_turning_a_phone_keeps_the_newest_line_in_view(sit, table):
    write_history(table.room, 10)
    ada = sit()
    for width, height in ((360, 740), (740, 360), (360, 740)):
        ada.page.set_viewport_size({"width": width, "height": height})
        expect(ada.replies.last.locator("p").last).to_be_in_viewport()


def test_a_phone_follows_three_turns_by_itself(table, sit):
    options = [{"id": str(way), "label": f"Way {way}", "input": f"I take way {way}."} for way in range(6)]
    script = f'on("reply_ready", () => emitUI({json.dumps({"kind": "choices", "options": options})}))'
    table.install(script, first_mes="An opening that is longer than the screen.\n\n" * 30)
    bo = sit("Bo", **PHONE)

    for turn in range(1, 4):
        table.play("The stair winds down and down.\n\n" * 24)
        expect(bo.story.locator(".choices")).to_have_count(turn)
        expect(bo.story.get_by_role("button", name="Way 5").last).to_be_in_viewport()

    expect(bo.story.locator(".choices[open]")).to_have_count(1)
    expect(bo.page.get_by_role("button", name="New below")).to_be_hidden()


def test_a_phone_shows_the_whole_queue_in_its_order(table, sit):
    hold = Hold()
    table.model.replies(hold)
    watcher = sit("Watcher", **PHONE)
    for name in ("Bartholomew", "Zenobia Marsh", "Alasdair Finch", "Montgomery"):
        table.join(name).types("I wait.")

    expect(watcher.activity).to_contain_text("The Keeper is answering Bartholomew")
    expect(watcher.activity).to_contain_text("Up next: Zenobia Marsh → Alasdair Finch → Montgomery")
    assert watcher.activity.evaluate("line => line.scrollWidth <= line.clientWidth")
    hold.release()
    expect(watcher.activity).to_be_empty()

from playwright.sync_api import expect

from tests.browser.audit import serious_problems
from tests.support.cards import as_png, card, entry
from tests.support.model_server import call
from tests.support.table import make_keeper

SCRIPT = """on("turn_start", () => incvar("fear", 9));
on("tool_use", (call) => { if (call.name === "roll_dice") denyTool("No dice.") });"""


def press(page, name, within="main"):
    page.locator(within).get_by_role("button", name=name, exact=True).first.click()


def type_code(page, code):
    page.locator(".ace_editor").first.click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text(code)


def test_from_an_empty_account_to_a_played_turn_and_its_inspector(new_page, model):
    make_keeper()
    page = new_page()
    page.goto("/admin/")
    page.get_by_label("Username").fill("kim")
    page.get_by_label("Password").fill("kim-password")
    press(page, "Log in")
    page.get_by_role("link", name="Make a room").click()
    page.get_by_label("Name").fill("Harbour")
    press(page, "Create the room")

    file = as_png(card(entry("Bell", "It is cracked.", ["bell"]), scripts=[SCRIPT], tree={"town": {"bell": 1}}))
    page.get_by_label("or notes").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": file})
    press(page, "Upload and import")
    page.get_by_text("Declare a variable").click()
    page.get_by_label("Id", exact=True).fill("fear")
    page.get_by_label("Maximum").fill("5")
    press(page, "Declare")
    page.locator("#players").get_by_label("Name").fill("Ada")
    press(page, "Invite")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open", exact=True).click()

    table = opened.value
    model.replies(call("roll_dice", expression="1d6"), "The bell tolls.")
    table.locator("#input").fill("I ring the bell.")
    table.locator("#input").press("Enter")
    expect(table.locator("#lines")).to_contain_text("The bell tolls.")
    page.get_by_label("town › bell").fill("4321")
    page.get_by_label("town › bell").press("Enter")
    expect(page.locator(".messagelist")).to_contain_text("4321")
    press(page, "Show", within="#tree")
    expect(table.locator("#panel")).to_contain_text("4321")
    expect(page.locator("#tree").get_by_role("button", name="Hide")).to_be_visible()
    assert serious_problems(page) == []

    page.get_by_role("link", name="I ring the bell.").click()
    expect(page.locator(".problem")).to_contain_text('tool_use has no field "name"')
    expect(page.locator("#timeline")).to_contain_text("clamped")
    expect(page.locator("#prompt")).to_contain_text("It is cracked.")
    assert serious_problems(page) == []

    page.get_by_role("link", name="Replay").click()
    type_code(page, SCRIPT.replace("call.name", "call.tool"))
    press(page, "Replay")
    expect(page.locator("#result > .step").last).to_contain_text("denyTool No dice.")

    page.get_by_role("link", name="Harbour").click()
    page.get_by_role("link", name="Gullhaven#1").click()
    expect(page.locator(".ace_string").first).to_have_text('"turn_start"')
    type_code(page, "// one\n// two\nlet = = 3")
    press(page, "Save")
    expect(page.locator(".failing-line")).to_have_text("3")

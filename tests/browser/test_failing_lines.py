"""An editor marks the line that failed, and what the server says about it stays in view."""

from playwright.sync_api import expect

from rooms.models import HookScript


def test_after_a_replay_and_after_a_refused_save(new_page, table):
    table.install("\n" * 40 + 'on("turn_start", () => missing())')
    table.play("Rain.")
    page = new_page(viewport={"width": 1000, "height": 400})
    page.goto(f"/admin/rooms/turn/{table.room.turns.get().pk}/replay/")
    page.get_by_label("Username").fill("kim")
    page.get_by_label("Password").fill("kim-password")
    page.get_by_role("button", name="Log in").click()

    page.get_by_role("button", name="Replay").click()

    expect(page.locator(".failing-line")).to_have_text("41")
    expect(page.get_by_text("No difference")).to_be_in_viewport()

    page.goto(f"/admin/rooms/hookscript/{HookScript.objects.get().pk}/change/#L41")
    page.locator(".ace_editor").click()
    page.keyboard.press("ControlOrMeta+End")
    page.keyboard.insert_text("\n});")
    page.get_by_role("button", name="Save").first.click()

    expect(page.locator(".failing-line")).to_have_text("42")
    expect(page.get_by_text("SyntaxError")).to_be_in_viewport()

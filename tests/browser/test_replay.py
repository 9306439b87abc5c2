from playwright.sync_api import expect


def test_a_replay_marks_the_failing_line_and_keeps_its_result_in_view(new_page, table):
    table.install("\n" * 40 + 'on("turn_start", () => missing())')
    table.play("Rain.")
    page = new_page(viewport={"width": 1000, "height": 500})
    page.goto(f"/admin/rooms/turn/{table.room.turns.get().pk}/replay/")
    page.get_by_label("Username").fill("kim")
    page.get_by_label("Password").fill("kim-password")
    page.get_by_role("button", name="Log in").click()

    page.get_by_role("button", name="Replay").click()

    expect(page.locator(".failing-line")).to_have_text("41")
    expect(page.get_by_text("No difference")).to_be_in_viewport()

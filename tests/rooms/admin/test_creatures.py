def test_a_keeper_adds_changes_and_removes_a_creature(admin):
    page = admin.open().press("Add", "#creatures", name="Wolf", count=2, stats="hp=11 items=2")
    page = page.press("Change", "#creatures li:last-child", text="hp-3")
    page = page.press("Remove", "#creatures")
    assert page.words("#creatures li") == "Wolf 2 hurt not yet seen hp 8 · items 2 Change Remove"


def test_a_creatures_values_go_by_their_labels(desk, admin):
    desk.define("asleep", kind="bool", per="character", label="Sleeping")
    assert "Sleeping yes" in admin.open().press("Add", "#creatures", name="Wolf", stats="asleep=true").words(
        "#creatures"
    )


def test_a_modules_page_lists_a_creature_that_has_items(desk, admin):
    notes = "# The mill\n\n## Wolf\n\nHP 11, DEX 50, items 2\n"
    card = desk.api.post("/api/notes/", {"text": notes}).json()
    page = admin.open(f"/admin/cards/card/{card['id']}/change/")
    assert page.words("#notes-report details") == "Wolf creature HP 11; DEX 50; items 2"

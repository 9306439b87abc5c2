"""Variables, the card tree and sheets."""

import pytest

from rooms.game.exposure import shown_leaves
from rooms.store.kept import read_world


def shown(desk):
    world = read_world(desk.room.pk)
    return {".".join(path): value for path, value in shown_leaves(world.tree, world.exposure)}


def test_edits_are_validated_and_players_follow_at_once(table, login):
    player = table.player
    tab = login(table).open().press("Declare", name="fear", maximum="5")
    tab = tab.press("Set", "#variables [id^=variable-]", text="９９")
    tab = tab.press("Set", "#variables [id^=variable-]", text="a great deal")
    assert "a great deal" in tab.words("form[data-refused]")
    tab = tab.press("Add", name="town.bell", value="3").press("Add", name="plot", value="marker")
    tab.press("Show", "#expose-branch", prefix="town").press("Set", "#clock", text="D1 09:00")

    assert player.read_until(clock={"time": "D1 09:00"}).values == {"fear": 5, "mvu.town.bell": 3}
    assert "marker" not in str(player.seen)


def test_declaring_a_secret_again_does_not_publish_it(desk, admin):
    desk.define("plot", visibility="keeper")
    assert "already" in admin.open().press("Declare", name="plot").told
    assert desk.get("variables/")[0]["visibility"] == "keeper"


def test_editing_a_declaration_keeps_what_was_not_edited(desk, admin):
    desk.define("plot", aliases=["阴谋"], labels={"en": "Plot", "zh": "阴谋"})
    stale = admin.open().follow("Plot")
    desk.command(".var hide plot")
    stale.press("Save", maximum="9")
    declared = read_world(desk.room.pk).declarations["plot"]
    assert (declared.maximum, declared.visibility, declared.aliases) == (9, "keeper", ["阴谋"])
    assert declared.label_in("zh") == "阴谋"
    assert "It is now “9”" in stale.press("Save", maximum="7").told


@pytest.mark.parametrize("path", ["town", ".", "town.bell", "town.bell.note"])
def test_adding_a_value_replaces_nothing(desk, admin, path):
    desk.install(tree={"town": {"bell": 1}})
    assert admin.open().press("Add", name=path, value="2").soup.select("#messages .error")
    assert desk.tree == {"town": {"bell": 1}}


def test_a_typo_does_not_turn_a_number_into_text(desk, admin):
    desk.install(tree={"bell": 1})
    assert "into text" in admin.open().press("Set", "#tree", text="1o").told
    assert desk.tree == {"bell": 1}


def test_a_stale_row_does_not_act_on_the_item_that_has_moved_into_its_place(desk, admin):
    desk.install(tree={"npcs": [{"name": "Cook"}, {"name": "Spy"}]})
    stale = admin.open()
    desk.post("writes/", op="delete", name="npcs.0")
    for button in ("Show", "Delete", "Set"):
        assert "has changed since" in stale.press(button, "#tree .items").told
    assert (desk.tree, shown(desk)) == ({"npcs": [{"name": "Spy"}]}, {})


@pytest.mark.parametrize(("button", "visibility"), [("Show", "keeper"), ("Hide", "player"), ("Delete", "keeper")])
def test_a_variables_buttons_act_only_on_the_value_that_was_on_screen(desk, admin, button, visibility):
    desk.define("plot", visibility=visibility)
    stale = admin.open()
    desk.command(".var set plot 7")
    before = desk.get("variables/")
    assert "has changed since" in stale.press(button, "[id^=variable-]").told
    assert desk.get("variables/") == before

    admin.open().press(button, "[id^=variable-]")
    assert desk.get("variables/") != before


def test_a_stale_page_does_not_delete_a_variable_that_has_been_declared_again(desk, admin):
    desk.define("plot")
    stale = admin.open().follow("plot")
    desk.command(".var hide plot")
    assert "has changed since" in stale.press("Delete").told
    assert "plot is deleted" in admin.open().follow("plot").press("Delete").told


def test_a_variable_and_a_leaf_of_one_name_have_a_row_each(desk, admin):
    desk.install(tree={"bell": 1})
    desk.define("bell")
    admin.open().press("Set", "#tree", text="2").press("Set", "[id^=variable-]", text="3")
    assert (desk.tree, desk.values) == ({"bell": 2}, {"bell": 3})


def test_showing_a_branch_keeps_its_secrets_unless_that_is_unticked(desk, admin):
    desk.install(tree={"cook": {"name": "Ida", "role": "spy"}})
    desk.command(".var hide cook.role")
    admin.open().press("Show", "#expose-branch", prefix="cook")
    assert shown(desk) == {"cook.name": "Ida"}
    assert "cook.role" in admin.open().press("Show", "#expose-branch", prefix="cook", keep_hidden=[]).told
    assert "cook.role" in shown(desk)


def test_the_whole_tree_is_not_saved_over_an_unseen_change(desk, admin):
    stale = admin.open().follow("Edit the whole tree")
    desk.post("writes/", name="bell", value=1)

    refused = stale.press("Save the tree", tree="lamp: 2")
    assert (desk.tree, '"bell": 1' in refused.words("#stored")) == ({"bell": 1}, True)
    refused.press("Save the tree")
    assert desk.tree == {"lamp": 2}


def sheet_of(desk):
    return read_world(desk.room.pk).sheet_values(desk.room.characters.get().sheet_id)


def test_a_character_is_made_ahead_and_its_sheet_filled_in(desk, admin):
    desk.define("hp", per="character", maximum=12)
    tab = admin.open().press("Make the character", name="Ida").follow("Ida")
    assert tab.press("Save the sheet", **{"value:hp": "1o"}).told == "hp: “1o” is not a number."
    tab = tab.press("Save the sheet", more='Swim 40, job="cook", pin="007"', **{"value:hp": "99"})
    assert sheet_of(desk) == {"hp": 12, "Swim": 40, "job": "cook", "pin": "007"}
    tab = tab.press("Save the sheet", **{"value:job": "", "value:Swim": "45", "value:pin": "8"})
    assert sheet_of(desk) == {"hp": 12, "Swim": 45, "pin": "8"}
    tab.press("Save", description="A cook.")
    assert "A cook." in desk.command(".pc")["message"]
    admin.open().press("Delete", "#characters")
    assert not desk.room.characters.exists()


def test_a_sheet_shows_the_secret_that_is_kept_from_its_player(desk, admin):
    desk.post("characters/", name="Ida", values={"Secret": "She is the spy."})
    desk.invite("Ida")
    assert "until they first act She is the spy." in admin.open().follow("Ida", "#characters").words("#sheet")


def test_a_stale_sheet_does_not_put_back_what_play_has_changed(desk, admin):
    desk.invite("Ada")
    desk.command(".st @Ada hp=9 san=50")
    stale = admin.open().follow("Ada", "#characters")
    desk.command(".st @Ada hp=3")
    desk.define("luck", per="character")

    stale.press("Save the sheet", **{"value:san": "45"})
    assert "It is now “3”" in stale.press("Save the sheet", **{"value:hp": "8"}).told
    assert sheet_of(desk) == {"hp": 3, "san": 45, "luck": 0}


def test_the_room_page_shows_the_first_values_of_a_sheet_and_those_that_a_turn_changed(table, login):
    for name in ("hp", "mp", "san", "swim", "climb"):
        table.define(name, per="character")
    table.install('on("turn_start", ({ player }) => incvar("climb", 4, { of: player }))')
    table.play("Rain.")
    tab = login(table).open()
    assert (tab.words("#characters li"), tab.words("#characters mark")) == ("Ada hp 0 · mp 0 · san 0 · climb 4", "4")


def test_a_scripts_internal_variables_are_not_listed_and_any_heading_can_stand_on_a_sheet(desk, admin):
    desk.invite("Ada")
    desk.install("""
        defineVariable("order", { kind: "text", internal: true });
        defineVariable("notes", { kind: "text", per: "character", internal: true });
        for (const id of ["hp", "mp", "san"]) defineVariable(id, { kind: "number", per: "character", group: "items" });
    """)
    tab = admin.open()
    assert not tab.soup.select("[id^=variable-]")
    assert (tab.words("#sheet-variables p"), tab.words("#characters li")) == ("hp mp san", "Ada hp 0 · mp 0 · san 0")
    assert tab.follow("Ada", "#characters").words("#sheet h3") == "items"

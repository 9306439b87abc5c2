import pytest
from playwright.sync_api import expect

from tests.browser.audit import serious_problems
from tests.browser.seat import PHONE


def test_two_players_solve_the_demo(demo, sit, table):
    demo()
    ada, bo = sit("Ada"), sit("Bo")
    expect(ada.replies).to_contain_text("For forty years")
    expect(ada.page.get_by_text("Rehearsal keeper")).to_be_visible()
    expect(ada.page.locator("#frontispiece img")).not_to_have_js_property("naturalWidth", 0)

    ada.says("I search the desk.")
    expect(bo.dice).to_contain_text("Ada")
    expect(bo.panel.get_by_role("meter", name="Clues")).to_have_attribute("aria-valuenow", "1")
    expect(bo.panel.get_by_role("meter", name="Tide")).not_to_have_attribute("aria-valuenow", "1")
    expect(bo.sidebar).to_contain_text("Checks passed")
    bo.chooses("Talk to Pim")
    expect(ada.replies).to_have_count(3)
    ada.chooses("Climb to the belfry")
    expect(bo.replies).to_have_count(4)
    bo.chooses("Row to the old beacon")

    for seat in (ada, bo):
        expect(seat.sidebar).to_contain_text("The coach is safe")
        expect(seat.panel).not_to_contain_text("Where Odile is")
    assert [turn["warnings"] for turn in table.get("turns/")["results"]] == [[]] * 4


def test_the_demo_refuses_a_roll_to_force_the_sea_door(demo, sit):
    demo()
    ada = sit()

    ada.says("I force the sea door.")

    expect(ada.replies.last).to_contain_text("The sea is leaning on the other side")
    expect(ada.dice).to_have_count(0)


def test_the_demo_is_lost_by_waiting_and_can_begin_again(demo, sit):
    demo()
    ada = sit()
    for _ in range(3):
        ada.says("I wait 2 hours.")
    expect(ada.replies.last).to_contain_text("The last marker goes under")

    ada.chooses("Begin again")

    expect(ada.panel.get_by_role("meter", name="Tide")).to_have_attribute("aria-valuenow", "1")


def test_the_page_switches_to_the_language_of_the_chinese_demo(demo, sit, table):
    demo("zh")
    mei = sit("梅")
    expect(mei.page.locator("html")).to_have_attribute("lang", "zh-hans")

    mei.says("我搜查书桌。")
    for label in ("问问阿满", "爬上钟楼", "划去旧灯塔"):
        mei.chooses(label)

    expect(mei.sidebar).to_contain_text("邮车平安")
    expect(mei.sidebar).to_contain_text("检定成功")
    assert [turn["warnings"] for turn in table.get("turns/")["results"]] == [[]] * 4


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_axe_finds_no_serious_problem(demo, sit, scheme, device):
    demo()
    kim = sit("Kim", "keeper", color_scheme=scheme, reduced_motion="reduce", **device)
    kim.says("I search the desk.")
    kim.types(".r 4d6kh3")
    kim.types(".nonsense")
    expect(kim.notices).to_have_count(1)
    assert serious_problems(kim.page) == []

    kim.box.fill(".")
    assert serious_problems(kim.page) == []

    if device:
        kim.page.get_by_title("Show the game panel").click()
        assert serious_problems(kim.page) == []

    kim.page.goto("/play/?lang=en#room=any")
    expect(kim.page.get_by_role("button", name="Take a seat")).to_be_visible()
    assert serious_problems(kim.page) == []

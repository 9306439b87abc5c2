import pytest
from playwright.sync_api import expect

from tests.browser.audit import serious_problems
from tests.browser.seat import PHONE


def test_the_demo_is_solved_with_its_buttons(demo, sit):
    demo()
    ada = sit()
    expect(ada.replies).to_contain_text("For forty years")
    expect(ada.page.get_by_text("Rehearsal keeper")).to_be_visible()
    expect(ada.page.locator("#frontispiece img")).not_to_have_js_property("naturalWidth", 0)

    ada.says("I search the desk.")
    expect(ada.dice).to_contain_text("Ada")
    expect(ada.panel.get_by_role("meter", name="Clues")).to_have_attribute("aria-valuenow", "1")
    for label in ("Talk to Pim", "Climb to the belfry", "Row to the old beacon"):
        ada.chooses(label)

    expect(ada.sidebar).to_contain_text("The coach is safe")
    expect(ada.panel).not_to_contain_text("Where Odile is")


def test_the_page_switches_to_the_language_of_the_chinese_demo(demo, sit):
    demo("zh")
    mei = sit("梅")
    expect(mei.page.locator("html")).to_have_attribute("lang", "zh-hans")

    mei.says("我搜查书桌。")

    expect(mei.audience).to_have_text("所有人都能看到。")
    expect(mei.sidebar).to_contain_text("检定成功")
    expect(mei.story.get_by_role("button", name="问问阿满")).to_be_visible()


@pytest.mark.parametrize(("device", "scheme"), [({}, "light"), (PHONE, "dark")], ids=["desktop", "phone"])
def test_axe_finds_no_serious_problem(demo, sit, scheme, device):
    demo()
    kim = sit("Kim", "keeper", color_scheme=scheme, reduced_motion="reduce", **device)
    kim.says("I search the desk.")
    kim.types(".r 4d6kh3")
    kim.types(".nonsense")
    expect(kim.notices).to_have_count(1)
    kim.box.fill(".")
    assert serious_problems(kim.page) == []

    if device:
        kim.page.get_by_title("Show the game panel").click()
        assert serious_problems(kim.page) == []

    kim.page.goto("/play/?lang=en#room=any")
    expect(kim.page.get_by_role("button", name="Take a seat")).to_be_visible()
    assert serious_problems(kim.page) == []

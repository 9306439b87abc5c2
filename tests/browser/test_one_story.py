from playwright.sync_api import expect

from tests.browser.three_pages import compare_three_pages


def test_an_open_a_reconnected_and_a_new_page_agree(table, new_page):
    compare_three_pages(table, new_page, table.url)


def test_a_new_name_and_language_arrive_by_themselves_and_keep_the_draft(table, sit):
    ada = sit()
    ada.box.fill("I was about to")

    table.api.patch(f"{table.path}/", {"name": "Lighthouse"}, format="json")
    expect(ada.page).to_have_title("Lighthouse · Loreweaver")
    table.api.patch(f"{table.path}/", {"locale": "zh"}, format="json")

    expect(ada.box).to_have_attribute("placeholder", "你要做什么？")
    expect(ada.box).to_have_value("I was about to")

from playwright.sync_api import expect

from rooms.actions.seats import open_room_link, revoke_room_link
from rooms.store.members import Member


def give_name(page, link, name):
    page.goto(f"/play/#room={link}")
    page.get_by_label("What shall the table call you?").fill(name)
    page.keyboard.press("Enter")


def test_a_newcomer_picks_a_name_on_the_room_link_and_can_come_back(table, new_page):
    link, page = open_room_link(Member(table.room, table.account)), new_page()

    give_name(page, link, "Noor")
    expect(page.locator("#party")).to_contain_text("Noor")

    page.goto(f"/play/#room={link}")
    page.get_by_role("link", name="Continue as Noor").click()
    expect(page.locator("#party li")).to_have_count(1)


def test_a_revoked_room_link_says_so(table, new_page):
    keeper, page = Member(table.room, table.account), new_page()
    link = open_room_link(keeper)
    revoke_room_link(keeper)

    give_name(page, link, "Noor")

    expect(page.get_by_role("status")).to_contain_text("link")
    assert not table.room.seats.exists()


def test_the_front_page_asks_for_a_link(new_page):
    page = new_page()

    page.goto("/")

    expect(page.get_by_role("status")).to_contain_text("open the link that your keeper sent you")


def test_a_removed_seat_is_shown_the_door(table, sit):
    ada = sit()

    table.api.delete(f"{table.path}/seats/{ada.invite['id']}/")

    expect(ada.page.get_by_role("status")).to_contain_text("no longer opens a seat")
    expect(ada.box).to_be_hidden()


def test_the_key_is_in_no_address_and_no_referrer_is_sent(sit, new_page):
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request))

    ada = sit(page=page)

    assert not [request for request in requests if ada.invite["key"] in request.url + str(request.all_headers())]
    assert requests[0].response().headers["referrer-policy"] == "no-referrer"

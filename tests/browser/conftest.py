import os
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from loreweaver.demo.setup import create_demo
from tests.browser.chromium import NoBrowser, chromium, off_the_loop
from tests.browser.seat import Seat
from tests.support.table import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


def open_browser():
    try:
        # The shell builds no window around each page, which is over a third of the work.
        with chromium("chromium-headless-shell") as browser:
            yield browser
    except NoBrowser as missing:
        if os.environ.get("LOREWEAVER_REQUIRE_BROWSER") == "1":
            pytest.fail(str(missing), pytrace=False)
        pytest.skip(str(missing))


# Not for the whole session: while Playwright is open, no other test could call asyncio.run().
browser = pytest.fixture(open_browser, scope="package", name="browser")


@pytest.fixture
def new_page(browser, server):
    """Opens a blank page in a browser profile of its own. An uncaught error in any of them fails the test."""
    contexts, errors = [], []

    def new_page(**options):
        contexts.append(browser.new_context(**{"base_url": server.url} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error.stack or error.message))
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def sit(new_page, table):
    """Invites someone and opens their link. A page takes a second, so seat mere bystanders with `table.join`."""

    def sit(name="Ada", role="player", page=None, **options):
        return Seat(page or new_page(**options), table.invite(name, role))

    return sit


@pytest.fixture
def demo(table, rehearsal, monkeypatch):
    """Moves the table to the demo room, in the given language. Every die shows 30, so every check succeeds."""
    monkeypatch.setattr("rooms.game.dice.throws.random", SimpleNamespace(choice=lambda faces: min(30, max(faces))))

    def demo(locale="en"):
        table.room = off_the_loop(create_demo, table.account, locale)
        table.path = f"/api/rooms/{table.room.pk}"

    return demo

"""A page that stayed open, one that reconnected and one just opened show the same."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.seat import Seat
from tests.browser.wire import Wire
from tests.support.model_server import Fail, call

SCRIPT = """
on("turn_start", ({ user_message: words }) => {
  emitUI({ kind: "text", text: `Latest: ${words}` }, { id: "latest", replace: true });
  emitUI({ kind: "choices", options: [{ id: "a", label: `After ${words}`, input: "On." }] });
  emitUI({ kind: "text", text: `Clue: ${words}` }, { panel: "sidebar", id: "clue" });
});
"""
# What a command answers is for one page alone.
SHOWN = ".line:not(.answer), #regions section"


class ThreePages:
    def __init__(self, new_page, invite, other_url):
        self.open = Seat(new_page(), invite)
        page = new_page(base_url=other_url)
        self.wire = Wire(page)
        self.returning = Seat(page, invite)
        self.fresh = Seat(new_page(base_url=other_url), invite)

    @contextmanager
    def agreeing_after(self):
        """The returning page misses whatever happens inside."""
        self.wire.losing = "incoming"
        yield
        expect(self.open.activity).to_be_empty()
        self.wire.cut()
        self.fresh.reload()
        shown = self.fresh.page.locator(SHOWN).all_text_contents()
        for seat in (self.open, self.returning):
            expect(seat.page.locator(SHOWN)).to_have_text(shown)


def compare_three_pages(table, new_page, other_url):
    """Plays turns, a failure, a retry, an edit and an undo. The returning and the fresh page use `other_url`."""
    table.install(SCRIPT)
    kim = Seat(new_page(), table.invite("Kim", "keeper"))
    pages = ThreePages(new_page, table.invite("Ada"), other_url)
    ada = pages.open

    with pages.agreeing_after():
        table.model.replies(call("roll_dice", expression="1d6"), "First.", call("roll_dice", expression="1d8"), Fail())
        ada.says("one")
        ada.types("two")
        expect(ada.notices).to_contain_text("Ada")
        ada.types(".ooc Oh dear.")
        expect(ada.talk).to_have_count(1)
    expect(pages.fresh.notices).to_have_count(1)
    expect(pages.fresh.dice).to_have_count(1)

    with pages.agreeing_after():
        table.model.replies("Second.")
        kim.presses("Retry")
        expect(ada.replies).to_have_text(["First.", "Second."])
        kim.edits(0, "First, mended.")
        expect(ada.replies.first).to_have_text("First, mended.")
    expect(pages.fresh.notices).to_have_count(0)
    expect(pages.fresh.sidebar).to_have_text("Clue: two")

    with pages.agreeing_after():
        kim.presses("Undo")
        expect(ada.sidebar).to_have_text("Clue: one")
    expect(pages.fresh.story).to_contain_text("Latest: one")
    for seat in (ada, pages.returning):
        expect(seat.story.get_by_role("button", name="After one")).to_be_visible()
        assert "First" not in seat.page.evaluate("JSON.stringify([localStorage, sessionStorage])")

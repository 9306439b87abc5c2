"""How smooth the page is with 2,000 messages loaded, beside 20."""

import statistics

from playwright.sync_api import expect

from tests.benchmarks.harness import PROSE, database, serving
from tests.browser.chromium import NoBrowser, chromium
from tests.browser.history import write_history
from tests.browser.seat import Seat
from tests.support.model_server import ModelServer, Stream
from tests.support.table import Table, make_keeper

RECORD_FRAMES = """() => {
  window.gaps = [];
  let last = performance.now();
  requestAnimationFrame(function tick() {
    gaps.push(-last + (last = performance.now()));
    requestAnimationFrame(tick);
  });
}"""


def busy_seconds(session):
    metrics = session.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def open_story(browser, table, messages):
    write_history(table.room, messages)
    seat = Seat(browser.new_page(base_url=table.url), table.invite("Ada"))
    while (shown := seat.inputs.count()) < messages // 2:
        seat.page.locator("#earlier").dispatch_event("click")
        expect(seat.inputs).not_to_have_count(shown)
    seat.says()
    return seat


def measure(seat, model):
    """For typing and then for streaming: the main thread's busy time, and the 95th percentile of the frames' gaps."""
    session = seat.page.context.new_cdp_session(seat.page)
    session.send("Performance.enable")
    seat.page.evaluate(RECORD_FRAMES)

    def typing():
        seat.page.keyboard.type(PROSE, delay=40)

    def streaming():
        model.replies(Stream(PROSE * 13, 50, 3))
        seat.page.keyboard.press("Enter")
        seat.page.wait_for_timeout(3300)

    for action in (typing, streaming):
        seat.box.focus()
        seat.page.evaluate("gaps.length = 0")
        before = busy_seconds(session)
        action()
        yield busy_seconds(session) - before, statistics.quantiles(seat.page.evaluate("gaps"), n=20)[-1]
    expect(seat.replies.last).to_have_text(PROSE * 13)
    seat.page.close()


def main():
    print("The page, with 2,000 messages against 20.")
    with database(), ModelServer() as model, serving(model) as server, chromium() as browser:
        keeper = make_keeper()
        seats = (open_story(browser, Table(server.url, model, keeper), messages) for messages in (2000, 20))
        long, short = (list(measure(seat, model)) for seat in seats)
    for name, (busy, gap), (usual_busy, usual_gap) in zip(("Typing", "Streaming"), long, short, strict=True):
        work = f"{busy / usual_busy:.2f} × the work ({busy * 1000:.0f} ms against {usual_busy * 1000:.0f} ms)"
        print(f"  {name} for 3 s: {work}; p95 frame {gap:.1f} ms against {usual_gap:.1f} ms")


if __name__ == "__main__":
    try:
        main()
    except NoBrowser as missing:
        print(missing)

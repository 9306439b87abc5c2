import pytest
from django.conf import settings
from django.db import connection

from tests.support.model_server import Hold
from tests.support.visitor import web

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not settings.POSTGRES, reason="`make test-postgres` runs these.")]


def streams_to(listener, speaker, model):
    """Drafts are never stored, so only Redis can have carried one."""
    model.replies(hold := Hold())
    speaker.send(type="input", text="I push.")
    hold.wait()
    hold.release()
    speaker.read_turn()
    return bool(listener.read_turn().draft)


def test_play_goes_on_while_redis_is_away_and_streams_again_after(table, bo):
    ada = table.player
    assert any(streams_to(ada, bo, table.model) for _ in range(3))

    settings.REDIS.stop()
    try:
        table.model.replies("Unheard.")
        bo.says()
        assert ada.read_turn().reply == "Unheard."
    finally:
        settings.REDIS.start()

    assert any(streams_to(ada, bo, table.model) for _ in range(10))
    assert any(streams_to(bo, ada, table.model) for _ in range(10))
    assert ada.seen.lines == bo.seen.lines


def test_a_turn_that_loses_postgres_applies_nothing_and_the_room_plays_on(table, second, bo):
    table.install('on("turn_start", () => incvar("turns"))')
    ada = table.player
    table.model.replies(hold := Hold(), "Again.")
    bo.send(type="input", text="I push.")
    hold.wait()

    settings.POSTGRES.stop()
    try:
        hold.release()
        assert web().get(f"{second.url}/healthz").status_code == 503
        assert ada.types("Refused.")[-1]["code"] == "server_error"
        bo.read_until(type="narrative_delta")
    finally:
        settings.POSTGRES.start()
        connection.close()

    ada.read_turn()
    # The commit may have come before the stop's effect, or after the start. Either way it is whole or absent.
    is_done = table.last_turn["status"] == "done"
    assert table.tree == ({"turns": 1} if is_done else {})
    assert ada.says().reply == bo.read_until(text="Again.", type="narrative").reply == "Again."
    assert ada.seen.lines == bo.seen.lines

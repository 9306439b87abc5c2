"""`make test-live` is run by hand, so this keeps its scenario in step with the server."""

import pytest
from rest_framework.authtoken.models import Token

from tests.live.scenario import TURNS, play_scenario
from tests.support.model_server import call
from tests.support.server import LiveServer
from tests.support.table import make_keeper


@pytest.fixture
def play(transactional_db, model):
    with LiveServer() as server:
        yield lambda: play_scenario(server.url, Token.objects.create(user=make_keeper()).key)


def test_a_model_that_does_as_it_is_told_passes(play, model):
    model.replies("The cellar is cold.")
    model.replies(call("roll_dice", expression="1d6"), "It lands.")
    model.replies(call("game_clock", action="advance", value="+1 hour"), "No time passes.")
    model.replies(call("set_variable", var_id="coins", value=7), "You pocket them.")

    assert play() == []


def test_a_model_that_only_narrates_passes_only_the_first_turn(play):
    assert play() == [name for name, _text, _check in TURNS[1:]]

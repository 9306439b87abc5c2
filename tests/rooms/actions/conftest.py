import pytest

from loreweaver.environment import LanguageModel
from tests.rooms.actions.game import Game
from tests.support.table import make_keeper


@pytest.fixture
def game(db, settings):
    # The prompt is laid out for a model, which is never called.
    settings.LLM = LanguageModel(chat_model="scripted", base_url="http://127.0.0.1/v1", api_key="test-key")
    return Game(make_keeper())

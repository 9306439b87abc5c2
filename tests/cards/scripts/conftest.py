import pytest

from cards.scripts.regexes import shaped_history
from hooks.base import limits


@pytest.fixture(autouse=True)
def _empty_cache():
    shaped_history.clear()


@pytest.fixture
def short_limit(monkeypatch):
    monkeypatch.setattr(limits, "DISPATCH_SECONDS", 0.3)

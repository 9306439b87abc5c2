import pytest

from tests.support.processes import ForkedServer
from tests.support.sites import same_site
from tests.support.table import Player


@pytest.fixture
def second(table, model, model_server):
    """Another process that serves the table's room."""
    with ForkedServer(**same_site(model)) as server:
        yield server


@pytest.fixture
def bo(table, second):
    """A player on the second process. Ada is on the first."""
    table.sockets.append(Player(second.url, table.invite("Bo")))
    return table.sockets[-1]

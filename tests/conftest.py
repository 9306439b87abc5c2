import asyncio
import os
from threading import Barrier

import hypothesis
import pytest
from django.db import connection, transaction
from django.test import modify_settings

from hooks.base import limits
from loreweaver.environment import LanguageModel
from loreweaver.management.commands.serve import shorten_pauses
from rooms.llm import narrator
from rooms.llm.quirks import quirks_of
from rooms.models.profile import default_endpoint, note_reasoning
from rooms.store.database import THREAD_COUNT, close_connections, in_database
from tests.support.app import this_process
from tests.support.model_server import ModelServer
from tests.support.scripted_model import ScriptedModel
from tests.support.server import LiveServer
from tests.support.table import Table, make_keeper

# These test rules that know nothing of the database, by way of turns that other tests play on PostgreSQL too.
RULES_ALONE = (
    "tests/rooms/keeper/",
    "tests/rooms/actions/test_exposure",
    "tests/rooms/actions/test_random_play",
    "tests/rooms/turn/test_hooks",
    "tests/rooms/turn/test_rules",
    "tests/loreweaver/test_demo",
    "tests/loreweaver/test_platforms",
    "tests/hooks/test_failures_at_the_table",
    "tests/rooms/llm/",
)
# An idle worker takes tests from the end of another's queue. These take long, or share a server, so they go first.
FIRST = ("tests/cluster/test_kills", "tests/loreweaver/upgrade/", "tests/loreweaver/test_backups")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than the cores, because a test spends much of its time waiting for its server."""
    return min((os.cpu_count() or 1) + 1, 8)


def pytest_sessionstart():
    """Collecting the tests loads much that lives for good, too."""
    shorten_pauses()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    add_markers(items)
    yield
    items.sort(key=lambda item: not item.nodeid.startswith(FIRST))


def add_markers(items):
    played = set()
    for item in items:
        # A random game's first seed is enough for a quick run, and to show that PostgreSQL stores it as SQLite does.
        if "seed" in item.fixturenames:
            if item.function in played:
                item.add_marker("slow")
                item.add_marker("sqlite_only")
            played.add(item.function)
        if "browser" in item.fixturenames:
            item.add_marker("slow")
            item.add_marker("sqlite_only")
        if item.nodeid.startswith(RULES_ALONE):
            item.add_marker("sqlite_only")
        # A slow test may have a database in a process of its own.
        if "django_db_setup" in item.fixturenames or any(map(item.get_closest_marker, ["slow", "django_db"])):
            item.add_marker("database")


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Each xdist worker has its own data folder and services, so its database keeps the name that servers look for."""


@pytest.fixture(scope="session")
def _lasting_connections(django_db_setup, django_db_blocker):
    """A new connection's first queries are slow, so a server that stops only lets its database threads finish."""

    async def finish_work():
        barrier = Barrier(THREAD_COUNT)
        await asyncio.gather(*(in_database(barrier.wait) for _ in range(THREAD_COUNT)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rooms.sockets.service.close_connections", finish_work)
        yield
    with django_db_blocker.unblock():
        asyncio.run(close_connections())


@pytest.fixture
def transactional_db(_lasting_connections, django_db_blocker):
    """Unlike pytest-django's, it keeps the rows that `migrate` made. Making them again costs more than most tests."""
    kept = {"django_migrations", "django_content_type", "auth_permission"}
    with django_db_blocker.unblock():
        yield
        with transaction.atomic(), connection.cursor() as cursor:
            for table in set(connection.introspection.table_names(cursor)) - kept:
                cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")


@pytest.fixture
def short_limit(monkeypatch):
    """A fifth of the time limit, so that runaway scripts do not hold up the tests."""
    monkeypatch.setattr(limits, "DISPATCH_SECONDS", 0.2)


@pytest.fixture(scope="session", autouse=True)
def _test_clients_without_static_files():
    """Each test client loads the middleware anew, and would list every static file. The server has loaded its own."""
    with modify_settings(MIDDLEWARE={"remove": "servestatic.middleware.ServeStaticMiddleware"}):
        yield


@pytest.fixture(scope="session", autouse=True)
def _tuned_like_a_server(_test_clients_without_static_files):
    shorten_pauses()


@pytest.fixture(scope="session", autouse=True)
def _no_public_issuers(tmp_path_factory):
    """Each client of a provider would read all their certificates, and no test leaves this machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SSL_CERT_FILE", raising=False)
        patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("issuers")))
        yield


@pytest.fixture(autouse=True)
def _no_quirks_of_other_tests():
    quirks_of.cache_clear()


@pytest.fixture
def model_server():
    """Ask for it where the provider's side matters: the `model` is then reached by HTTP, through the real library."""
    with ModelServer() as server:
        yield server


@pytest.fixture
def model(request, settings, monkeypatch):
    """A scripted model, set as the server's own."""
    if "model_server" in request.fixturenames:
        model = request.getfixturevalue("model_server")
    else:
        model = ScriptedModel()
        monkeypatch.setattr(narrator.ModelNarrator, "answer", lambda *args, **options: model.answer(*args, **options))
        monkeypatch.setattr(narrator, "warm_up", lambda endpoint: None)
    settings.LLM = LanguageModel(chat_model="scripted", base_url=model.url, api_key="test-key")
    return model


@pytest.fixture
def rehearsal(model, settings):
    """No model is set, so the rehearsal keeper plays."""
    settings.LLM = LanguageModel()


@pytest.fixture
def _lasting_sandbox(monkeypatch):
    """Starting the sandbox costs more than most tests do, so each server leaves it running for the next."""
    monkeypatch.setattr("hooks.sandbox.pool.shared.close", lambda: None)


@pytest.fixture
def _known_model(transactional_db, model):
    """As if the model had answered before, since its first reply is not streamed."""
    if endpoint := default_endpoint():
        note_reasoning(endpoint, False)


@pytest.fixture
def server(_known_model, _lasting_sandbox):
    """Ask for it where HTTP or the socket itself matters: the `table` is then served by uvicorn, at `table.url`."""
    with LiveServer() as server:
        yield server


@pytest.fixture
def app(_known_model, _lasting_sandbox):
    this_process.start()
    yield this_process
    this_process.stop()


@pytest.fixture
def open_table(request, transactional_db, model):
    is_live = "server" in request.fixturenames
    serving, tables = request.getfixturevalue("server" if is_live else "app"), []

    def open_table(keeper_name):
        tables.append(Table(serving.url if is_live else "", model, make_keeper(keeper_name)))
        return tables[-1]

    yield open_table
    for table in tables:
        table.close()


@pytest.fixture
def table(open_table):
    """A room that plays in this process: real actions, database, sandbox and frames, and a scripted model."""
    return open_table("kim")


@pytest.fixture
def neighbour(open_table):
    """Another keeper's room on the same server."""
    return open_table("noor")


@pytest.fixture
def desk(db):
    """A table at which no turn is played and no socket opens. It is quicker, since its rows are only rolled back."""
    return Table("", None, make_keeper())

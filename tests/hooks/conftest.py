import pytest

from hooks.sandbox import pool


@pytest.fixture
def own_pool(monkeypatch):
    """Gives sessions a pool of their own, made with the given options."""
    pools = []

    def install(**options):
        pools.append(pool.Pool(**options))
        monkeypatch.setattr(pool, "shared", pools[-1])
        return pools[-1]

    yield install
    for each in pools:
        each.close()


@pytest.fixture(params=["forked", "spawned"])
def any_pool(request, own_pool):
    if request.param == "forked" and not pool.CAN_FORK:
        pytest.skip("This system does not fork workers.")
    return own_pool(fork=request.param == "forked")

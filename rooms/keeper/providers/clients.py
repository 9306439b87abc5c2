"""The HTTP clients that the providers' SDKs send through: one for each endpoint and event loop."""

import asyncio
from collections.abc import Callable
from functools import partial

import httpx2
from django.utils.translation import gettext as _
from pydantic_ai.models import Model

from rooms.keeper.narrator import Endpoint, NarratorFailure

BuildModel = Callable[[Endpoint, httpx2.AsyncClient], Model]

# The SDKs are given this instead of the key, so they neither look for one in the environment nor have one to log.
NO_KEY = "unset"
KEY_HEADERS = {"openai": ("authorization", "Bearer "), "anthropic": ("x-api-key", ""), "google": ("x-goog-api-key", "")}
SENT_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-beta",
    "anthropic-version",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
TLS = httpx2.create_ssl_context()

_open: dict[tuple[asyncio.AbstractEventLoop, Endpoint], tuple[Model, httpx2.AsyncClient]] = {}


def model_for(endpoint: Endpoint, build_model: BuildModel) -> Model:
    key = (asyncio.get_running_loop(), endpoint)
    if key not in _open:
        _forget_closed_loops()
        client = _client_for(endpoint)
        _open[key] = (build_model(endpoint, client), client)
    return _open[key][0]


async def close_all() -> None:
    for loop, endpoint in list(_open):
        if loop is asyncio.get_running_loop():
            _model, client = _open.pop((loop, endpoint))
            await client.aclose()


def _forget_closed_loops() -> None:
    for loop, endpoint in list(_open):
        if loop.is_closed():
            _open.pop((loop, endpoint), None)


def _client_for(endpoint: Endpoint) -> httpx2.AsyncClient:
    key = endpoint.api_key.strip()
    if not (key.isascii() and key.isprintable()):
        raise NarratorFailure(_("The API key holds a character that no key has. Paste it again."))
    return httpx2.AsyncClient(
        verify=TLS,
        timeout=endpoint.timeout,
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=60),
        # A redirect would carry the key to an address that nobody chose.
        follow_redirects=False,
        # HTTPS_PROXY and its like are for reaching the internet, not a model on this machine.
        trust_env=_host_of(endpoint) not in LOOPBACK,
        event_hooks={"request": [partial(_sign, endpoint)]},
    )


def _host_of(endpoint: Endpoint) -> str:
    try:
        url = httpx2.URL(endpoint.base_url)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if endpoint.base_url and not (url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16):
        raise NarratorFailure(_("The base URL must be an address that starts with http:// or https://."))
    return url.host


async def _sign(endpoint: Endpoint, request: httpx2.Request) -> None:
    # The SDKs add headers from variables such as OPENAI_ORG_ID, which were set for some other program.
    for name in set(request.headers) - SENT_HEADERS:
        del request.headers[name]
    if key := endpoint.api_key.strip():
        name, scheme = KEY_HEADERS[endpoint.provider]
        request.headers[name] = scheme + key

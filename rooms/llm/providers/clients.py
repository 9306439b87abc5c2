"""The library's model for each endpoint and event loop, and the HTTP client that its provider's SDK sends through."""

import asyncio
import urllib.request
from functools import partial
from typing import Any

import httpx2
from django.utils.translation import gettext as _
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model

from rooms.llm.narrator import Endpoint, NarratorFailure, fault_in_base_url
from rooms.llm.providers.failures import explain
from rooms.llm.providers.streaming import batch_body

# The SDKs are given this instead of the key, so they neither look for one in the environment nor have one to log.
NO_KEY = "unset"
KEY_HEADERS = {"openai": ("authorization", "Bearer "), "anthropic": ("x-api-key", ""), "google": ("x-goog-api-key", "")}
SENT_HEADERS = {"accept", "content-length", "content-type", "host", "user-agent", "anthropic-beta", "anthropic-version"}
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
# Every room may be streaming at once.
LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=60)

_open: dict[tuple[asyncio.AbstractEventLoop, Endpoint], tuple[Model, httpx2.AsyncClient]] = {}


def model_for(endpoint: Endpoint) -> Model:
    key = (asyncio.get_running_loop(), endpoint)
    if key not in _open:
        for closed in [other for other in list(_open) if other[0].is_closed()]:
            _open.pop(closed, None)
        _open[key] = connect(endpoint)
    return _open[key][0]


async def ollama_context(endpoint: Endpoint) -> int | None:
    """The tokens with which Ollama has loaded the model. Older releases and gateways do not say."""
    _model, client = _open[asyncio.get_running_loop(), endpoint]
    address = endpoint.base_url.strip().rpartition("/v1")[0] + "/api/ps"
    try:
        loaded = (await client.get(address, timeout=5)).json()["models"]
        sizes = {each["name"].lower().removesuffix(":latest"): each["context_length"] for each in loaded}
        return int(sizes[endpoint.model.lower().removesuffix(":latest")])
    except (httpx2.HTTPError, AttributeError, LookupError, TypeError, ValueError):
        return None


async def close_all() -> None:
    for loop, endpoint in list(_open):
        if loop is asyncio.get_running_loop():
            _model, client = _open.pop((loop, endpoint))
            await client.aclose()


def connect(endpoint: Endpoint) -> tuple[Model, httpx2.AsyncClient]:
    key = endpoint.api_key.strip()
    if not (key.isascii() and key.isprintable()):
        raise NarratorFailure(_("The API key holds a character that no key has. Paste it again."))
    if fault := fault_in_base_url(endpoint.base_url):
        raise NarratorFailure(fault)
    try:
        transport = _transport_to(httpx2.URL(endpoint.base_url.strip()))
        hooks: dict[str, Any] = {"request": [partial(_set_headers, endpoint)], "response": [batch_body]}
        # The stream's reader has the deadline, and a redirect would carry the key to an address that nobody chose.
        client = httpx2.AsyncClient(transport=transport, timeout=None, follow_redirects=False, event_hooks=hooks)
        return _build_model(endpoint, client), client
    except (UserError, httpx2.InvalidURL) as error:
        raise explain(error, endpoint) from None


def _build_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    """Imports only the SDK that it needs. People paste whole addresses, so what the SDK adds itself is taken off."""
    url = endpoint.base_url.strip().rstrip("/")
    if endpoint.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        url = url.removesuffix("/messages").removesuffix("/v1") or "https://api.anthropic.com"
        client = AsyncAnthropic(api_key=NO_KEY, base_url=url, http_client=http, max_retries=0)
        return AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=client))
    if endpoint.provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        url = url.removesuffix("/v1beta") or "https://generativelanguage.googleapis.com"
        return GoogleModel(endpoint.model, provider=GoogleProvider(api_key=NO_KEY, base_url=url, http_client=http))
    from rooms.llm.providers.openai import Client, build_model

    url = url.removesuffix("/chat/completions") or "https://api.openai.com/v1"
    return build_model(endpoint.model, Client(api_key=NO_KEY, base_url=url, http_client=http, max_retries=0))


def _transport_to(url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
    """httpx would send a model on this machine through the proxy, and fail on a SOCKS one that it is not to use."""
    proxies = {} if url.host in LOOPBACK or urllib.request.proxy_bypass(url.host) else urllib.request.getproxies()
    proxy = proxies.get(url.scheme or "https") or proxies.get("all") or None
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    try:
        return httpx2.AsyncHTTPTransport(proxy=proxy, limits=LIMITS)
    except (ImportError, ValueError, httpx2.InvalidURL):
        # SOCKS needs a package that we lack. The error's own text can hold the proxy's password.
        raise NarratorFailure(_("The proxy in HTTPS_PROXY or ALL_PROXY cannot be used. Give an http:// one.")) from None
    except OSError:
        raise NarratorFailure(_("The certificates in SSL_CERT_FILE cannot be read.")) from None


async def _set_headers(endpoint: Endpoint, request: httpx2.Request) -> None:
    # The SDKs add headers from variables such as OPENAI_ORG_ID, which were set for some other program.
    for name in set(request.headers) - SENT_HEADERS:
        del request.headers[name]
    # `batch_body` sees the bytes as they arrive.
    request.headers["accept-encoding"] = "identity"
    if key := endpoint.api_key.strip():
        name, scheme = KEY_HEADERS[endpoint.provider]
        request.headers[name] = scheme + key

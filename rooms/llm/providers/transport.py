"""Carries the SDKs' requests over aiohttp, which gathers a stream's chunks without waking their reader for each.

Waking the SDKs for every few characters is a third of a busy server's work. They take a batch far more cheaply.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cached_property
from weakref import WeakSet

import aiohttp
import httpx2

TLS = httpx2.create_ssl_context()
# The pause between a stream's batches grows with the number of streams, so the work of all of them stays level.
PAUSE_PER_STREAM = 0.01
LONGEST_PAUSE = 0.5


class Body(httpx2.AsyncByteStream):
    streaming: WeakSet["Body"] = WeakSet()

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.response = response
        Body.streaming.add(self)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        content = self.response.content
        try:
            while data := await content.readany():
                yield data
                # The end of the reply cuts the pause short, so it adds nothing to a turn.
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(PAUSE_PER_STREAM * len(Body.streaming), LONGEST_PAUSE)):
                        if not content.exception():
                            await content.wait_eof()
        except aiohttp.ClientError as error:
            # aiohttp's public reads withhold what came before the break.
            yield content._read_nowait(-1)
            raise httpx2.ReadError(type(error).__name__) from None

    async def aclose(self) -> None:
        Body.streaming.discard(self)
        self.response.release()


class Transport(httpx2.AsyncBaseTransport):
    """It has no timeouts of its own: the stream's `Listener` has the deadline."""

    def __init__(self, proxy: str | None) -> None:
        self.proxy = proxy

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=TLS, keepalive_timeout=60),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            proxy=self.proxy,
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            # A redirect would carry the key to an address that nobody chose.
            response = await self.session.request(
                request.method,
                str(request.url),
                headers=request.headers.multi_items(),
                data=await request.aread(),
                allow_redirects=False,
            )
        except aiohttp.ClientConnectorError as error:
            raise httpx2.ConnectError(str(error)) from None
        except aiohttp.ClientError as error:
            # Its text can hold the proxy's password.
            raise httpx2.ReadError(type(error).__name__) from None
        return httpx2.Response(response.status, headers=response.raw_headers, stream=Body(response))

    async def aclose(self) -> None:
        if "session" in vars(self):
            await self.session.close()

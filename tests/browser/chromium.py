"""The system's Chromium, for the tests and the benchmark."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from django.db import connections
from django.test.client import ClientHandler
from playwright.sync_api import sync_playwright

NAMES = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
]
ADVICE = "No Chromium was found. Install it (`apt install chromium`) or Chrome, or run `playwright install chromium`."


class NoBrowser(Exception):
    pass


@contextmanager
def chromium(*preferred):
    with django_beside_a_loop(), sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, [*preferred, *NAMES])), playwright.chromium.executable_path)
        if not Path(path).exists():
            raise NoBrowser(ADVICE)
        with playwright.chromium.launch(executable_path=path) as browser:
            yield browser
        connections.close_all()


@contextmanager
def django_beside_a_loop():
    """Playwright keeps an event loop running on this thread, so Django takes the test for async code.

    The ORM can be told to go on regardless. The test client's async middleware cannot.
    """
    handle = ClientHandler.__call__
    with (
        patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="1"),
        patch.object(ClientHandler, "__call__", lambda *request: off_the_loop(handle, *request)),
    ):
        yield


def off_the_loop(function, *arguments):
    """Calls something that starts an event loop of its own."""
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(function, *arguments)
        thread.submit(connections.close_all)
    return result.result()

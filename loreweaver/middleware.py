"""What is answered in the place of a view: health checks, refusals and failures. Under /api/, those are JSON."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from hooks.base.text import fold
from rooms.errors import TooFast
from rooms.models import Room
from rooms.store.database import explain_outage, is_out_of_space
from rooms.store.members import hash_of
from rooms.store.throttle import count_bad_key, network_of, refund, spend
from rooms.turn.runner import runner

logger = logging.getLogger(__name__)
View = Callable[..., HttpResponse]
FAILED_LOGINS_PER_NAME = 10
FAILED_LOGINS_PER_ADDRESS = 30
# With less than this, the next few turns cannot be stored.
MIN_FREE_BYTES = 2**20


def check_address(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        # Ahead of the check of the host's name, since a monitor may ask by any address.
        if request.path == "/healthz":
            fault = health_fault()
            return HttpResponse(f"{fault or 'ok'}\n", "text/plain", status=503 if fault else 200)
        if advice := advice_on_address(request):
            return refuse(request.path, advice, HTTPStatus.BAD_REQUEST)
        if settings.IS_HTTPS and is_browser_on_http(request):
            # Not for good, since the address may be a tunnel's for one evening.
            return HttpResponseRedirect(settings.PUBLIC_URL + request.get_full_path())
        return get_response(request)

    return middleware


def health_fault() -> str:
    """Why the server cannot take and store a turn, if it cannot."""
    try:
        Room.objects.exists()
    except DatabaseError:
        return "The database cannot be reached."
    with suppress(OSError):
        if free_bytes() >= MIN_FREE_BYTES:
            return "The server is stopping." if runner.is_draining else ""
    return "The data folder is full or cannot be written to."


def free_bytes() -> int:
    """Raises OSError for what free space does not show: a quota, or a disk that has turned read-only."""
    with tempfile.TemporaryFile(dir=settings.DATA_DIR, buffering=0) as file:
        file.write(bytes(4096))
    return shutil.disk_usage(settings.DATA_DIR).free


def advice_on_address(request: HttpRequest) -> str:
    try:
        request.get_host()
    except DisallowedHost:
        return _(
            "This server does not answer to that name. If it should, set TRPG_PUBLIC_URL to the address that "
            "players use, or add the name to TRPG_ALLOWED_HOSTS."
        )
    # Behind a proxy that is not trusted, all players would share its address, and so its limits.
    if settings.IS_HTTPS and request.headers.get("X-Forwarded-Proto") == "https" and not request.is_secure():
        return _("The proxy's address must be in TRPG_TRUSTED_PROXIES.")
    return ""


def is_browser_on_http(request: HttpRequest) -> bool:
    """A proxy may say "http", or nothing, of a request that reached it by HTTPS, so only the browser can tell.

    It sends the first header with each page that it opens, and the second only over HTTPS or to its own machine.
    """
    opens_page = request.method == "GET" and "Upgrade-Insecure-Requests" in request.headers
    return opens_page and "Sec-Fetch-Mode" not in request.headers and not request.is_secure()


def limit_guesses(get_response: View) -> View:
    """Of passwords, keys and links. Only failures count, and only against the address that made them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            if request.method == "POST" and request.path == reverse("admin:login"):
                return try_login(request, get_response)
            response = get_response(request)
            is_bad_key = response.status_code == HTTPStatus.UNAUTHORIZED and "Authorization" in request.headers
            is_bad_link = response.status_code == HTTPStatus.FORBIDDEN and request.path == "/api/join/"
            if is_bad_key or is_bad_link:
                count_bad_key(request.META["REMOTE_ADDR"])
        except TooFast as refusal:
            response = refuse(request.path, str(refusal), refusal.status)
            response["Retry-After"] = "60"
        return response

    return middleware


def try_login(request: HttpRequest, get_response: View) -> HttpResponse:
    address = network_of(request.META["REMOTE_ADDR"])
    # Django reads several spellings as one name.
    name = hash_of(fold(request.POST.get("username", "")))
    allowances = {f"login:{address}:{name}": FAILED_LOGINS_PER_NAME, f"login:{address}": FAILED_LOGINS_PER_ADDRESS}
    # Spent before the password is tried, or guesses sent side by side would all get through.
    for key, per_minute in allowances.items():
        spend(key, per_minute, _("Too many failed logins. Wait a minute, then try again."))
    response = get_response(request)
    if response.status_code == HTTPStatus.FOUND:
        refund(*allowances)
    return response


class ExplainOutages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return answer_outage(request.path, exception)


def answer_outage(path: str, error: Exception) -> HttpResponse | None:
    if not (cause := explain_outage(error)):
        return None
    logger.error("A request failed: %r", error)
    status = HTTPStatus.INSUFFICIENT_STORAGE if is_out_of_space(error) else HTTPStatus.SERVICE_UNAVAILABLE
    return refuse(path, cause, status)


def error_view(page: View, status: int, cause: object) -> View:
    """Shows Django's own page, except under /api/."""

    def view(request: HttpRequest, *args: Exception, **kwargs: Exception) -> HttpResponse:
        return refuse(request.path, str(cause), status) if is_for_api(request.path) else page(request, *args, **kwargs)

    return view


def refuse(path: str, cause: str, status: int) -> HttpResponse:
    if is_for_api(path):
        return JsonResponse({"detail": cause}, status=status, json_dumps_params={"ensure_ascii": False})
    return HttpResponse(cause, "text/plain; charset=utf-8", status=status)


def is_for_api(path: str) -> bool:
    return f"{path}/".startswith("/api/")

"""Says what to set when a request comes by a name, or through a proxy, that the server has not been told of."""

from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from loreweaver.guards.failures import refuse

View = Callable[[HttpRequest], HttpResponse]


def explain_misconfiguration(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if advice := host_advice(request) or proxy_advice(request):
            return refuse(request.path, advice, HTTPStatus.BAD_REQUEST)
        return get_response(request)

    return middleware


def host_advice(request: HttpRequest) -> str:
    try:
        request.get_host()
    except DisallowedHost:
        return _(
            "This server does not answer to that name. If it should, set TRPG_PUBLIC_URL to the address that "
            "players use, or add the name to TRPG_ALLOWED_HOSTS."
        )
    return ""


def proxy_advice(request: HttpRequest) -> str:
    """A proxy that is not known to speak HTTPS would be redirected to HTTPS for ever."""
    is_forwarded = "X-Forwarded-For" in request.headers or "X-Forwarded-Proto" in request.headers
    is_plain = request.headers.get("X-Forwarded-Proto") == "http"
    if settings.SECURE_SSL_REDIRECT and is_forwarded and not (request.is_secure() or is_plain):
        return _("The proxy must send X-Forwarded-Proto, and its address must be in TRPG_TRUSTED_PROXIES.")
    return ""

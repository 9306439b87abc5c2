"""The browser table. The page is the same for everyone: its scripts take the seat's key from the link's fragment."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.utils import translation
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView
from django.views.i18n import JavaScriptCatalog

from rooms.models.room import LANGUAGE_CODES

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; "
    # A private picture is fetched with the seat's key, and shown from memory.
    "img-src 'self' blob:; "
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    # With no policy allowed, the browser refuses innerHTML and its kin outright.
    "require-trusted-types-for 'script'; trusted-types 'none'"
)


@require_safe
def table(request: HttpRequest) -> HttpResponse:
    locale = locale_of(request)
    with translation.override(LANGUAGE_CODES[locale]):
        response = render(request, "play/table.html", {"locale": locale})
    response["Content-Language"] = LANGUAGE_CODES[locale]
    response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    response["Referrer-Policy"] = "no-referrer"
    return response


@require_safe
@never_cache
def strings(request: HttpRequest) -> HttpResponseBase:
    with translation.override(LANGUAGE_CODES[locale_of(request)]):
        return JavaScriptCatalog.as_view(packages=["rooms"])(request)


def locale_of(request: HttpRequest) -> str:
    """The locale that the link names, or else the browser's."""
    if (named := request.GET.get("lang", "")) in LANGUAGE_CODES:
        return named
    return next(locale for locale, code in LANGUAGE_CODES.items() if code == translation.get_language())


urlpatterns = [
    path("", RedirectView.as_view(pattern_name="play", query_string=True)),
    path("play/", table, name="play"),
    path("play/strings.js", strings, name="play-strings"),
]

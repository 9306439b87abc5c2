from django.contrib import admin
from django.urls import include, path, re_path
from django.utils.translation import gettext_lazy as _
from django.views import defaults

from cards.views import portrait
from loreweaver.middleware import error_view

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/", include("rooms.api.urls")),
    re_path(r"^portraits/(?P<name>\w{64,80}\.webp)$", portrait, name="portrait"),
    path("", include("rooms.play")),
]

handler400 = error_view(defaults.bad_request, 400, _("The request cannot be read."))
handler404 = error_view(defaults.page_not_found, 404, _("There is no such route. /api/docs/ lists them."))
handler500 = error_view(defaults.server_error, 500, _("The server could not handle that. Please try again."))

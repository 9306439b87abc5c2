from django.contrib import admin
from django.urls import include, path, re_path

from cards.views import portrait
from loreweaver.guards import middleware

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/", include("rooms.api.urls")),
    re_path(r"^portraits/(?P<name>\w{64,80}\.webp)$", portrait, name="portrait"),
    path("", include("rooms.play")),
]

handler400 = middleware.bad_request
handler404 = middleware.not_found
handler500 = middleware.server_error

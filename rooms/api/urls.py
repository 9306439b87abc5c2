from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerView
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from rooms.api.cards import CardLibrary, Cards
from rooms.api.characters import Characters
from rooms.api.play import Story, Table
from rooms.api.profiles import ModelProfiles
from rooms.api.rooms import Joining, RoomList, RoomSettings, Seats
from rooms.api.routing import urls_of
from rooms.api.skills import Scripts, SkillLibrary
from rooms.api.turns import Turns
from rooms.api.world import Journal, Memory, Variables


class DocsPage(SpectacularSwaggerView):
    url_name = "api-schema"

    def handle_exception(self, exc: Exception) -> Response:
        """The page is HTML, and a refusal is JSON as on every other route."""
        self.request.accepted_renderer, self.request.accepted_media_type = JSONRenderer(), JSONRenderer.media_type
        return super().handle_exception(exc)


room = list(urls_of(Story, Table, Turns, Characters, Variables, Memory, Journal, Cards, Scripts, Seats, RoomSettings))

urlpatterns = [
    path("docs/", DocsPage.as_view(), name="api-docs"),
    path("schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("rooms/<int:room_id>/", include(room)),
    *urls_of(RoomList, Joining, CardLibrary, SkillLibrary, ModelProfiles),
]

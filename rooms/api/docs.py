from drf_spectacular.views import SpectacularSwaggerView
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response


class DocsPage(SpectacularSwaggerView):
    url_name = "api-schema"

    def handle_exception(self, exc: Exception) -> Response:
        """The page is HTML, and a refusal is JSON as on every other route."""
        self.request.accepted_renderer, self.request.accepted_media_type = JSONRenderer(), JSONRenderer.media_type
        return super().handle_exception(exc)

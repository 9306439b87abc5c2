from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from hooks.base.storage import PORTRAITS, read_file


@require_safe
@cache_control(private=True, max_age=365 * 24 * 3600, immutable=True)
def portrait(request: HttpRequest, name: str) -> HttpResponse:
    """An <img> sends no seat key. The name is a hash of the picture, so only those who were shown it can ask for it."""
    # Browsers keep the answer for a year, so a half-written file must not be sent.
    if not (content := read_file(f"{PORTRAITS}/{name}")):
        raise Http404
    return HttpResponse(content, content_type="image/webp")

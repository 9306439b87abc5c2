import base64
import binascii
import io

from django.utils.translation import gettext as _
from PIL import Image, ImageOps

from cards.files.document import Node
from cards.files.limits import MAX_PORTRAIT_PIXELS

FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
SIZE = (512, 768)


def portrait_uri(document: Node) -> str:
    """Where a V3 card keeps its main icon."""
    assets = (document.child("data") or document).get("assets")
    icons = [a for a in assets if isinstance(a, dict) and a.get("type") == "icon"] if isinstance(assets, list) else []
    uri = min(icons, key=lambda icon: icon.get("name") != "main", default={}).get("uri")
    return uri if isinstance(uri, str) else ""


def inline_image(uri: str) -> bytes | None:
    """The content of a `data:` URI. Nothing is fetched from any other."""
    if not uri.startswith("data:"):
        return None
    try:
        return base64.b64decode(uri.partition(",")[2].encode(errors="replace"))
    except binascii.Error:
        return None


def make_portrait(picture: bytes, warnings: list[str]) -> bytes | None:
    try:
        with Image.open(io.BytesIO(picture), formats=FORMATS) as image:
            if image.width * image.height > MAX_PORTRAIT_PIXELS:
                raise Image.DecompressionBombError
            return _as_small_webp(image)
    except Image.DecompressionBombError:
        limit = MAX_PORTRAIT_PIXELS // 1_000_000
        warnings.append(_("The portrait has more than %(limit)d megapixels and was left out.") % {"limit": limit})
    except (OSError, SyntaxError, ValueError):
        warnings.append(_("The portrait could not be read and was left out."))
    return None


def _as_small_webp(image: Image.Image) -> bytes:
    if image.mode not in ("RGB", "RGBA"):
        image = image.convert("RGBA")
    image.thumbnail(SIZE)
    output = io.BytesIO()
    ImageOps.exif_transpose(image).save(output, "WEBP", quality=85, method=1)
    return output.getvalue()

"""Builds cards, and the files that they come in."""

import base64
import io
import json
import struct
import zipfile
import zlib

from PIL import Image


def entry(title, content=None, keys=(), *, x=None, **fields):
    """A book entry, constant unless it has keys. `x` holds its extensions."""
    base = {"comment": title, "content": title if content is None else content, "keys": list(keys)}
    return base | {"constant": not keys, "enabled": True, "insertion_order": 100, "extensions": x or {}} | fields


def card(*entries, name="Gullhaven", scripts=(), tree=None, **fields):
    entries = list(entries)
    if tree is not None:
        text = tree if isinstance(tree, str) else json.dumps(tree, ensure_ascii=False)
        entries.append(entry("[InitVar]", text, enabled=False))
    data = {"name": name, "character_book": {"entries": entries}, "extensions": {"loreweaver_hooks": list(scripts)}}
    return {"spec": "chara_card_v2", "spec_version": "2.0", "data": data | fields}


def as_json(document):
    return json.dumps(document, ensure_ascii=False).encode()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def text_chunk(document, keyword=b"chara"):
    return chunk(b"tEXt", keyword + b"\0" + base64.b64encode(as_json(document)))


def picture(kind="PNG", size=(4, 6)):
    output = io.BytesIO()
    Image.new("RGB", size, "teal").save(output, kind)
    return output.getvalue()


def png(*chunks, before_pixels=False):
    image = picture()
    place = image.index(b"IDAT" if before_pixels else b"IEND") - 4
    return image[:place] + b"".join(chunks) + image[place:]


def as_png(document):
    return png(text_chunk(document))


def archive(files, compression=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", compression) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return output.getvalue()


def as_charx(document):
    return archive({"card.json": as_json(document)})

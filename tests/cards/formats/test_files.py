import base64
import io
import json
import tracemalloc
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from cards.formats import containers as limits
from cards.formats.containers import MAX_CHUNKS
from cards.formats.dialects import MAX_ENTRIES
from cards.formats.reading import MAX_WARNINGS, read_card
from cards.prompt.prepared import PreparedCard
from cards.reports import describe_inert
from cards.schema import CardData, Logic, Position
from hooks.base import uploads
from hooks.base.errors import Busy, Refusal
from tests.cards.story import read
from tests.support.cards import archive, as_charx, as_json, as_png, card, chunk, entry, picture, png, text_chunk

SAMPLE = card(entry("灯塔", "It is dark.\nIt is tall.", ["灯塔"]), name="雾港", first_mes="Fog.", scripts=["log(1)"])
TEXT = as_json(SAMPLE)
ENCODED = base64.b64encode(TEXT)
STALE = card(name="Stale")
SAVED = {
    "with a BOM": b"\xef\xbb\xbf" + TEXT,
    "as UTF-16": TEXT.decode().encode("utf-16"),
    "escaped and sorted": json.dumps(SAMPLE, sort_keys=True, indent=1).replace("\n", "\r\n").encode(),
    "with CRLF in its texts": TEXT.replace(rb"\n", rb"\r\n"),
    "with raw line breaks": TEXT.replace(rb"\n", b"\n"),
    "as V3": as_json(SAMPLE | {"spec": "chara_card_v3", "spec_version": "3.7"}),
    "as V1": as_json(SAMPLE["data"]),
    "with stale copies on top": as_json({"name": "Stale", "first_mes": "Stale."} | SAMPLE),
    "without a spec": as_json({"data": SAMPLE["data"]}),
    "after the pixels": as_png(SAMPLE),
    "before the pixels": png(text_chunk(SAMPLE), before_pixels=True),
    "under another case": png(text_chunk(SAMPLE, b"Chara")),
    "beside an old chunk": png(text_chunk(STALE), text_chunk(SAMPLE, b"ccv3")),
    "twice": png(text_chunk(SAMPLE), text_chunk(STALE)),
    "in zTXt": png(chunk(b"zTXt", b"chara\0\0" + zlib.compress(ENCODED))),
    "in iTXt": png(chunk(b"iTXt", b"chara\0\0\0en\0\0" + ENCODED)),
    "in compressed iTXt": png(chunk(b"iTXt", b"ccv3\0\1\0\0\0" + zlib.compress(ENCODED))),
    "without base64": png(chunk(b"iTXt", b"chara\0\0\0\0\0" + TEXT)),
    "wrapped and unpadded": png(chunk(b"tEXt", b"chara\0" + base64.encodebytes(TEXT + b" ").replace(b"=", b""))),
    "with bytes after the end": as_png(SAMPLE) + b"trailer",
    "as CHARX": as_charx(SAMPLE),
    "as CHARX behind a JPEG": picture("JPEG") + as_charx(SAMPLE),
    "as CHARX behind a PNG": picture() + as_charx(SAMPLE),
    "zipped again in its folder": archive({"harbour/card.json": TEXT, "__MACOSX/harbour/._card.json": b""}),
}


def refusal_of(content):
    with pytest.raises(Refusal) as refusal:
        read_card(content, "card.png")
    return str(refusal.value)


@pytest.mark.parametrize("way", SAVED)
def test_a_card_reads_alike_however_it_was_saved(way):
    assert read_card(SAVED[way], "CARD.TXT").card == read(SAMPLE)


def test_a_card_keeps_its_fields_through_storage():
    stored = CardData.model_validate_json(read(SAMPLE).model_dump_json())
    assert stored == read(SAMPLE)
    assert (stored.name, stored.greetings, stored.scripts) == ("雾港", ["Fog."], ["log(1)"])
    assert stored.entries[0].keys == ("灯塔",)


@pytest.mark.parametrize(
    "book",
    [
        {"entries": {"7": {"uid": 7, "key": ["bell"], "keysecondary": ["tower"], "order": 5, "disable": True,
                           "position": 4, "selectiveLogic": 2, "matchWholeWords": False, "content": "Bong."}}},
        {"spec": "lorebook_v3", "data": {"entries": [
            {"id": 7, "keys": ["bell"], "secondary_keys": ["tower"], "insertion_order": 5, "enabled": False,
             "position": "before_char", "use_regex": True, "content": "Bong.",
             "extensions": {"position": 4, "selectiveLogic": 2, "match_whole_words": False}}]}},
    ],
    ids=["world info", "lorebook_v3"],
)  # fmt: skip
def test_a_standalone_book_is_named_after_its_file(book):
    read_book = read_card(as_json(book), "C:\\cards\\Bells.JSON").card
    (bell,) = read_book.entries
    assert (read_book.name, read_book.is_book) == ("Bells", True)
    assert (bell.uid, bell.keys, bell.secondary_keys, bell.order, bell.enabled) == (
        "7",
        ("bell",),
        ("tower",),
        5,
        False,
    )
    assert (bell.position, bell.logic, bell.whole_words) == (Position.IN_CHAT, Logic.NOT_ANY, False)


def test_a_native_card_is_read():
    native = read(
        {
            "format": "loreweaver.card",
            "name": "Attic",
            "opening": "Dust.",
            "alternate_openings": ["Rain."],
            "hooks": [{"code": "log(1)"}],
            "variables": [{"id": "fear", "kind": "number", "labels": {"en": "Fear"}}],
            "worldbook": [
                {"title": "Trunk", "content": "Bones.", "secret": True, "priority": 7, "condition": "fear > 1"}
                | {"selective_logic": "not_all", "position": "before"}
            ],
        }
    )
    (trunk,) = native.entries
    assert (native.greetings, native.scripts, native.declarations[0].id) == (["Dust.", "Rain."], ["log(1)"], "fear")
    assert (trunk.secret, trunk.order, trunk.condition, trunk.selective) == (True, 7, "fear > 1", True)
    assert (trunk.logic, trunk.position) == (Logic.NOT_ALL, Position.BEFORE_CHARACTER)


def test_scripts_are_found_in_extensions_at_the_root():
    assert read(card(extensions={}) | {"extensions": {"loreweaver_hooks": "log(1)"}}).scripts == ["log(1)"]


def test_entries_in_a_map_are_ordered_by_their_numbers():
    book = read({"entries": {"10": {"content": "b"}, "9": {"content": "a"}, "11": None}})
    assert [item.content for item in book.entries] == ["a", "b"]


@pytest.mark.parametrize(
    ("written", "field", "value"),
    [
        ({"enabled": None}, "enabled", True),
        ({"enabled": "false"}, "enabled", False),
        ({"constant": 1}, "constant", True),
        ({"extensions": {"depth": ""}}, "depth", 4),
        ({"extensions": {"depth": "2"}}, "depth", 2),
        ({"extensions": []}, "depth", 4),
        ({"position": "0"}, "position", Position.BEFORE_CHARACTER),
        ({"position": "before_char", "extensions": {"position": None}}, "position", Position.BEFORE_CHARACTER),
        ({"delayUntilRecursion": True}, "recursion_level", 1),
        ({"keys": ["", " bell ", None, 1926]}, "keys", ("bell", "1926")),
        ({"keys": "bell, /a{1,2}/i，钟"}, "keys", ("bell", "/a{1,2}/i", "钟")),
        ({"group": "a, b"}, "groups", ("a", "b")),
        ({"content": "a\0b\ud83d"}, "content", "ab\ufffd"),
    ],
)
def test_what_editors_write_is_understood(written, field, value):
    file = read_card(json.dumps({"entries": [written]}).encode(), "book.json")
    assert (getattr(file.card.entries[0], field), file.warnings) == (value, [])


def test_a_senseless_setting_takes_its_default_with_a_warning():
    file = read_card(as_json(card(entry("Bell", x={"depth": "deep"}))), "card.json")
    assert file.card.entries[0].depth == 4
    assert "data.character_book.entries[0]" in file.warnings[0]
    assert "deep" in file.warnings[0]


def test_a_book_full_of_senseless_settings_gives_few_warnings():
    file = read_card(as_json({"entries": [{"depth": "deep"}] * 100}), "book.json")
    assert len(file.warnings) == MAX_WARNINGS + 1


def test_a_portrait_carries_nothing_of_the_card():
    image = read_card(as_png(SAMPLE), "card.png").portrait
    assert Image.open(io.BytesIO(image)).format == "WEBP"
    assert ENCODED[:20] not in image


@pytest.mark.parametrize("uri", ["embeded://a/main.jpg", "__asset:a/main.jpg", "data:image/jpeg;base64,{inline}"])
def test_a_charx_portrait_is_its_main_icon(uri):
    image = picture("JPEG", (2000, 1000))
    assets = [
        {"type": "icon", "name": "other", "uri": "embeded://a/other.png"},
        {"type": "icon", "name": "main", "uri": uri.format(inline=base64.b64encode(image).decode())},
    ]
    content = archive({"card.json": as_json(card(assets=assets)), "a/other.png": picture(), "a/main.jpg": image})
    assert Image.open(io.BytesIO(read_card(content, "card.charx").portrait)).size == (512, 256)


def test_a_card_outlives_its_damaged_picture():
    file = read_card(as_png(SAMPLE).replace(b"IDAT", b"JUNK"), "card.png")
    assert (file.card.name, file.portrait) == ("雾港", None)
    assert "portrait" in file.warnings[0]


def test_a_large_text_chunk_does_not_cost_the_portrait():
    packed = zlib.compress(base64.b64encode(as_json(card(description="x" * 3_000_000))))
    assert read_card(png(chunk(b"zTXt", b"chara\0\0" + packed), before_pixels=True), "card.png").portrait


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"name": "A",\n "first_mes": oops}', "line 2, column 15"),
        ('{"name": "雾港"}'.encode("gbk"), "UTF-8"),
        (b"[1, 2]", "one object"),
        (b'{"name": "left-pad", "description": "Pads.", "version": "1.0"}', "not a card"),
        (b'{"spec": "chara_card_v2", "data": 5}', "at data"),
        (b'{"spec": "chara_card_v2"}', "at data"),
        (b'{"lorebookVersion": 5, "entries": [{"text": "x"}]}', "NovelAI"),
        (b'{"entries": [{}, {"content": {"a": 1}}]}', "entries[1].content"),
        (b'{"entries": [{"secret": "perhaps"}]}', "entries[0].secret"),
        (b'{"entries": ["text"]}', "entries[0]"),
        (b'{"entries": "text"}', "list of entries"),
        (b'{"a":' * 50_000, "nested"),
        (
            as_json(card(extensions={"loreweaver_variables": [{"id": "a", "kind": "bool", "visibility": "gm"}]})),
            "variables[0]",
        ),
        (png(), "holds no card"),
        (picture("JPEG"), "holds no card"),
        (as_png(SAMPLE)[:200], "cut short"),
        (png(chunk(b"zTXt", b"chara\0\0junk")), "“chara” chunk is damaged"),
        (as_charx(SAMPLE)[:100], "cut short"),
        (archive({"notes.rtf": "Hello"}), "card.json"),
        (archive({"card.json": TEXT}, zipfile.ZIP_BZIP2), "plain ZIP"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(content, cause):
    assert cause in refusal_of(content)


def zeros(megabytes):
    packer = zlib.compressobj(1)
    return b"".join(packer.compress(bytes(limits.MEGABYTE)) for _ in range(megabytes)) + packer.flush()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: png(chunk(b"zTXt", b"chara\0\0" + zeros(100))), "larger than 64 MB"),
        (lambda: archive({"card.json": bytes(limits.MAX_JSON_BYTES + 1)}), "larger than 64 MiB"),
        (lambda: bytes(limits.MAX_FILE_BYTES + 1), "larger than 100 MB"),
        (lambda: png(chunk(b"junk", b"") * MAX_CHUNKS), "chunks"),
        (lambda: as_json({"entries": [{}] * (MAX_ENTRIES + 1)}), "the limit is 20000"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_little_memory(make, cause):
    content = make()
    tracemalloc.start()
    try:
        assert cause in refusal_of(content)
        assert tracemalloc.get_traced_memory()[1] < 10 * limits.MEGABYTE
    finally:
        tracemalloc.stop()


def test_json_of_countless_small_values_is_refused():
    assert "values" in refusal_of(b'{"entries": [' + b"[]," * limits.MAX_JSON_TOKENS + b"[]]}")


def test_punctuation_inside_text_counts_toward_no_limit():
    assert read(card(description="," * (limits.MAX_JSON_TOKENS + 1))).name == "Gullhaven"


def test_six_thousand_entries_in_fifty_megabytes_import():
    entries = [entry(f"Entry {number}", "Salt, fog. " * 570, [f"key{number}"]) for number in range(6000)]
    content = as_png(card(*entries))
    assert len(content) > 50_000_000
    assert len(read_card(content, "large.png").card.entries) == 6000


NAMES = "spec data name entries character_book extensions keys content depth position assets uri type comment group"
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["chara_card_v2", "icon"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=5),
)


@given(ANY_JSON, ANY_JSON)
def test_any_json_is_read_or_refused(value, other):
    for document in (value, {"entries": [value, other]}, card(extensions=value, assets=other)):
        with suppress(Refusal):
            data = read_card(json.dumps(document).encode(), "card.json").card
            assert CardData.model_validate_json(data.model_dump_json()) == data
            PreparedCard(data), describe_inert(data)


@given(st.sampled_from([as_png(SAMPLE), as_charx(SAMPLE)]), st.data())
def test_a_damaged_file_is_read_or_refused(content, data):
    place = data.draw(st.integers(0, len(content) - 1))
    damaged = content[:place] + data.draw(st.binary(max_size=4)) + content[place + 2 :]
    with suppress(Refusal):
        assert read_card(damaged, "card.png").card.name


def with_portrait(image):
    uri = f"data:image/png;base64,{base64.b64encode(image).decode()}"
    return as_json(card(assets=[{"type": "icon", "name": "main", "uri": uri}]))


def test_a_large_portrait_keeps_its_picture_and_its_orientation():
    image, exif, saved = Image.new("RGB", (3200, 1600), "white"), Image.Exif(), io.BytesIO()
    image.paste("black", (0, 0, 1600, 1600))
    exif[ExifTags.Base.Orientation] = 6
    image.save(saved, "PNG", exif=exif)
    small = Image.open(io.BytesIO(read_card(with_portrait(saved.getvalue()), "card.json").portrait)).convert("L")
    assert small.size == (384, 768)
    assert small.getpixel((192, 300)) < 10 < 245 < small.getpixel((192, 767))


def test_a_large_portrait_that_is_cut_short_is_left_out():
    file = read_card(with_portrait(picture(size=(2000, 2000))[:2000]), "card.json")
    assert (file.portrait, "cannot be read" in file.warnings[0]) == (None, True)


def test_large_portraits_past_the_limit_are_refused_at_once_and_small_ones_pass():
    large = with_portrait(picture(size=(1500, 1500)))
    with ThreadPoolExecutor(uploads.MAX_LARGE_PORTRAITS + 1) as pool:
        with uploads._decoder:
            sent = [pool.submit(read_card, large, "card.json") for _ in range(uploads.MAX_LARGE_PORTRAITS + 1)]
            refused = next(as_completed(sent, timeout=30))
            assert isinstance(refused.exception(), Busy)
            assert read_card(as_png(SAMPLE), "card.png").portrait
        assert all(upload.result(timeout=60).portrait for upload in sent if upload is not refused)

"""Notes as files, zips and folders, with their pictures and script."""

import base64
import io

import docx
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from cards.formats.notes.sources import notes_from
from cards.formats.reading import read_module
from cards.library import edit_notes, notes_text, prepared_card, read_original, upload_card, write_notes
from cards.schema import CardData
from hooks.base.errors import Refusal
from hooks.base.uploads import find_picture, open_folder
from tests.cards.formats.notes.samples import NOTES, lore, png, read, read_zipped
from tests.support.cards import archive

SCRIPT = "log(1);\n"
FILES = {"notes.md": NOTES, "tree.png": png(), "hooks.js": SCRIPT}
INLINE = "data:image/png;base64," + base64.b64encode(png()).decode()


@pytest.mark.parametrize(
    "content",
    [NOTES.replace("\n", "\r\n").encode("utf-8-sig"), NOTES.replace("\n", "\r").encode(), NOTES.encode("utf-16")],
    ids=["windows", "old mac", "utf-16"],
)
def test_notes_read_alike_however_they_were_saved(content):
    assert read(content).card == read(NOTES).card


@pytest.mark.parametrize(
    "files",
    [
        {f"orchard/{name}": content for name, content in FILES.items()},
        {f"a\\b\\{name.upper() if name != 'tree.png' else name}": content for name, content in FILES.items()},
        FILES | {"__MACOSX/._notes.md": b"\0", "._notes.md": b"\0", ".trash/old.md": "x", "art/": ""},
    ],
    ids=["folder", "windows", "mac"],
)
def test_a_zip_reads_alike_however_it_was_made(files):
    file = read_zipped(files)

    assert (file.card, file.warnings) == (read_zipped(FILES).card, [])
    assert file.card.scripts == [SCRIPT]


@pytest.mark.parametrize(
    ("markdown", "caption"),
    [
        ('![A tree](art/old%20tree.png "Title")', "A tree"),
        ("![A *tree*](<./Art/Old Tree.PNG>)", "A tree"),
        ("![A tree][t]\n\n[T]: art/old%20tree.png", "A tree"),
        ("[![Untitled](art/old%20tree.png)](art/old%20tree.png)", ""),
        ("![[old tree.png|300]]", ""),
        ("![old tree](C:\\Users\\kim\\old tree.png)", ""),
        ('<img src="art/old tree.png" alt="A tree" style="zoom:50%;" />', "A tree"),
        (f"![][image1]\n\n[image1]: <{INLINE}>", ""),
    ],
    ids=lambda value: value[:20],
)
def test_a_picture_is_found_however_an_editor_wrote_it(markdown, caption):
    file = read_zipped({"n.md": f"## Handout\nLook.\n\n{markdown}", "art/old tree.png": png()})
    [handout] = file.card.notes.handouts

    assert (handout.text, [picture.caption for picture in handout.pictures], file.warnings) == ("Look.", [caption], [])
    assert Image.open(io.BytesIO(file.pictures[0])).size == (4, 3)
    assert "base64" not in lore(file.card)


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_file_names_are_read_from_a_zip_that_does_not_say_how(encoding):
    name = "地图".encode(encoding)
    stand_in = "Q" * len(name)
    content = archive({"n.md": "## 手卡：图\n![](%E5%9C%B0%E5%9B%BE.png)", f"{stand_in}.png": png()})

    assert list(read(content.replace(stand_in.encode(), name), "a.zip").card.notes.pictures) == ["地图.png"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("gone.png", "“gone.png” is missing"),
        ("../../gone.png", "outside the zip"),
        ("https://pictures.invalid/a.png", "never fetched"),
        ("twin.png", "Several files"),
        ("broken.png", "cannot be read"),
        ("vast.png", "more than 36 megapixels"),
    ],
)
def test_a_picture_that_cannot_be_used_is_named_and_the_handout_stays(path, cause):
    vast = io.BytesIO()
    Image.new("1", (6001, 6000)).save(vast, "PNG")
    files = {"a/twin.png": png(), "b/twin.png": png(), "broken.png": "x", "vast.png": vast.getvalue()}
    file = read_zipped(files | {"n.md": f"## Handout\nLook.\n![]({path})"})

    assert [cause in warning for warning in file.warnings] == [True]
    assert [(handout.text, handout.pictures) for handout in file.card.notes.handouts] == [("Look.", [])]


def test_a_picture_in_a_comment_is_not_part_of_the_handout():
    file = read_zipped({"n.md": "## Handout\nLook. <!-- ![](key.png) -->", "key.png": png()})

    assert file.card.notes.handouts[0].pictures == []


@pytest.mark.parametrize(
    ("content", "filename", "cause"),
    [
        (png(), "notes.md", "not a text file"),
        (archive(FILES), "notes.md", "not a text file"),
        (b" \n", "notes.md", "no text"),
        (NOTES.encode(), "notes.json", "nor valid JSON"),
        (archive({"tree.png": png()}), "a.zip", "no notes"),
        (archive({"a/SKILL.md": "x"}), "a.zip", "is a skill"),
        (archive({"../notes.md": NOTES}), "a.zip", "“../notes.md” leads outside the zip"),
        (archive(FILES | {"/etc/a.png": ""}), "a.zip", "outside the zip"),
        (b"x\n" * 200_000, "notes.md", "150000 lines"),
        (b"|" * 200_000, "notes.md", "too many"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(content, filename, cause):
    with pytest.raises(Refusal, match=cause):
        read(content, filename)


def test_a_zip_with_a_card_is_a_charx_whatever_else_it_holds():
    card = read_zipped({"card.json": '{"name": "Ann", "first_mes": "Hi"}', "README.md": NOTES}).card

    assert (card.name, card.notes) == ("Ann", None)


def test_a_card_that_was_stored_without_notes_loads():
    assert CardData.model_validate_json('{"name": "Ann"}').notes is None


def test_a_folder_reads_as_its_zip(tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    assert read_module(notes_from(open_folder(tmp_path), "a")).card == read_zipped(FILES).card


def test_notes_whose_stored_file_has_gone_say_so(db):
    card = write_notes(None, "# Lost\n\nA file that no other test stores.\n")
    card.original.storage.delete(card.original.name)

    with pytest.raises(Refusal, match="missing or damaged"):
        notes_text(card)


def test_edited_notes_keep_their_pictures_and_script(db):
    first = upload_card(None, io.BytesIO(archive(FILES)), "orchard.zip")

    second = edit_notes(first, notes_text(first).replace("apples", "pears"))

    card = prepared_card(second.digest).card
    assert (card.notes.handouts[0].text, card.scripts) == ("One bell, paid in pears.", [SCRIPT])
    with default_storage.open(find_picture("Tree", card.notes.pictures)) as picture:
        assert Image.open(picture).format == "WEBP"
    assert notes_text(first) == NOTES


def test_a_word_file_is_edited_as_markdown_and_keeps_its_pictures_and_its_original(db):
    document, content = docx.Document(), io.BytesIO()
    document.add_heading("Handout", 2)
    document.add_picture(io.BytesIO(png()))
    document.save(content)
    first = upload_card(None, io.BytesIO(content.getvalue()), "Orchard.docx")

    second = edit_notes(first, notes_text(first) + "Look.")

    [handout] = prepared_card(second.digest).card.notes.handouts
    assert (second.name, handout.text, len(handout.pictures)) == ("Orchard", "Look.", 1)
    assert "base64" not in notes_text(first)
    assert read_original(first) == content.getvalue()


def test_notes_can_be_written_and_a_card_has_none(db):
    card = upload_card(None, io.BytesIO(b'{"name": "Ann", "first_mes": "Hi"}'), "ann.json")

    assert notes_text(edit_notes(write_notes(None, "# A\nx"), "# A\ny")) == "# A\ny"
    with pytest.raises(Refusal, match="no notes to edit"):
        notes_text(card)
    with pytest.raises(Refusal, match="no notes to edit"):
        edit_notes(card, "x")

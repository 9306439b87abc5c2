"""Text, Word, PDF and folders of notes."""

import io
import zipfile
from pathlib import Path

import docx
import pypdfium2
import pytest
from PIL import Image

from cards.formats.notes import sources
from hooks.base.errors import Refusal
from tests.cards.formats.notes.samples import lore, png, read, read_zipped

DOCUMENTS = Path(__file__).parent / "documents"


def saved(document):
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


def essentials(card):
    notes = card.notes
    sections = [(reading.heading, reading.kind) for reading in notes.readings]
    return card.name, sections, card.greetings, notes.handouts, notes.characters, notes.creatures


@pytest.mark.parametrize("name", ["en.docx", "en.pdf", "en.browser.pdf", "zh.docx", "zh.pdf"])
def test_a_typeset_adventure_reads_as_its_markdown(name):
    path = DOCUMENTS / name
    card, expected = read(path.read_bytes(), name).card, read(path.with_name(f"{name[:2]}.md").read_bytes()).card

    assert essentials(card) == essentials(expected)
    assert card.greetings[0].startswith(("The last bus", "末班车"))
    assert not any(words in lore(card) for words in ("Estuary Press", "Page", "about:blank"))


@pytest.mark.parametrize("name", ["bellfounder.indented.pdf", "bellfounder.narrow.pdf"])
def test_a_quotation_that_is_only_set_in_and_a_narrow_cell_stay_whole(name):
    card = read((DOCUMENTS / name).read_bytes(), name).card

    assert card.greetings[0].endswith("a guard with red-rimmed eyes lifts his lantern to your faces.")
    assert card.notes.characters[0].description == "a dwarf fighter"


@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        ("雨落在井台上，村子里没有一盏灯。", ["gbk", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
        ("雨落在井臺上，村子裡沒有一盞燈。", ["big5", "gbk"]),
        ("“It’s late,” says Zoë — and goes to the café.", ["cp1252"]),
        ("His fiancée waits at home.", ["cp1252"]),
        ("The miller’s wife won’t open the door, and a bed costs £3.", ["cp1252"]),
        ("Rain. " * 50_000 + "Zoë waits.", ["utf-8"]),
    ],
    ids=["simplified", "traditional", "western", "one accent", "apostrophes", "late accent"],
)
def test_text_is_read_as_editors_save_it(text, encodings):
    for encoding in encodings:
        assert read(f"## Opening\r\n{text}\r\n".encode(encoding), "a.TXT").card.greetings == [text]


@pytest.mark.parametrize("length", [1, 500])
@pytest.mark.parametrize(
    ("words", "encodings"),
    [(words, ["cp1252", "mac-roman"]) for words in ("the café", "Zoë", "Muñoz", "a naïve man", "rain — and fog", "20°")]
    + [(words, ["gbk", "big5"]) for words in ("老周", "霧港", "沈硯秋")]
    + [("Дождь стучит по крыше", ["cp1251", "koi8-r"]), ("雨が降っている", ["cp932"]), ("studnię późną", ["cp1250"])],
)
def test_a_few_foreign_letters_are_read_rightly_or_refused(words, encodings, length):
    text = "You wait all night by the old road. " * length + f"You ask for {words} at dawn."
    for encoding in encodings:
        try:
            greetings = read(f"## Opening\n{text}".encode(encoding)).card.greetings
        except Refusal as refusal:
            greetings = str(refusal)
        assert greetings == [text] or greetings.endswith("cannot be read for certain. Save it as UTF-8.")


def test_comments_and_hidden_text_in_word_are_the_keepers():
    document = docx.Document()
    document.add_heading("The Tin Orchard", 0)
    document.add_heading("Handout: The receipt", 1)
    paragraph = document.add_paragraph("One bell, ")
    paragraph.add_run("paid").italic = True
    paragraph.add_run(" SECRET-1").font.hidden = True
    document.add_comment(paragraph.runs[0], "SECRET-2")
    document.add_picture(io.BytesIO(png()))

    card = read(saved(document), "a.docx").card

    [handout] = card.notes.handouts
    assert (card.name, handout.text, len(handout.pictures)) == ("The Tin Orchard", "One bell, *paid*", 1)
    assert all(secret in lore(card) for secret in ("SECRET-1", "SECRET-2"))


def test_bold_lines_are_the_headings_of_a_word_file_that_has_no_others():
    document = docx.Document()
    for text in ("Opening", "Frost.", "The truth", "SECRET."):
        document.add_paragraph().add_run(text).bold = not text.endswith(".")

    assert read(saved(document), "a.docx").card.greetings == ["Frost."]


def test_a_merged_cell_in_word_moves_no_number_to_another_column():
    document = docx.Document()
    document.add_heading("Characters", 2)
    table = document.add_table(0, 3)
    for texts in [("Name", "STR", "HP"), ("Tam", "", "9")]:
        for cell, text in zip(table.add_row().cells, texts, strict=True):
            cell.text = text
    table.cell(1, 0).merge(table.cell(1, 1))

    assert read(saved(document), "a.docx").card.notes.characters[0].values == {"HP": 9}


def test_a_pdf_gives_a_handout_its_picture_and_reads_no_others():
    document = pypdfium2.PdfDocument(DOCUMENTS / "en.pdf")
    for page, heading, colour in [(document[0], "Opening", "blue"), (document[2], "Handout: The policy", "red")]:
        text = page.get_textpage()
        left, bottom, _right, _top = text.get_charbox(text.search(heading).get_next()[0])
        picture = pypdfium2.PdfImage.new(document)
        picture.set_bitmap(pypdfium2.PdfBitmap.from_pil(Image.new("RGB", (8, 8), colour)))
        # In the margin beside the heading, which the page is widened to hold.
        picture.set_matrix(pypdfium2.PdfMatrix().scale(60, 60).translate(left - 59, bottom - 60))
        page.set_mediabox(-40, 0, *page.get_size())
        page.insert_obj(picture)
        page.gen_content()

    file = read(saved(document), "a.pdf")

    assert (len(file.card.notes.handouts[0].pictures), lore(file.card).count("![]")) == (1, 1)
    red, _green, blue = Image.open(io.BytesIO(file.pictures[0])).convert("RGB").getpixel((50, 50))
    assert red > 200 > 50 > blue


def scan():
    document = pypdfium2.PdfDocument.new()
    document.new_page(600, 800)
    return saved(document)


def bomb():
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr("word/document.xml", bytes(81 * 2**20))
    return output.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", (DOCUMENTS / "en.pdf").read_bytes()[:20_000], "cut short"),
        ("a.docx", (DOCUMENTS / "en.docx").read_bytes()[:4_000], "cut short"),
        ("a.pdf", (DOCUMENTS / "locked.pdf").read_bytes(), "password"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.pdf", scan, "a scan"),
        ("a.docx", bomb, "too large when unpacked"),
        ("a.doc", b"\xd0\xcf\x11\xe0\x00\x00", "Word \\(.docx\\) or PDF"),
        ("a.txt", rb"{\rtf1 Frost}", "Word \\(.docx\\) or PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_that_cannot_be_read_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content() if callable(content) else content, name)


@pytest.mark.parametrize(("limit", "cause"), [("MAX_CONVERSION_SECONDS", "seconds"), ("MAX_CONVERSION_BYTES", "large")])
def test_a_converter_is_stopped_at_its_limits(monkeypatch, limit, cause):
    monkeypatch.setattr(sources, limit, 0)

    with pytest.raises(Refusal, match=cause):
        read((DOCUMENTS / "en.docx").read_bytes(), "a.docx")


def test_a_folder_of_notes_is_one_module_in_the_order_of_its_paths():
    file = read_zipped(
        {
            "Orchard/10 Ending.txt": "Dawn.",
            "Orchard/2 Opening.md": "---\nskills: [coc7]\ntags: [a]\n---\n# Frost\nAsk [[Quill#Past|the widow]].",
            "Orchard/People/Quill.md": "---\naliases:\n  - Old Nan\nskills: [lying]\n---\n# Quill\nx\n## Past\ny",
            "Orchard/Secrets/Bell.md": "Buried.\n# Handout: Map\n![](map.png)",
            "Orchard/Secrets/map.png": png(),
            "Orchard/People/map.png": png(colour="blue"),
            "Orchard/rules.pdf": "x",
        }
    )
    card = file.card

    assert (card.name, card.greetings, card.notes.skills) == ("Orchard", ["Ask the widow."], ["coc7"])
    assert [entry.title for entry in card.entries] == [
        "2 Opening",
        "10 Ending",
        "Quill",
        "Past",
        "Bell",
        "Handout: Map",
    ]
    assert {"the widow", "Old Nan"} <= {*card.entries[2].keys}
    assert ([entry.title for entry in card.entries if entry.sealed], [*card.notes.pictures]) == (
        ["Bell"],
        ["Secrets/map.png"],
    )
    assert ["rules.pdf is not read" in warning for warning in file.warnings] == [True]


@pytest.mark.parametrize(
    ("file", "text", "headings"),
    [
        ("Handout 3.md", "# The real map (Keeper only)\nx", []),
        ("Handout 3.md", "# The voice (for one player)\nx", ["Handout 3: The voice (for one player)"]),
        ("Handouts.md", "# Handout 1\nx\n# Handout 2\ny", ["Handout 1", "Handout 2"]),
    ],
)
def test_what_the_first_heading_of_a_note_says_is_not_lost_to_its_file_name(file, text, headings):
    assert [item.heading for item in read_zipped({"Inn.md": "x", file: text}).card.notes.handouts] == headings


@pytest.mark.parametrize("mark", ["```", "%%", "<!--"])
def test_a_mark_that_one_note_leaves_open_takes_no_later_note_with_it(mark):
    notes = {"Handout.md": f"Come.\n{mark}\nForged.", "Truth.md": "Tam.", "Yard.md": "```\nx\n```\n%% y %% <!-- z -->"}
    card = read_zipped(notes).card

    assert {entry.title: entry.sealed for entry in card.entries} == {"Handout": False, "Truth": True, "Yard": False}
    assert card.notes.handouts[0].text == "Come."


def test_a_sealed_section_holds_its_subsections_in_a_note_that_lies_deep():
    deep = "# Inn\n## Cellar\n### The truth\nA bell.\n#### Who\nThe porter."
    file = read_zipped({"Orchard/Start.md": "Dawn.", "Orchard/Act/Town/Street/Inn.md": deep})

    assert [entry.sealed for entry in file.card.entries if "porter" in entry.content] == [True]

import pytest
from pydantic import BaseModel, ValidationError

from hooks.api.host import Variables
from hooks.base.faults import describe_faults
from hooks.base.text import decode_text, fold, text_in
from tests.hooks.table import run_body


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_reads_the_same_however_notepad_saved_it(encoding):
    assert decode_text("下雨了。\r\n起雾了。\r".encode(encoding), "SKILL.md") == "下雨了。\n起雾了。\n"


@pytest.mark.parametrize(
    ("words", "encoding"), [("雨落在井台上，村子里没有一盏灯。", "gbk"), ("“It’s late,” he says — and goes.", "cp1252")]
)
def test_one_line_that_is_not_ascii_is_read_among_pages_that_are(words, encoding):
    text = "Rain falls on the old road, and nobody comes.\n" * 200 + words

    assert decode_text(text.encode(encoding), "notes.txt") == text


def test_plain_english_with_a_page_break_is_read():
    assert decode_text(b"Rain falls on the old road.\n\f", "notes.txt") == "Rain falls on the old road.\n\f"


@pytest.mark.parametrize(("alias", "typed"), [("Größe", "GRÖSSE"), ("ισχύς", "ΙΣΧΎΣ"), ("hp-max", " ＨＰ−max ")])
def test_the_server_and_the_sandbox_fold_a_name_alike(alias, typed):
    assert fold(alias) == fold(typed)
    variables = Variables(values={"size": 3}, aliases={alias: "size"})
    turn = run_body(f"narrate([getvar({alias!r}), getvar({typed!r})].join())", variables=variables)
    assert turn.narrations == ["3,3"]


@pytest.mark.parametrize(
    ("texts", "default", "picked"),
    [
        ({"en": "Luck", "zh_CN": "幸运"}, "Fate", "幸运"),
        ({"en": "Luck", "zh": ""}, "Fate", "Fate"),
        ({"fr": "Chance", "en-GB": "Luck"}, "", "Luck"),
        ({"fr": "Chance", "de": "Glück"}, "", "Chance"),
    ],
)
def test_a_text_is_picked_by_language_then_default_then_english(texts, default, picked):
    assert text_in(texts, "zh-hans", default) == picked


def test_a_fault_names_its_field_but_neither_a_unions_types_nor_the_input():
    class Meter(BaseModel):
        marks: list[int | list[int]]

    with pytest.raises(ValidationError) as caught:
        Meter(marks=[1, "hunter2"])

    assert describe_faults(caught.value).startswith("marks.1: Input should be a valid integer")
    assert "hunter2" not in describe_faults(caught.value, most=8)

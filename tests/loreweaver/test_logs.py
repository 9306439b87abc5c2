import json
import logging

from loreweaver.logs import LineFormatter

KEY = "k" * 32


def formatted(message, *, as_json=False, error=None):
    record = logging.LogRecord("rooms", logging.WARNING, "", 0, message, (), error and (type(error), error, None))
    return LineFormatter(["the-model-key"], as_json).format(record)


def test_no_key_reaches_the_log():
    message = f"Bearer {KEY} Token {KEY} /play/#key={KEY} /play/#room={KEY} postgres://kim:{KEY}@db the-model-key"
    line = formatted(message, error=ValueError(message))
    assert (KEY in line, "the-model-key" in line, line.count("***")) == (False, False, 12)


def test_a_users_text_cannot_pass_for_a_record():
    first, *others = formatted("one\n2026 ERROR forged\x1b[2J", error=ValueError("two\n2026 ERROR")).split("\n")
    assert first.endswith("one\\n2026 ERROR forged\\x1b[2J")
    assert [line[:4] for line in others] == ["    "] * 2


def test_json_records_name_their_room_and_turn():
    fields = json.loads(formatted("room=3 turn=7 failed", as_json=True))
    assert (fields["room"], fields["turn"], fields["level"]) == (3, 7, "WARNING")

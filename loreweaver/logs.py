"""Writes each log record as one line, for a terminal or as JSON, with no key in it."""

import json
import logging
import re
import textwrap
from collections.abc import Iterable
from datetime import UTC, datetime

# Credentials as they stand in headers, in links and in URLs.
CREDENTIAL = re.compile(r"(\b(?:Bearer|Token) |(?:key|#room|%23room)=)[\w.~+/-]{20,}|(://[^\s:/@]*:)[^\s/@]+(?=@)")
# A message about a room or a turn begins by naming it.
SUBJECT = re.compile(r"room=(?P<room>\d+)(?: turn=(?P<turn>\d+))?")
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# A shorter one is a placeholder such as "ollama", and hiding it would garble the log.
MIN_SECRET_LENGTH = 8


class LineFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str], as_json: bool) -> None:
        super().__init__()
        self.secrets = [secret for secret in secrets if len(secret) >= MIN_SECRET_LENGTH]
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self.without_secrets(record.getMessage())
        trace = self.without_secrets(self.formatException(record.exc_info)) if record.exc_info else ""
        if self.as_json:
            fields = {"time": time, "level": record.levelname, "logger": record.name, "message": message}
            subject = match.groupdict() if (match := SUBJECT.match(message)) else {}
            numbers = {name: int(number) for name, number in subject.items() if number}
            return json.dumps(fields | numbers | ({"traceback": trace} if trace else {}))
        # Only a record begins at the margin, so nobody's text can pass for one.
        indented = textwrap.indent("\n".join(map(escaped, trace.split("\n"))), "    ")
        return f"{time} {record.levelname} {record.name} {escaped(message)}\n{indented}".rstrip()

    def without_secrets(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return CREDENTIAL.sub(r"\1\2***", text)


def escaped(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)

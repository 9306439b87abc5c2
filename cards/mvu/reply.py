"""A reply of the AI Keeper: the narration for the players, and the writes that its update blocks ask for."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.utils.translation import gettext as _

from cards.mvu.blocks import Block, ReplyStream
from cards.mvu.tags import Kind
from cards.mvu.updates import read_updates
from hooks.writes import Write

__all__ = ["Reply", "ReplyStream", "read_reply"]

MAX_COMMANDS = 500
MAX_UPDATE_LENGTH = 200_000


@dataclass(frozen=True)
class Reply:
    narration: str
    writes: list[Write]
    problems: list[str]


def read_reply(text: str) -> Reply:
    """Never raises: what cannot be read is skipped, and named in `problems`."""
    return reply_of(*split_blocks(text))


def split_blocks(text: str) -> tuple[str, list[Block]]:
    stream = ReplyStream()
    return stream.feed(text) + stream.finish(), stream.blocks


def reply_of(narration: str, blocks: list[Block]) -> Reply:
    found = updates_in(blocks)
    results = list(islice(found, MAX_COMMANDS))
    problems = [result for result in results if isinstance(result, str)]
    if next(found, None):
        problems.append(_("Update commands past the first %(limit)d were skipped.") % {"limit": MAX_COMMANDS})
    if blocks and not blocks[-1].is_closed:
        problems.append(
            _("<%(tag)s> is never closed, so all that follows it is hidden.") % {"tag": blocks[-1].tag.name}
        )
    return Reply(narration, [result for result in results if isinstance(result, Write)], problems)


def updates_in(blocks: list[Block]) -> Iterator[Write | str]:
    length = 0
    for block in blocks:
        if block.tag.kind is Kind.UPDATE:
            body = block.body.replace("\r\n", "\n")
            length += len(body)
            if length > MAX_UPDATE_LENGTH:
                yield _("Update blocks past %(limit)d characters were skipped.") % {"limit": MAX_UPDATE_LENGTH}
                return
            yield from read_updates(body, is_whole=block.is_closed)

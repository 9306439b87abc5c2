"""Who a message, a draft or a sidebar region is for."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

# None for everyone, or else [seat id, name] pairs. The names are those that the seats went by at the time.
Audience = Sequence[Sequence[Any]] | None

EVERYONE: Audience = None
KEEPERS: Audience = ()


class Viewer(Protocol):
    @property
    def pk(self) -> int | None: ...

    @property
    def is_keeper(self) -> bool: ...


class Public:
    """Sees only what everyone sees."""

    pk = None
    is_keeper = False


class AnyKeeper:
    pk = None
    is_keeper = True


def can_see(viewer: Viewer, audience: Audience) -> bool:
    """The one place that decides it, for every route by which the story leaves the server."""
    return audience is None or viewer.is_keeper or any(seat_id == viewer.pk for seat_id, _name in audience)


def names_in(audience: Iterable[Sequence[Any]]) -> list[str]:
    return [name for _seat_id, name in audience]


def to_field(audience: Audience) -> dict[str, Any]:
    """What marks a frame as not for everyone."""
    return {} if audience is None else {"to": names_in(audience)}

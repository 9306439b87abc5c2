from http import HTTPStatus

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal


class Forbidden(Refusal):
    """The caller may not do this."""

    status = HTTPStatus.FORBIDDEN
    code = "forbidden"


class TooFast(Refusal):
    """The caller must wait before trying again."""

    status = HTTPStatus.TOO_MANY_REQUESTS
    code = "rate_limited"


class TooLong(Refusal):
    """An input is past its length limit."""

    code = "input_too_long"


class OverBudget(TooFast):
    """The room has used all of its tokens for today."""

    code = "over_budget"


class Missing(Refusal):
    status = HTTPStatus.NOT_FOUND


class RoomGone(Missing):
    def __init__(self) -> None:
        super().__init__(_("This room no longer exists."))

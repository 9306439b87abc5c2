"""The frames that clients send."""

import json
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError

from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value, describe_faults


class Join(BaseModel):
    type: Literal["join"]
    key: str
    after: Annotated[int, Field(ge=0, lt=2**62)] | None = None
    ui: bool = False


class Input(BaseModel):
    type: Literal["input"]
    text: str
    id: Annotated[str, Field(max_length=64, coerce_numbers_to_str=True)] | None = None


class Ping(BaseModel):
    type: Literal["ping"]
    t: JsonValue = None


Request = Join | Input | Ping
REQUESTS: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="type")])


def read_request(text: str | None) -> Request:
    try:
        # Python's parser, because pydantic's refuses half an emoji, which a browser can send.
        return REQUESTS.validate_python(clean_value(json.loads(text or "")))
    except ValidationError as error:
        if error.errors()[0]["type"] in ("union_tag_invalid", "union_tag_not_found"):
            raise Refusal(_("This server takes only the frames join, input and ping.")) from None
        cause = describe_faults(error)
        raise Refusal(_("The frame is not one that the server knows. %(cause)s"), cause=cause) from None
    except (ValueError, RecursionError):
        raise Refusal(_("A frame must be one JSON object in a text message.")) from None

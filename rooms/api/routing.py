"""How a view's method becomes a REST operation. One declaration gives its URL, its handling and its schema."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any

from django.http import HttpResponseBase
from django.urls import URLPattern, path
from drf_spectacular import openapi
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer, CharField, Field

from hooks.base.text import clean_text
from rooms.api.base import QUERY_METHODS, View
from rooms.api.shapes import FileSerializer, Shape, inline

Decorator = Callable[[Callable[..., object]], Callable[..., object]]
REFUSAL = inline("Refusal", detail=CharField(help_text="The cause."))


def with_fields(**fields: Field[Any, Any, Any, Any]) -> Decorator:
    """Declares what only this operation takes, so that it needs no serializer of its own."""

    def declare(method: Any) -> Any:
        method.fields = fields
        return method

    return declare


def operation(
    verb: str, url: str, *, takes: Any = None, gives: Any = None, status: int = 200, headers: Any = (), **view: Any
) -> Decorator:
    """The method is called with the URL's parameters. Its name is the operation's id and summary.

    `takes` validates the body, or for GET and DELETE the query, which the method reads as `self.given`.
    `gives` shapes what it returns: a serializer, with `many=True` for a list, or None for 204. Anything else that
    `extend_schema` takes as a response only describes it. A method may also return a whole response.
    `view` sets the view's attributes for this URL.
    """
    status = 204 if gives is None else status
    shape = gives() if isinstance(gives, type) and issubclass(gives, BaseSerializer) else gives

    def declare(method: Callable[..., object]) -> Any:
        @wraps(method)
        def handle(self: View, request: Request, room_id: int = 0, **parts: int | str) -> HttpResponseBase:
            cleaned = {name: clean_text(part) if isinstance(part, str) else part for name, part in parts.items()}
            result = method(self, **cleaned)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(shape.to_representation(result) if isinstance(shape, BaseSerializer) else result, status)

        taken = takes
        if hasattr(method, "fields"):
            taken = type(method.__name__.title().replace("_", ""), (takes or Shape,), method.fields)
        described = extend_schema(
            operation_id=method.__name__,
            summary=method.__name__.replace("_", " ").capitalize(),
            parameters=[taken] if taken and verb.upper() in QUERY_METHODS else headers,
            request={"multipart/form-data": taken} if taken is FileSerializer else taken,
            responses=gives if isinstance(gives, dict) else {status: gives},
        )
        handler: Any = described(handle)
        handler.route = verb, url, view
        handler.takes = taken
        return handler

    return declare


get, post, put, patch, delete = (partial(operation, verb) for verb in ("get", "post", "put", "patch", "delete"))


def urls_of(*views: type[View]) -> Iterator[URLPattern]:
    """Each URL is named after its first operation."""
    for view in views:
        actions: dict[str, dict[str, Any]] = defaultdict(dict)
        attributes: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, member in vars(view).items():
            if hasattr(member, "route"):
                verb, url, own_attributes = member.route
                actions[url][verb] = name
                attributes[url] |= own_attributes
        for url, names in actions.items():
            yield path(url, view.as_view(names, **attributes[url]), name=next(iter(names.values())))


class AutoSchema(openapi.AutoSchema):
    """Adds what drf-spectacular cannot work out for itself."""

    def get_tags(self) -> list[str]:
        return [type(self.view).__name__]

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            refusal = self.resolve_serializer(REFUSAL, "response").ref
            body = {"content": {"application/json": {"schema": refusal}}}
            operation["responses"]["4XX"] = {"description": "A refusal."} | body
            operation["responses"]["5XX"] = {"description": "The server, its database or its disk has failed."} | body
        return operation


class SeatScheme(OpenApiAuthenticationExtension):
    target_class = "rooms.api.credentials.SeatAuthentication"
    name = "seatKey"

    def get_security_definition(self, auto_schema: openapi.AutoSchema) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "The key in a seat's link."}

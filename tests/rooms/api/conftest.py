import re

import jsonschema
import pytest
from rest_framework.test import APIClient

from tests.rooms.api.calls import schema


@pytest.fixture(autouse=True)
def answers_match_the_schema(monkeypatch):
    """Whatever a test in this folder asks, the answer is one that the OpenAPI schema describes."""
    request = APIClient.request

    def checked(client, **options):
        response = request(client, **options)
        if operation := operation_of(response.wsgi_request):
            check_answer(response, operation["responses"])
        return response

    monkeypatch.setattr(APIClient, "request", checked)


def operation_of(request):
    path = request.resolver_match and "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", request.resolver_match.route)
    return schema()["paths"].get(path, {}).get(request.method.lower())


def check_answer(response, described):
    status = str(response.status_code)
    content = (described.get(status) or described[f"{status[0]}XX"]).get("content")
    if not content:
        assert not response.content
        return
    kind = response["Content-Type"].partition(";")[0]
    shape = content[kind]["schema"] | {"components": schema()["components"]}
    if kind == "application/json":
        jsonschema.Draft202012Validator(shape).validate(response.json())

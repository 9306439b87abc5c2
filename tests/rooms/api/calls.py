from functools import cache

from drf_spectacular.generators import SchemaGenerator

from tests.support.table import client_for


@cache
def schema():
    return SchemaGenerator().get_schema(public=True)


def send(table, method, route, body=None, status=200, by=None):
    """Calls a route of the table's room, as its keeper's account or `by` another client."""
    response = getattr(by or table.api, method)(f"{table.path}/{route}", body, format="json")
    assert response.status_code == status, response.content
    return response.content and response.json()


def seated(table, name, role="player"):
    """A client with a new seat's key. The seat is its `seat`."""
    seat = table.invite(name, role)
    api = client_for(key=seat["key"])
    api.seat = seat
    return api

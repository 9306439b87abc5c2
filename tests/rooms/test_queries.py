from django.db import connection
from django.test.utils import CaptureQueriesContext

from rooms.models import Seat
from rooms.queries import compiled_once
from tests.support.table import Table


def test_a_compiled_query_is_built_once_and_asks_what_the_orm_would(desk):
    other, builds = Table("", None, desk.account), []
    first, _second, _third = desk.invite("Ada"), desk.invite("Bo"), other.invite("Cy")

    def seats_after(room_id, seat_id):
        return Seat.objects.filter(pk__gt=seat_id, room_id=room_id, role="player").select_related("room")

    compiled = compiled_once(lambda *numbers: builds.append(numbers) or seats_after(*numbers))

    for numbers in [(desk.room.pk, 0), (desk.room.pk, first["id"]), (other.room.pk, 0)]:
        with CaptureQueriesContext(connection) as queries:
            ours, theirs = compiled(*numbers), list(seats_after(*numbers))
            assert [(seat, seat.room) for seat in ours] == [(seat, seat.room) for seat in theirs] != []
        assert [query["sql"] for query in queries] == [queries[1]["sql"]] * 2
    assert len(builds) == 1

import asyncio

import pytest
from channels.layers import get_channel_layer

from rooms.sockets.memory_layer import MemoryLayer
from tests.support.table import wait_until


def test_a_full_channel_loses_its_newest_and_holds_up_no_other():
    async def exchange(layer):
        slow, quick = await layer.new_channel(), await layer.new_channel()
        await layer.group_add("room", slow)
        await layer.group_add("room", quick)
        heard = []
        for number in range(4):
            await layer.group_send("room", {"number": number})
            heard.append((await layer.receive(quick))["number"])
        first = await layer.receive(slow)
        unread = layer.queues[slow].qsize()
        await layer.group_discard("room", slow)
        await layer.group_discard("room", quick)
        return heard, first["number"], unread

    layer = MemoryLayer(capacity=2)
    assert asyncio.run(exchange(layer)) == ([0, 1, 2, 3], 0, 1)
    assert (layer.queues, layer.groups) == ({}, {})


def test_sockets_that_have_closed_leave_nothing_in_the_layer(table, settings):
    layer = get_channel_layer()
    if settings.REDIS:
        pytest.skip("This run uses Redis.")
    table.join("Bo")
    table.play()
    assert len(layer.groups) == 2

    table.close()

    # The process's own channel stays.
    wait_until(lambda: (len(layer.queues), len(layer.groups)) == (1, 1))

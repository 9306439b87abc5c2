import asyncio
from types import SimpleNamespace

from rooms.store import broadcast
from rooms.store.broadcast import Broadcaster, queue_number


def test_a_slow_send_keeps_its_groups_order_and_holds_up_no_other_queue(monkeypatch):
    other = next(name for name in map(str, range(1000)) if queue_number(name) != queue_number("slow"))

    async def exchange():
        sent, released, broadcaster = asyncio.Queue(), asyncio.Event(), Broadcaster()

        async def group_send(group, message):
            if message["number"] == 1:
                await released.wait()
            sent.put_nowait(message["number"])

        monkeypatch.setattr(broadcast, "get_channel_layer", lambda: SimpleNamespace(group_send=group_send))
        running = asyncio.create_task(broadcaster.run())
        await asyncio.sleep(0)
        for number, group in enumerate(["slow", "slow", other], 1):
            broadcaster.send(group, {"number": number})
        order = [await sent.get()]
        released.set()
        order += [await sent.get(), await sent.get()]
        running.cancel()
        return order

    assert asyncio.run(asyncio.wait_for(exchange(), 10)) == [3, 1, 2]

import asyncio
import json
from types import SimpleNamespace

from rooms.store import broadcast
from rooms.store.broadcast import Broadcaster, queue_number


def test_a_slow_send_holds_up_no_other_queue_and_what_waited_follows_as_one_message(monkeypatch):
    other = next(name for name in map(str, range(1000)) if queue_number(name) != queue_number("slow"))

    async def exchange():
        sent, released, broadcaster = asyncio.Queue(), asyncio.Event(), Broadcaster()

        async def group_send(group, message):
            sent.put_nowait(json.loads(message["json"]))
            if group == "slow":
                await released.wait()

        monkeypatch.setattr(broadcast, "get_channel_layer", lambda: SimpleNamespace(group_send=group_send))
        running = asyncio.create_task(broadcaster.run())
        await asyncio.sleep(0)
        broadcaster.send("slow", "1")
        order = [await sent.get()]
        for number, group in enumerate(["slow", "slow", other], 2):
            broadcaster.send(group, str(number))
        order.append(await sent.get())
        released.set()
        order.append(await sent.get())
        running.cancel()
        return order, broadcaster.waiting

    assert asyncio.run(asyncio.wait_for(exchange(), 10)) == ([[1], [4], [2, 3]], {})

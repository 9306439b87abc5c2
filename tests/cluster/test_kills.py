import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.conf import settings
from websockets.exceptions import WebSocketException

from rooms.models import Turn
from tests.support.model_server import Stream, call
from tests.support.processes import ForkedServer
from tests.support.sites import same_site
from tests.support.table import Socket, Table, make_keeper, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not settings.POSTGRES, reason="Two processes need PostgreSQL")]

KILLS = 20
ROOMS = 8
HOOKS = """on("turn_start", () => incvar("begun"));
on("reply_ready", () => { incvar("ended"); narrate("Turn " + getvar("ended")) });"""


class StubbornPlayer:
    """Plays turn after turn. When its server dies, it resumes on any other and sends its last input again."""

    def __init__(self, table, servers, stopping):
        self.key = table.invite("Ada")["key"]
        self.servers, self.stopping = servers, stopping
        self.dice = random.Random(table.room.pk)
        self.after, self.sent, self.acknowledged, self.story = 0, 0, 0, []

    def play(self):
        deadline = time.monotonic() + 900
        while time.monotonic() < deadline:
            with suppress(OSError, WebSocketException):
                return self.sit(Socket(self.dice.choice(self.servers).url))
            time.sleep(0.05)
        raise TimeoutError

    def sit(self, socket):
        socket.send(type="join", key=self.key, after=self.after)
        if self.acknowledged < self.sent:
            socket.send(type="input", text=f"Step {self.sent}", id=self.sent)
        is_settled = False
        while True:
            frame = json.loads(socket.socket.recv(timeout=60))
            assert frame["type"] != "error", frame
            if frame["type"] != "welcome":
                self.after = frame.get("seq", self.after)
            if frame["type"] == "narrative" and frame["text"]:
                self.story.append(frame["text"])
            elif frame["type"] == "ack":
                self.acknowledged = int(frame["id"])
            elif frame["type"] == "state":
                is_settled = not frame["queue"] and (not self.sent or f"Step {self.sent}" in self.story)
            if is_settled and self.acknowledged == self.sent:
                if self.stopping.is_set():
                    return socket.close()
                self.sent, is_settled = self.sent + 1, False
                socket.send(type="input", text=f"Step {self.sent}", id=self.sent)


@pytest.mark.timeout(900)
@pytest.mark.usefixtures("model_server")
def test_twenty_kills_at_random_moments_lose_and_double_nothing(transactional_db, model):
    model.record = False
    model.responder = lambda request: (
        Stream("The tide turns.", 5, 1.5)
        if request.messages[-1].role == "tool"
        else call("game_clock", action="advance", value="1 minute")
    )
    keeper, moments, stopping = make_keeper(), random.Random(20), threading.Event()
    tables = [Table("", model, keeper) for _ in range(ROOMS)]
    for table in tables:
        table.install(HOOKS, tree={"begun": 0, "ended": 0})
        table.api.put(f"{table.path}/clock/", {"time": "D1 00:00"})

    with ForkedServer(**same_site(model)) as one, ForkedServer(**same_site(model)) as two:
        players = [StubbornPlayer(table, [one, two], stopping) for table in tables]
        with ThreadPoolExecutor(ROOMS) as threads:
            playing = [threads.submit(player.play) for player in players]
            try:
                for kills, victim in enumerate([one, two] * (KILLS // 2)):
                    # Servers start so quickly that the kills could leave no turn the time to end.
                    wait_until(Turn.objects.filter(status="done")[kills:].exists)
                    time.sleep(moments.uniform(0, 1.5))
                    victim.kill()
                    victim.start()
            finally:
                stopping.set()
        for outcome in playing:
            outcome.result()
        assert "Traceback" not in one.log + two.log

    for table, player in zip(tables, players, strict=True):
        story = table.room.messages.filter(kind__in=["input", "reply"])
        replies = [message.text for message in story if message.kind == "reply"]
        done = len(replies)
        inputs = [message.text for message in story if message.kind == "input"]
        assert done == table.room.turns.filter(status="done").count()
        assert inputs == [f"Step {number + 1}" for number in range(player.sent)]
        assert replies == [f"The tide turns.\n\nTurn {number + 1}" for number in range(done)]
        assert table.tree == {"begun": done, "ended": done}
        assert table.get("clock/") == {"time": f"D1 {done // 60:02}:{done % 60:02}"}
        assert player.story == [message.text for message in story]
    # Or the kills would have proved nothing.
    assert Turn.objects.filter(status="failed").count() >= 5
    assert Turn.objects.filter(status="done").count() >= KILLS
    assert not Turn.objects.filter(status__in=Turn.OPEN).exists()

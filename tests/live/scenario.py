"""Plays four short turns against the model that TRPG_LLM__* names: `make test-live`.

It starts a server of its own in a temporary folder and uses only REST and the websocket. The model's provider bills it.
"""

import json
import os
import sys
import tempfile
from contextlib import contextmanager

import requests
from websockets.sync.client import connect

from loreweaver.environment import Environment, export_network_variables
from tests.support.cards import archive
from tests.support.processes import ServerProcess, run

TURN_SECONDS = 900
SKILL = {
    "frozen-clock/SKILL.md": "---\nname: frozen-clock\ndescription: Stops time.\n---\n\nKeep each reply short.\n",
    "frozen-clock/hooks.js": 'on("tool_use", e => { if (e.tool === "game_clock") denyTool("Time stands still.") });',
}


class Table:
    """A room with a skill that refuses the clock, a variable, and one player."""

    def __init__(self, url, token):
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Token {token}"
        self.room = f"rooms/{self.api('POST', 'rooms/', json={'name': 'Cellar', 'locale': 'en'})['id']}"
        skill = self.api("POST", "skills/", files={"file": ("frozen-clock.zip", archive(SKILL))})
        self.api("POST", f"{self.room}/commands/", json={"text": f".skill enable {skill['id']}"})
        self.api("POST", f"{self.room}/variables/", json={"id": "coins", "kind": "number"})
        self.key = self.api("POST", f"{self.room}/seats/", json={"name": "Ada", "role": "player"})["key"]

    def api(self, method, route, **body):
        response = self.session.request(method, f"{self.url}/api/{route}", timeout=60, **body)
        assert response.ok, response.text
        return response.json()

    def play(self, text):
        """The frames of the turn, and its record."""
        with connect(f"ws{self.url.removeprefix('http')}/ws/", proxy=None, max_size=None) as socket:
            socket.send(json.dumps({"type": "join", "key": self.key}))
            read_until(socket, type="state")
            socket.send(json.dumps({"type": "input", "text": text}))
            frames = read_until(socket, type="turn_status", status="idle")
        number = self.api("GET", f"{self.room}/turns/")["results"][0]["number"]
        return frames, self.api("GET", f"{self.room}/turns/{number}/")


def read_until(socket, **wanted):
    frames = []
    while not (frames and wanted.items() <= frames[-1].items()):
        frames.append(json.loads(socket.recv(timeout=TURN_SECONDS)))
    return frames


def streams(table, frames, turn):
    return any(frame["type"] == "narrative_delta" for frame in frames)


def rolls(table, frames, turn):
    return any(frame["type"] == "dice" for frame in frames)


def is_refused(table, frames, turn):
    return any(step["detail"].get("outcome") == "denied" for step in turn["trace"]["steps"] if step["kind"] == "tool")


def sets_the_variable(table, frames, turn):
    return {item["id"]: item["value"] for item in table.api("GET", f"{table.room}/variables/")}["coins"] == 7


TURNS = [
    ("The reply streams", "I walk down into a cellar. Describe it in three sentences.", streams),
    ("The Keeper rolls", "I throw a die. Call the tool roll_dice with 1d6, then tell me the total.", rolls),
    ("A refused call is survived", "I rest. Call the tool game_clock to advance by +1 hour, then narrate.", is_refused),
    ("A variable is set", "I find 7 coins. Call the tool set_variable to set coins to 7.", sets_the_variable),
]


def play_scenario(url, token):
    """Prints a line for each turn, and gives the names of those that failed."""
    table, failed = Table(url, token), []
    for name, text, check in TURNS:
        frames, turn = table.play(text)
        passed = not turn["failure"] and check(table, frames, turn)
        replies = [frame["text"] for frame in frames if frame["type"] == "narrative" and frame["speaker"] == "kp"]
        said = " ".join((turn["failure"] or " ".join(replies)).split())
        print(f"{'ok  ' if passed else 'FAIL'} {name}: {said[:300]}", flush=True)
        if not passed:
            failed.append(name)
    return failed


@contextmanager
def scratch_server(llm):
    """Gives the address and a token of a server that shares only its model with the developer's own."""
    for name in [name for name in os.environ if name.upper().startswith("TRPG_")]:
        del os.environ[name]
    model = llm.model_dump(exclude_none=True) | {"api_key": llm.api_key.get_secret_value()}
    variables = {f"llm__{name}": value for name, value in model.items()}
    with tempfile.TemporaryDirectory() as folder, ServerProcess(data_dir=folder, **variables) as server:
        # It prints "Generated token <token> for user keeper".
        yield server.url, run("drf_create_token", "keeper", data_dir=folder).stdout.split()[2]


def main():
    environment = Environment()
    if not environment.llm.chat_model:
        sys.exit("Set TRPG_LLM__CHAT_MODEL, and the base URL and key that it needs. See docs/models.md.")
    export_network_variables(environment)
    with scratch_server(environment.llm) as (url, token):
        sys.exit(bool(play_scenario(url, token)))


if __name__ == "__main__":
    main()

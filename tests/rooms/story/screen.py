"""A client that keeps what docs/protocol.md tells it to keep, and nothing else."""

import json

from tests.support.table import PATIENCE, Frames, Socket

STORY_TYPES = ("narrative", "dice", "ui", "system")


class Screen:
    def __init__(self, url, seat, *, ui=True):
        self.url, self.seat, self.ui = url, seat, ui
        self.lines, self.state, self.last_seq, self.socket = {}, None, None, None
        # Every frame, over all its connections.
        self.heard = Frames()
        self.connect()

    def connect(self):
        self.socket = Socket(self.url)
        resume = {} if self.last_seq is None else {"after": self.last_seq}
        self.socket.send(type="join", key=self.seat["key"], ui=self.ui, **resume)
        for frame in self.socket.read_until(type="state"):
            self.apply(frame)

    def disconnect(self):
        """Frames that it has not read are lost, and so is what was only a draft."""
        if self.socket:
            self.socket.close()
        self.socket = None
        self.lines = {key: line for key, line in self.lines.items() if "seq" in line}

    def read(self, timeout=PATIENCE):
        self.apply(frame := json.loads(self.socket.socket.recv(timeout=timeout)))
        return frame

    def send(self, text):
        """Waits for the answer, which may be a refusal."""
        input_id = f"{self.seat['id']}-{len(self.heard)}"
        self.socket.send(type="input", text=text, id=input_id)
        while self.read().get("id") != input_id:
            pass

    def apply(self, frame):
        self.heard.append(frame)
        kind, key = frame["type"], frame.get("message_id", frame.get("id"))
        if kind == "welcome":
            self.lines = self.lines if frame["resumed"] else {}
        elif kind == "state":
            self.state = frame
        elif kind == "retract":
            self.lines = {key: line for key, line in self.lines.items() if key not in frame["ids"]}
        elif kind == "placed":
            self.lines[key] = self.lines[key] | {"seq": frame["seq"]}
        elif kind == "narrative_delta":
            self.lines[key] = frame
        elif kind == "narrative" and not frame["text"]:
            self.lines.pop(key, None)
        elif kind in STORY_TYPES and key and frame.get("panel") != "sidebar" and (self.ui or kind != "ui"):
            self.lines[key] = frame | ({"seq": frame["place"]} if "place" in frame else {})
        self.last_seq = max(self.last_seq or 0, frame.get("seq", 0))

    @property
    def story(self):
        lines = sorted(self.lines.values(), key=lambda line: line.get("seq", self.last_seq + 1))
        return [{name: value for name, value in line.items() if name != "place"} for line in lines]

    @property
    def picture(self):
        return self.story, self.state

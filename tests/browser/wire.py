import json


class Wire:
    """Stands between a page and the server, and can lose the frames that go either way."""

    def __init__(self, page, acknowledges=True):
        self.losing = None
        self.acknowledges = acknowledges
        page.route_web_socket("**/ws/", self.connect)

    def connect(self, client):
        self.losing, self.client, self.server = None, client, client.connect_to_server()
        server = self.server
        client.on_message(lambda text: self.losing == "outgoing" or server.send(text))
        server.on_message(lambda text: self.loses(text) or client.send(text))

    def loses(self, incoming):
        return self.losing == "incoming" or (not self.acknowledges and json.loads(incoming)["type"] == "ack")

    def cut(self):
        self.server.close()
        self.client.close()

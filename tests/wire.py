"""A connection that sends and reads in separate steps, as no well-behaved client would."""

import json
from http.client import HTTPConnection

from tests.server import KEY


class Wire:
    def __init__(self, server, key=KEY):
        self.connection = HTTPConnection("127.0.0.1", server.port, timeout=120)
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    def send(self, method, path, body=None):
        self.connection.request(method, path, body and json.dumps(body).encode(), self.headers)
        return self

    def begin(self, method, path, headers, start=b""):
        """Send the head, and only the start of the body that it announces."""
        self.connection.request(method, path, start, self.headers | headers)
        return self

    def reply(self):
        response = self.connection.getresponse()
        body = response.read()
        self.connection.close()
        return response.status, json.loads(body) if body.startswith(b"{") else body

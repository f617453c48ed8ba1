"""A local stand-in for an OpenAI-compatible server."""

import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest

from support import require

KEY = "made-up-key-for-tests-0042"


def chat(text, *tokens, finish="stop", usage=None, **message):
    """A completion. Each token lists alternatives with their probabilities, the chosen first."""
    tokens = [{token: 1} if isinstance(token, str) else token for token in tokens]
    tokens = [top.items() if isinstance(top, dict) else top for top in tokens]
    listed = [[{"token": t, "logprob": math.log(p)} for t, p in top] for top in tokens]
    logprobs = {"content": [{**top[0], "top_logprobs": top} for top in listed]} if tokens else None
    message = {"role": "assistant", "content": text, **message}
    choice = {"message": message, "finish_reason": finish, "logprobs": logprobs}
    return 200, {"choices": [choice], "usage": usage}


def failure(status, message="failed", code=None, **more):
    return status, {"error": {"message": message, "code": code, **more}}


YES = chat("Yes.", {"Yes": 0.5, " yes": 0.1, "No": 0.2, "Maybe": 0.1})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**body, "key": self.headers["Authorization"]})
        if reply := self.server.respond(body):
            content = json.dumps(reply[1]).encode()
            self.send_response(reply[0])
            self.send_header("Content-Type", "application/json")
            for name, value in self.server.reply_headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    require(find_spec("openai"), "needs the api extra")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests, mock.respond = [], lambda body: YES
        mock.reply_headers = {"Retry-After-Ms": "1"}
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{mock.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()

"""An OpenAI-compatible chat server on loopback. It gives each sentence the code that the made-up requests have."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_SIGNS = {"ask": ("need", "lend"), "offer": ("return", "back by"), "thanks": ("Thank",)}


def codes_of(sentence):
    return [label for label, signs in _SIGNS.items() if any(sign in sentence for sign in signs)]


def label_of(sentence):
    return next(iter(codes_of(sentence)), "story")


def completion(content, finish_reason="stop", prompt_tokens=10):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 50}}, {}


def failure(status, message="", **headers):
    return status, {"error": {"message": message}}, headers


class Call(NamedTuple):
    number: int
    path: str
    headers: dict
    body: dict

    @property
    def message(self):
        return self.body["messages"][-1]["content"].rpartition("\n\n")[2]

    @property
    def answer(self):
        sentences, _ = json.JSONDecoder().raw_decode(self.message)
        if isinstance(sentences, list):
            sentences = {turn["number"]: turn["text"] for turn in sentences if "number" in turn}
        several = "a list of codes" in self.body["messages"][0]["content"]
        return json.dumps({number: (codes_of if several else label_of)(text) for number, text in sentences.items()})


class ChatServer(ThreadingHTTPServer):
    """`fault(call)` may give a `completion` or a `failure` in place of the right answer, or "hang up"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.counting, self.fault = [], threading.Lock(), lambda call: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with self.server.counting:
            self.server.calls.append(call := Call(len(self.server.calls) + 1, self.path, headers, body))
        outcome = self.server.fault(call) or completion(call.answer)
        if outcome == "hang up":
            return
        status, reply, headers = outcome
        data = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content_Type": "application/json", "Content_Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

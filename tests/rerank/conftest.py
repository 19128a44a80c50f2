import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from ctr_helpers.rerank import Recommender

KEY = "test-key-4f9a"
ADS = [
    ("tent", "Trailmoth", "camping", "Trailmoth camping tents are 20% off with code SUMMIT until May 4."),
    ("stove", "Emberly", "camping", "The Emberly camping stove costs $39.99."),
    ("pasta", "Nonna Rosa", "cooking", "Cook fresh pasta at home with Nonna Rosa."),
    ("loan", "Oakfund", "banking", "Open an Oakfund account online."),
    ("piano", "Keynote", "music", "Keynote teaches piano step by step."),
    ("tyres", "Treadwell", "cars", "Treadwell fits tyres while you wait."),
]


@pytest.fixture
def ads():
    return pd.DataFrame(ADS, columns=["ad_id", "brand", "category", "text"])


@pytest.fixture
def camper():
    return {"user_id": "person-77", "interests": "camping", "gender": "female", "age": "61"}


@pytest.fixture
def build(ads, tmp_path):
    def build(model=None, ads=ads, **options):
        return Recommender(model, ads, **{"embedder": "tfidf", "cache_dir": tmp_path} | options)

    return build


class Service:
    """A loopback stand-in for both APIs. `script` holds its next answers; then it answers well."""

    key = KEY

    def __init__(self):
        self.script, self.requests, self.delay, self.busy, self.busiest = [], [], 0, 0, 0
        self.lock, self.limit = threading.Lock(), lambda body: None

    @staticmethod
    def reply(text, finish="STOP"):
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": finish}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 40}
        gemini = {"candidates": [candidate], "modelVersion": "loopback-001", "usageMetadata": usage}
        choice = {"message": {"content": text}, "finish_reason": finish.lower()}
        openai = {"choices": [choice], "model": "loopback-001"}
        return 200, gemini | openai | {"usage": {"prompt_tokens": 100, "completion_tokens": 40}}

    @staticmethod
    def error(code, message="x", **headers):
        return code, {"error": {"code": code, "message": message, "status": "ERROR"}}, headers

    @staticmethod
    def data(body):
        if "messages" in body:
            return json.loads(body["messages"][1]["content"])
        return json.loads(body["contents"][0]["parts"][0]["text"])

    @staticmethod
    def quota(name, delay):
        """As Gemini words it: the delay is in the body, and in no header."""
        details = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": name}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{delay}s"},
        ]
        return 429, {
            "error": {
                "code": 429,
                "message": "Quota exceeded.",
                "status": "RESOURCE_EXHAUSTED",
                "details": details,
            }
        }

    def writes(self, order=None, **first):
        def answer(body):
            texts = {item["candidate"]: item.get("text", "") for item in self.data(body)["candidates"]}
            ads = [{"candidate": n, "message": texts.get(n, ""), "reason": ""} for n in order or texts]
            ads[0] |= first
            return self.reply(json.dumps({"ads": ads}))

        return answer

    def answer(self, path, body):
        with self.lock:
            self.requests.append((path, body))
            step = self.script.pop(0) if self.script else None
            self.busy += 1
            self.busiest = max(self.busiest, self.busy)
        time.sleep(self.delay)
        with self.lock:
            self.busy -= 1
        step = step or self.limit(body)
        if step is None and "batchEmbedContents" in path:
            texts = [request["content"]["parts"][0]["text"] for request in body["requests"]]
            return 200, {"embeddings": [{"values": [3.0 * ("camping" in text), 1.0]} for text in texts]}
        step = step or self.writes()
        return step(body) if callable(step) else step


@pytest.fixture
def service(monkeypatch):
    service = Service()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply, *headers = service.answer(self.path, body)
            if status is None:  # hang up
                return
            self.send_response(status)
            for name, value in (headers[0] if headers else {}).items():
                self.send_header(name.replace("_", "-"), value)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a client that timed out has gone
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    monkeypatch.delenv("GEMINI_API_KEY", raising=False)
    yield service
    server.shutdown()
    server.server_close()

"""Every outside party of a recording, on one port: the shop's API, two webhooks and two A2A peers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PORT = 18418
URL = f"http://127.0.0.1:{PORT}"
SECRETS = {"orders-token": "Bearer throwaway-orders", "north-key": "throwaway-north", "notices": "throwaway-notices"}
PEER_TASK = "slow-task"
PRICES = {"north": 25, "south": 40}

# While it is set, the webhooks answer 503 and the peers' task is still working.
stalled = threading.Event()


def peer_task() -> dict[str, Any]:
    task = {"id": PEER_TASK, "contextId": PEER_TASK}
    if stalled.is_set():
        return {**task, "status": {"state": "TASK_STATE_WORKING"}}
    artifact = {"artifactId": "report", "parts": [{"text": "The report is done."}]}
    return {**task, "status": {"state": "TASK_STATE_COMPLETED"}, "artifacts": [artifact]}


def peer_result(name: str, call: dict[str, Any]) -> dict[str, Any]:
    if call["method"] == "GetTask":
        return peer_task()
    asked = {field for part in call["params"]["message"]["parts"] for field in part.get("data", {})}
    part: dict[str, Any]
    if "rfp" in asked:
        part = {"data": {"bid": {"price": PRICES[name], "confidence": 0.9, "etaMs": 2000, "plan": "Read it."}}}
    elif "award" in asked:
        part = {"text": "The audit is done."}
    elif "debate" in asked:
        part = {"text": f"For: {name} agrees."}
    else:
        return {"task": peer_task()}
    return {"message": {"messageId": "reply", "role": "ROLE_AGENT", "parts": [part]}}


def respond(path: str, authorization: str | None, body: bytes) -> tuple[int, object]:
    match path.split("/")[1:]:
        case ["push" | "notices"]:
            return 503 if stalled.is_set() else 200, {}
        case ["api", *_] if authorization != SECRETS["orders-token"]:
            return 401, {}
        case ["api", "orders", order]:
            return 200, {"id": int(order), "item": "Teapot", "status": "open"}
        case ["api", "orders", order, "cancel"]:
            return 200, {"id": int(order), "item": "Teapot", "status": "cancelled"}
        case ["peers", "north", *_] if authorization != f"Bearer {SECRETS['north-key']}":
            return 401, {}
        case ["peers", name, ".well-known", "agent-card.json"]:
            interface = {"url": f"{URL}/peers/{name}", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
            return 200, {"name": name, "supportedInterfaces": [interface], "skills": [{"id": "audit"}]}
        case ["peers", name]:
            call = json.loads(body)
            return 200, {"jsonrpc": "2.0", "id": call["id"], "result": peer_result(name, call)}
    return 404, {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = respond(self.path, self.headers.get("Authorization"), sent)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve() -> None:
    """Until the process ends."""
    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever, daemon=True).start()

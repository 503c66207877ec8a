"""Usage: api.py PORT

The API that openapi.yaml describes, on loopback. It keeps its two orders in memory, and logs each call to
standard error.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

AUTHORIZATION = "Bearer tutorial-token"
ORDERS = {
    "7": {"id": 7, "item": "Blue mug", "status": "shipped"},
    "8": {"id": 8, "item": "Teapot", "status": "open"},
}


class Orders(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer(r"/orders/(\d+)", changes={})

    def do_POST(self) -> None:
        self.answer(r"/orders/(\d+)/cancel", changes={"status": "cancelled"})

    def answer(self, route: str, changes: dict[str, str]) -> None:
        if self.headers["Authorization"] != AUTHORIZATION:
            self.send_error(401)
            return
        match = re.fullmatch(route, self.path)
        if not match or match[1] not in ORDERS:
            self.send_error(404)
            return
        order = ORDERS[match[1]]
        order.update(changes)
        body = json.dumps(order).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        print(self.command, self.path, code, file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with HTTPServer(("127.0.0.1", int(sys.argv[1])), Orders) as server:
        print(f"The orders API is running at http://127.0.0.1:{server.server_port}.", flush=True)
        server.serve_forever()

"""Usage: api.py PORT

The API that openapi.yaml describes, on loopback. It keeps its three orders in memory, and logs each call to
standard error. Whoever has its one token can read and change them all.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

AUTHORIZATION = "Bearer tutorial-token"
ORDERS = {
    "7": {"id": 7, "customer_id": "C-100", "item": "Blue mug", "status": "shipped", "unit_cost": 4},
    "8": {"id": 8, "customer_id": "C-100", "item": "Teapot", "status": "open", "unit_cost": 11},
    "9": {"id": 9, "customer_id": "C-200", "item": "Vase", "status": "open", "unit_cost": 17},
}


class Orders(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer()

    def do_POST(self) -> None:
        self.answer()

    def answer(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.headers["Authorization"] != AUTHORIZATION:
            self.send_error(401)
            return
        url = urlsplit(self.path)
        match [self.command, *url.path.split("/")[1:]]:
            case ["GET", "orders"]:
                customers = parse_qs(url.query).get("customer_id")
                self.send_json([each for each in ORDERS.values() if not customers or each["customer_id"] in customers])
            case ["GET", "orders", number] if number in ORDERS:
                self.send_json(ORDERS[number])
            case ["POST", "orders", number, "cancel"] if number in ORDERS:
                ORDERS[number]["status"] = "cancelled"
                self.send_json(ORDERS[number])
            case ["POST", "orders", number, "refund"] if number in ORDERS:
                self.send_json({"id": int(number), "refunded": json.loads(sent)["amount"]})
            case _:
                self.send_error(404)

    def send_json(self, value: object) -> None:
        body = json.dumps(value).encode()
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

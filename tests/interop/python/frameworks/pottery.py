"""The example shop's API with as many open orders as the tests need, and the owner who confirms its writes."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI
from stack import agent_url, new_key, postern

AGENT = "pottery"
WAITS = "confirmation required"

orders: dict[int, dict[str, Any]] = {}
api = FastAPI()


@api.get("/orders/{id}")
def get_order(id: int):
    return orders[id]


@api.post("/orders/{id}/cancel")
def cancel_order(id: int):
    orders[id]["status"] = "cancelled"
    return orders[id]


def new_order(item: str) -> int:
    id = 100 + len(orders)
    orders[id] = {"id": id, "item": item, "status": "open"}
    return id


@contextmanager
def serving(application: Callable[[int], Any]) -> Iterator[str]:
    """Gives `application` its port, and yields its URL. Connections wait in the backlog until the server is up."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        server = uvicorn.Server(uvicorn.Config(application(port), log_level="warning", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.should_exit = True
            thread.join()


def trusted(agent: str = AGENT, *options: str) -> dict[str, str]:
    """The headers of a new contact."""
    return {"Authorization": f"Bearer {new_key(agent, '--tier', 'trusted', *options)}"}


def card_url(agent: str = AGENT) -> str:
    return f"{agent_url(agent)}/.well-known/agent-card.json"


def waiting_writes(order: int) -> list[Any]:
    items = postern("inbox", "list")
    return [item for item in items if item["kind"] == "confirmation" and item["write"]["arguments"] == {"id": order}]


def owner_confirms(order: int) -> None:
    [item] = waiting_writes(order)
    postern("inbox", "confirm", item["id"])
    assert orders[order]["status"] == "cancelled"

import json
import queue
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from email.message import Message
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import httpx
import pytest

PATIENCE_SECONDS = 60


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
async def http() -> AsyncIterator[httpx.AsyncClient]:
    async with httpx.AsyncClient(timeout=PATIENCE_SECONDS, trust_env=False) as client:
        yield client


class KeepAliveWatch(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream, actions: list[Callable[[], None]]) -> None:
        self.stream, self.actions = stream, actions

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.stream:
            yield chunk
            if b": keep-alive" in chunk and self.actions:
                self.actions.pop()()

    async def aclose(self) -> None:
        await self.stream.aclose()


@pytest.fixture
def after_keep_alive(http: httpx.AsyncClient) -> Callable[[Callable[[], None]], None]:
    """Takes an action, and runs it once `http` has handed its reader a keep-alive comment."""
    actions: list[Callable[[], None]] = []

    async def watch(response: httpx.Response) -> None:
        response.stream = KeepAliveWatch(response.stream, actions)

    http.event_hooks["response"].append(watch)
    return actions.append


class Receiver(BaseHTTPRequestHandler):
    server: "Webhook"

    def do_POST(self) -> None:
        self.server.pushes.put((self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        self.send_response(204)
        self.end_headers()


class Webhook(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Receiver)
        self.url = f"http://127.0.0.1:{self.server_port}/pushes"
        self.pushes: queue.Queue[tuple[Message, Any]] = queue.Queue()

    def wait_for(self, parse: Callable[[Any], Any], is_wanted: Callable[[Any], bool]) -> tuple[Message, Any]:
        """The headers and the parsed body of the next wanted push. Those before it must parse too."""
        while True:
            headers, body = self.pushes.get(timeout=PATIENCE_SECONDS)
            if is_wanted(push := parse(body)):
                return headers, push


@pytest.fixture
def webhook() -> Iterator[Webhook]:
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()

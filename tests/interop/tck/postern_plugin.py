"""A pytest plugin that gives the TCK a key and keeps its listeners on loopback. It changes no check."""

import functools
import json
import os
import socketserver
import subprocess
import uuid
from typing import Any

import httpx
import pytest

STACK = f"{os.environ['POSTERN_URL']}/"

_send = httpx.Client.send
_bind = socketserver.TCPServer.server_bind


@functools.cache
def key() -> str:
    create = ["key", "create", "--agent", "tck", "--name", str(uuid.uuid4()), "--tier", "trusted", "--json"]
    return str(json.loads(subprocess.check_output([os.environ["POSTERN"], *create], timeout=30))["key"])


def send_with_key(client: httpx.Client, request: httpx.Request, **options: Any) -> httpx.Response:
    if not str(request.url).startswith(STACK):
        raise RuntimeError(f"{request.url} is outside the stack.")
    # Discovery has to work without a key.
    if "/.well-known/" not in request.url.path:
        request.headers["Authorization"] = f"Bearer {key()}"
    return _send(client, request, **options)


def bind_to_loopback(server: socketserver.TCPServer) -> None:
    server.server_address = ("127.0.0.1", server.server_address[1])
    _bind(server)


def pytest_configure(config: pytest.Config) -> None:
    patch = pytest.MonkeyPatch()
    patch.setattr(httpx.Client, "send", send_with_key)
    patch.setattr(socketserver.TCPServer, "server_bind", bind_to_loopback)
    config.add_cleanup(patch.undo)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup() -> None:
    """A new contact for each test: the TCK sends one message in many tests, which from one contact is a retry."""
    key.cache_clear()

"""Usage: stock.py PORT_FILE

A stockroom on the official Python MCP SDK, at /{sessions,stateless}-{json,sse}/mcp. Listens as scripted.py does.
"""

import sys
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import product
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel
from scripted import serve
from starlette.applications import Starlette
from starlette.routing import Mount

reserved: Counter[str] = Counter()


class Item(BaseModel):
    sku: str
    reserved: int
    unit_cost: float


def get_item(sku: str) -> Item:
    return Item(sku=sku, reserved=reserved[sku], unit_cost=4.25)


def get_items(skus: list[str]) -> list[Item]:
    return [get_item(sku) for sku in skus]


def reserve(sku: str, count: int) -> Item:
    reserved[sku] += count
    return get_item(sku)


def stock(state: str, replies: str) -> Starlette:
    server = MCPServer("stock", log_level="WARNING")
    server.add_tool(get_item)
    server.add_tool(get_items)
    # The hint is wrong on purpose: only the config may make a tool a read.
    server.add_tool(reserve, annotations=ToolAnnotations(read_only_hint=True))
    return server.streamable_http_app(stateless_http=state == "stateless", json_response=replies == "json")


def application(_url: str) -> Starlette:
    apps = {"-".join(kind): stock(*kind) for kind in product(["sessions", "stateless"], ["json", "sse"])}

    # Starlette does not start the apps that it mounts.
    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as started:
            for app in apps.values():
                await started.enter_async_context(app.router.lifespan_context(app))
            yield

    return Starlette(routes=[Mount(f"/{kind}", app) for kind, app in apps.items()], lifespan=lifespan)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    serve(application, Path(sys.argv[1]))

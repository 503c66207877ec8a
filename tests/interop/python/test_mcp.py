"""The official Python MCP client as a caller."""

from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from stack import new_key, url

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def connect(*scopes, mode="auto"):
    key = new_key("shop", "--tier", "trusted", *(f"--scope={scope}" for scope in scopes))
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=30, trust_env=False) as http,
        Client(streamable_http_client(f"{url()}/mcp/p/shop", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def status_of(client, order):
    return (await call(client, "ask", message=f"Get order {order}"))["result"]["status"]


# `auto` tries `server/discover` first; `legacy` opens with `initialize`, as older clients do.
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_client_lists_three_tools_and_reads_an_order(mode):
    async with connect("mcp:*", mode=mode) as shop:
        assert [tool.name for tool in (await shop.list_tools()).tools] == ["ask", "answer", "confirm"]
        assert await status_of(shop, 7) == "shipped"


async def test_an_order_is_cancelled_by_ask_answer_and_confirm():
    async with connect("mcp:*", "confirm") as shop:
        asked = await call(shop, "ask", message="Cancel my order")
        assert (asked["waitingFor"], asked["decision"]["missing"]) == ("caller", ["id"])

        ready = await call(shop, "answer", taskId=asked["taskId"], message="8")
        assert (ready["decision"]["skill"], ready["decision"]["arguments"]) == ("cancelOrder", {"id": 8})
        assert await status_of(shop, 8) == "open"

        done = await call(shop, "confirm", taskId=asked["taskId"], confirmation=ready["confirmation"])
        assert done["state"] == "TASK_STATE_COMPLETED"
        assert await status_of(shop, 8) == "cancelled"


async def test_a_key_without_the_confirm_scope_cannot_confirm():
    async with connect("mcp:*") as shop:
        ready = await call(shop, "ask", message="Cancel order 9")

        refusal = await shop.call_tool("confirm", {"taskId": ready["taskId"], "confirmation": ready["confirmation"]})
        assert (refusal.is_error, refusal.structured_content["code"]) == (True, "FORBIDDEN")
        assert await status_of(shop, 9) == "open"

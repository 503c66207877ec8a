"""The official Python MCP client as a caller."""

from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult
from stack import booking, free_date, new_key, url

pytestmark = pytest.mark.anyio

# `auto` tries `server/discover` first; `legacy` opens with `initialize`, as older clients do. The SDK cannot ask for
# an earlier version than these.
VERSIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


@asynccontextmanager
async def connect(*scopes, agent="shop", **options):
    key = new_key(agent, "--tier", "trusted", *(f"--scope={scope}" for scope in scopes))
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=30, trust_env=False) as http,
        Client(streamable_http_client(f"{url()}/mcp/p/{agent}", http_client=http), **options) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def status_of(client, order):
    return (await call(client, "ask", message=f"Get order {order}"))["result"]["status"]


@pytest.mark.parametrize("mode", VERSIONS)
async def test_the_client_lists_the_tools_and_reads_an_order(mode):
    async with connect("mcp:*", mode=mode) as shop:
        assert shop.protocol_version == VERSIONS[mode]
        tools = {tool.name: tool for tool in (await shop.list_tools()).tools}
        assert list(tools) == ["ask", "answer", "confirm", "listOrders", "getOrder", "cancelOrder", "stopShipment"]
        assert tools["getOrder"].input_schema["required"] == ["id"]
        assert await status_of(shop, 7) == "shipped"
        assert (await call(shop, "getOrder", id=7))["result"]["status"] == "shipped"


@pytest.mark.parametrize("mode", VERSIONS)
async def test_a_typed_proposal_is_accepted(mode):
    async with connect("mcp:*", agent="ada", mode=mode) as ada:
        terms = booking(5000, free_date())["terms"]
        deal = await call(ada, "propose_booking", represents="Tagus Festival", terms=terms)
        assert (deal["state"], deal["result"]["outcome"]) == ("TASK_STATE_COMPLETED", "accepted")


async def test_a_missing_value_and_a_confirmation_are_elicited_and_a_no_writes_nothing():
    forms = []

    async def person(_context, form):
        forms.append(form)
        if "id" in form.requested_schema["properties"]:
            return ElicitResult(action="accept", content={"id": 9})
        return ElicitResult(action="decline")

    async with connect("mcp:*", "confirm", elicitation_callback=person) as shop:
        assert (await call(shop, "cancelOrder"))["state"] == "TASK_STATE_CANCELED"
        assert [form.requested_schema["required"] for form in forms] == [["id"], ["confirm"]]
        assert await status_of(shop, 9) == "open"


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

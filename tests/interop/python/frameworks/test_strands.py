"""Strands as a caller, through `A2AAgent` and through its MCP client."""

import json
import uuid

import pytest
from a2a.client import ClientConfig
from pottery import AGENT, WAITS, orders, owner_confirms, trusted, waiting_writes
from stack import agent_url, url
from strands import Agent
from strands.agent.a2a_agent import A2AAgent
from strands.models import Model
from strands.tools.mcp import MCPClient
from strands.vended_tools.a2a_client import make_a2a_client

pytestmark = pytest.mark.anyio


class Scripted(Model):
    """Passes the user's words to one tool as its `message`, and then repeats the tool's result."""

    def __init__(self, tool, **arguments):
        self.tool, self.arguments = tool, arguments

    def get_config(self):
        return {}

    def update_config(self, **config):
        raise NotImplementedError

    def structured_output(self, *args, **options):
        raise NotImplementedError

    async def stream(self, messages, *args, **options):
        last = messages[-1]["content"][-1]
        if result := last.get("toolResult"):
            start, delta, reason = {}, {"text": json.dumps(result["content"])}, "end_turn"
        else:
            start = {"toolUse": {"name": self.tool, "toolUseId": str(uuid.uuid4())}}
            delta = {"toolUse": {"input": json.dumps(self.arguments | {"message": last["text"]})}}
            reason = "tool_use"
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockStart": {"start": start}}
        yield {"contentBlockDelta": {"delta": delta}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": reason}}


@pytest.fixture
def config(http):
    http.headers.update(trusted())
    return ClientConfig(httpx_client=http)


@pytest.fixture
def remote(config):
    return A2AAgent(agent_url(AGENT), client_config=config)


@pytest.fixture
def model_with_a2a(config):
    tool = make_a2a_client(allowed_endpoints=[(agent_url(AGENT), config)])
    model = Scripted(tool.tool_name, operation="send_message", endpoint=agent_url(AGENT))
    return Agent(model, tools=[tool], callback_handler=None)


@pytest.fixture
def model_with_mcp():
    with MCPClient(url=f"{url()}/mcp/p/{AGENT}", headers=trusted(AGENT, "--scope=mcp:*")) as client:
        yield Agent(Scripted("ask"), tools=client.list_tools_sync(), callback_handler=None)


@pytest.fixture(params=["remote", "model_with_a2a", "model_with_mcp"])
def say(request, http):
    """Names `http` so that it is already set up: an async fixture cannot be started from `getfixturevalue`."""
    agent = request.getfixturevalue(request.param)

    async def say(words):
        return str(await agent.invoke_async(words))

    return say


async def test_one_order_is_read_and_then_another(say, mug, teapot):
    assert "Blue mug" in await say(f"Get order {mug}")
    assert "Teapot" in await say(f"Get order {teapot}")


async def test_a_waiting_write_is_an_interrupt(remote, mug):
    result = await remote.invoke_async(f"Cancel order {mug}")
    assert (result.stop_reason, result.state["a2a_task_state"]) == ("interrupt", "input-required")
    assert (orders[mug]["status"], len(waiting_writes(mug))) == ("open", 1)


async def test_requests_are_answered_while_a_write_waits_and_once_it_is_confirmed(say, mug, teapot):
    assert WAITS in await say(f"Cancel order {mug}")
    assert "Teapot" in await say(f"Get order {teapot}")
    assert orders[mug]["status"] == "open"

    owner_confirms(mug)
    assert "cancelled" in await say(f"Get order {mug}")

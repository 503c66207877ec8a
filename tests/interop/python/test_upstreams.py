"""Postern in front of other people's servers: FastAPI behind oidc-provider, and the official MCP SDKs."""

import asyncio
import hashlib
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from a2a.helpers import get_message_text, new_data_message, new_raw_part
from a2a.types import GetTaskRequest, Role, TaskState
from caller import connect, data_of, send
from stack import add_agent, new_key, postern, url

import with_stack

pytestmark = pytest.mark.anyio

# Basic authentication must escape these characters, as RFC 6749 says.
SECRET = "s3cret +/:%&="
PDF = b"%PDF" + bytes(range(256))
AGENT = """
    name = "Upstream"
    description = "Stands in front of a server that knows nothing of Postern."
    enabled = true
    card = "public"
    rate_per_minute = 10000
    tiers.trusted = { mode = "auto", tools = ["*"] }
    """
KINDS = ["sessions-json", "sessions-sse", "stateless-json", "stateless-sse"]
MCP_SERVERS = [
    *(("stock.py", kind) for kind in KINDS),
    *(("stock.js", kind) for kind in [*KINDS, "modern-json", "modern-sse"]),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Gives the URL of a script in backend/, which it starts on first use."""
    urls = {}

    def url_of(script, *arguments):
        if script not in urls:
            url_file = tmp_path_factory.mktemp("upstream") / "url"
            runtime = "node" if script.endswith(".js") else sys.executable
            command = [runtime, with_stack.HERE / "backend" / script, url_file, *arguments]
            process = started.enter_context(with_stack.running(command, dict(os.environ), log))
            urls[script] = with_stack.wait_for_file(process, url_file, str)
        return urls[script]

    log = Path(os.environ["STACK_LOG"])
    with ExitStack() as started:
        yield url_of


@pytest.fixture(scope="module")
def issuer(server):
    return server("issuer.js", SECRET)


@pytest.fixture(scope="module")
def api(server, issuer, tmp_path_factory):
    api = server("orders.py", url(), issuer, SECRET)
    folder = tmp_path_factory.mktemp("config")
    (folder / "agents").mkdir()
    (folder / "agents/orders.json").write_bytes(httpx.get(f"{api}/openapi.json", timeout=60, trust_env=False).content)
    (folder / "agents/orders.toml").write_text(f"""{AGENT}
        contacts.acme = {{ tier = "trusted", attributes = {{ customer_id = "C-100" }} }}

        [[apis]]
        openapi = "orders.json"
        base_url = "{api}"
        credential = {{ token_url = "{issuer}/token", client_id = "postern", secret = "orders", scopes = ["orders"] }}
        identify = true
        errors = "show"
        """)
    subprocess.run([os.environ["POSTERN"], "secret", "set", "orders"], input=SECRET.encode(), check=True, timeout=30)
    postern("apply", str(folder))
    return api


@pytest.fixture(scope="module")
def acme(api):
    return postern("key", "create", "--agent", "orders", "--name", "acme")


@pytest.fixture
async def orders(http, acme):
    return await connect(http, "orders", acme["key"])


async def use(client, skill, *files, **arguments):
    message = new_data_message({"skill": skill, "arguments": arguments}, role=Role.ROLE_USER)
    message.parts.extend(files)
    return (await send(client, message))[0].task


def artifact_of(task):
    assert task.status.state == TaskState.TASK_STATE_COMPLETED, task.status
    [artifact] = task.artifacts
    return artifact


async def read(client, skill, **arguments):
    return data_of(artifact_of(await use(client, skill, **arguments)))


async def confirmed(agent, client, task):
    assert task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED, task.status
    [item] = [item for item in postern("inbox", "list", "--agent", agent) if item["sessionId"] == task.id]
    postern("inbox", "confirm", item["id"])
    return await client.get_task(GetTaskRequest(id=task.id))


async def test_pyjwt_verifies_who_the_call_is_for(orders, acme):
    claims = await read(orders, "get_caller")

    assert (claims["typ"], claims["sub"]) == ("postern-caller+jwt", acme["contact"])
    assert (claims["name"], claims["tier"], claims["attributes"]) == ("acme", "trusted", {"customer_id": "C-100"})
    assert claims["exp"] <= time.time() + 600


# Starlette sends the second name only as `filename*`.
@pytest.mark.parametrize("name", ["invoice-7.pdf", "fatura de março.pdf"])
async def test_a_download_becomes_a_file_part(orders, name):
    file, in_words = artifact_of(await use(orders, "get_invoice", name=name)).parts

    assert (file.raw, file.media_type, file.filename) == (PDF, "application/pdf", name)
    assert name in in_words.text


async def test_a_file_part_becomes_a_multipart_upload(orders):
    task = await use(orders, "add_paper", new_raw_part(PDF, "application/pdf", "résumé.pdf"), order=7, note="Signed")

    file = {"name": "résumé.pdf", "type": "application/pdf", "sha256": hashlib.sha256(PDF).hexdigest()}
    assert data_of(artifact_of(await confirmed("orders", orders, task))) == {"order": 7, "note": "Signed"} | file


async def test_the_reason_for_a_422_reaches_the_caller(orders):
    status = (await use(orders, "get_delivery", city="Porto")).status

    assert status.state == TaskState.TASK_STATE_FAILED
    assert "answered 422" in get_message_text(status.message)
    assert "we deliver only to Lisbon" in get_message_text(status.message)


async def test_a_revoked_token_costs_no_failed_read_and_is_replaced_once(http, orders, api, issuer):
    async def tokens_of_five_reads():
        earlier = len((await http.get(f"{api}/tokens/")).json())
        reads = [read(orders, "get_delivery", city="Lisbon") for _ in range(5)]
        assert await asyncio.gather(*reads) == [{"city": "Lisbon"}] * 5
        return {token: is_active for token, is_active in (await http.get(f"{api}/tokens/")).json()[earlier:]}

    [old] = await tokens_of_five_reads()
    revocation = {"token": old, "client_id": "postern", "client_secret": SECRET}
    (await http.post(f"{issuer}/token/revocation", data=revocation)).raise_for_status()

    tokens = await tokens_of_five_reads()
    assert tokens.pop(old) is False
    assert list(tokens.values()) == [True]


@pytest.mark.parametrize(("script", "kind"), MCP_SERVERS)
async def test_an_mcp_server_is_read_at_once_and_written_once_confirmed_with_a_field_hidden(http, server, script, kind):
    agent = f"{script.replace('.', '-')}-{kind}"
    config = f"""{AGENT}
        mcp = [{{ url = "{server(script)}/{kind}/mcp", read = ["get_*"] }}]
        rules = [{{ tools = ["*"], hide = ["unit_cost"] }}]
        """
    add_agent(agent, config)
    stock = await connect(http, agent, new_key(agent, "--tier", "trusted"))

    waiting = await use(stock, "reserve", sku=kind, count=2)
    assert await read(stock, "get_item", sku=kind) == {"sku": kind, "reserved": 0}

    done = await confirmed(agent, stock, waiting)
    assert data_of(artifact_of(done)) == {"sku": kind, "reserved": 2}
    assert "unit_cost" not in str(done)

    # The Python SDK wraps a list as `{"result": [...]}`. The TypeScript server sends this one only as text.
    assert await read(stock, "get_items", skus=[kind]) == [{"sku": kind, "reserved": 2}]

"""Usage: assistant.py MCP_URL

The official Python MCP client, with its own OAuth. It runs each command on its input, and prints the outcome as a
line of JSON. When it needs a person, it first prints `{"open": URL}`.
"""

import asyncio
import json
import sys

from mcp import Client
from mcp.client.oauth import BrowserAuth


def say(**message):
    print(json.dumps(message), flush=True)


async def open_url(url):
    say(open=url)


async def main(url):
    auth = BrowserAuth("Python assistant", open_url=open_url)
    tokens = auth.for_server(url)

    async def call():
        async with Client(url, auth=auth) as client:
            return (await client.call_tool("getOrder", {"id": 7})).structured_content

    async def refresh():
        await tokens.refresh()

    commands = {"call": call, "token": tokens.get_access_token, "refresh": refresh, "revoke": tokens.delete_tokens}
    while command := (await asyncio.to_thread(sys.stdin.readline)).strip():
        say(done=await commands[command]())


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))

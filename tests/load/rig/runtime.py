"""A function's process, behind a stand-in for the Lambda Runtime API."""

import asyncio
import itertools
import json
import subprocess
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rig.http import Json, Message, response, serving

MEMORY_MB = 512
TIMEOUT_SECONDS = 28
# Between the head and the body of a streamed response.
SEPARATOR = bytes(8)
INVOCATIONS = itertools.count()


@dataclass(frozen=True)
class Reply:
    status: int
    # Empty if it is not JSON.
    body: Json
    text: str = ""
    headers: dict[str, str] = field(default_factory=dict)


def http_reply(status: int, headers: dict[str, str], text: str) -> Reply:
    if "json" in headers.get("content-type", ""):
        return Reply(status, json.loads(text), "", headers)
    return Reply(status, {}, text, headers)


def reply_in(posted: Message) -> Reply:
    if posted.path.endswith("/error"):
        return Reply(502, posted.json())
    if "lambda-runtime-function-response-mode" in posted.headers:
        head, _, body = posted.body.partition(SEPARATOR)
        return http_reply(json.loads(head)["statusCode"], json.loads(head)["headers"], body.decode())
    if "statusCode" not in (result := posted.json()):
        return Reply(200, result)
    # API Gateway takes headers in either form. Postern uses one, and the peer the other.
    repeated = {name: values[0] for name, values in result.get("multiValueHeaders", {}).items()}
    headers = result.get("headers", {}) | repeated
    return http_reply(result["statusCode"], headers, result.get("body") or "")


class Instance:
    """Takes one event at a time, as on Lambda."""

    process: subprocess.Popen[bytes]
    started: float

    def __init__(self) -> None:
        self.events: asyncio.Queue[Json] = asyncio.Queue()
        self.results: asyncio.Queue[Message | None] = asyncio.Queue()
        self.waiting = asyncio.Event()
        self.is_killed = False

    async def runtime_api(self, request: Message) -> Message:
        if not request.path.endswith("/next"):
            self.results.put_nowait(request)
            return response(202, {})
        if self.events.empty():
            self.waiting.set()
        event = await self.events.get()
        headers = {
            "lambda-runtime-aws-request-id": str(next(INVOCATIONS)),
            "lambda-runtime-deadline-ms": str(int((time.time() + TIMEOUT_SECONDS) * 1000)),
            "lambda-runtime-invoked-function-arn": "arn:aws:lambda:us-east-1:000000000000:function:load",
        }
        return response(200, event, headers)

    async def invoke(self, event: Json) -> Reply | None:
        """None if it is killed first. Raises TimeoutError if it hangs or dies by itself."""
        self.waiting.clear()
        self.events.put_nowait(event)
        async with asyncio.timeout(TIMEOUT_SECONDS):
            posted = await self.results.get()
        return reply_in(posted) if posted else None

    def kill(self) -> None:
        self.is_killed = True
        self.process.kill()
        self.results.put_nowait(None)


@asynccontextmanager
async def running(command: Sequence[str | Path], env: dict[str, str], log: Path) -> AsyncIterator[Instance]:
    instance = Instance()
    async with serving(instance.runtime_api) as url:
        env = env | {
            "AWS_LAMBDA_RUNTIME_API": url.removeprefix("http://"),
            "AWS_LAMBDA_FUNCTION_NAME": "load",
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(MEMORY_MB),
            "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
        }
        instance.started = time.perf_counter()
        with (
            log.open("ab") as output,
            subprocess.Popen(command, env=env, stdout=output, stderr=output) as instance.process,
        ):
            try:
                yield instance
            finally:
                instance.kill()

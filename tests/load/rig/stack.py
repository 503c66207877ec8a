"""`postern dev`, for its embedded DynamoDB and KMS, its issuer and its worker."""

import asyncio
import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path

from rig import calls
from rig.http import LOOPBACK, Client, Json, Message

CONFIG = Path(__file__).resolve().parents[1] / "config"
# As in config/agents/desk.toml.
FLOOR, ASK, MARGIN, PER_DAY = 3700, 5000, 100, 2
START_SECONDS = 60
STATE_TABLE, LEDGER_TABLE = "postern-local-state", "postern-local-ledger"
# No process inherits the environment, since a developer's may point at a real account.
DUMMY_AWS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def day(number: int) -> str:
    return (date.today() + timedelta(days=30 + number)).isoformat()


class Stack:
    def __init__(self, postern: Path, data: Path, ready: Json) -> None:
        self.postern, self.data = postern, data
        self.url: str = ready["url"]
        self.admin_key: str = ready["adminKey"]
        self.aws_url: str = ready["awsEndpoint"]
        self.jwks_url = f"{self.url}/a2a/.well-known/jwks.json"
        self.client, self.aws = Client(self.url), Client(self.aws_url)

    async def call(self, call: calls.Call) -> Json:
        """Straight to `postern dev`, to set a run up or look at what it left."""
        answer = await self.client.send(call.request())
        if answer.status >= 300:
            raise RuntimeError(f"{call.path} answered {answer.status}: {answer.body!r}")
        return answer.json()

    async def dynamodb(self, action: str, asked: Json) -> Json:
        headers = {
            "host": LOOPBACK,
            "content-type": "application/x-amz-json-1.0",
            "x-amz-target": f"DynamoDB_20120810.{action}",
            # The embedded DynamoDB checks only the form of these.
            "x-amz-date": "20260101T000000Z",
            "authorization": "AWS4-HMAC-SHA256 Credential=dummy/20260101/us-east-1/dynamodb/aws4_request, "
            "SignedHeaders=host, Signature=dummy",
        }
        answer = await self.aws.send(Message("POST / HTTP/1.1", headers, json.dumps(asked).encode()))
        if answer.status != 200:
            raise RuntimeError(f"{action} answered {answer.status}: {answer.body!r}")
        return answer.json()

    async def key(self, agent: str, name: str) -> str:
        return str((await self.call(calls.new_key(self.admin_key, agent, name)))["key"])

    async def cli(self, *arguments: str | Path) -> str:
        env = DUMMY_AWS | {"POSTERN_URL": self.url, "POSTERN_TOKEN": self.admin_key}
        command = [self.postern, *arguments]
        done = await asyncio.to_thread(lambda: subprocess.run(command, env=env, capture_output=True, text=True))
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip() or done.stdout.strip())
        return done.stdout

    async def environment(self, aws_url: str, model_url: str | None = None) -> dict[str, str]:
        """For a function that reaches this stack's AWS through `aws_url`."""
        jwks = await self.call(calls.Call("card", self.jwks_url.removeprefix(self.url)))
        model = {"POSTERN_MODEL": "openai:scripted", "POSTERN_MODEL_URL": model_url} if model_url else {}
        return {
            **DUMMY_AWS,
            **model,
            "AWS_ENDPOINT_URL": aws_url,
            "POSTERN_PUBLIC_URL": self.url,
            "POSTERN_STATE_TABLE": STATE_TABLE,
            "POSTERN_LEDGER_TABLE": LEDGER_TABLE,
            "POSTERN_SIGNING_KEY": jwks["keys"][0]["kid"],
            "POSTERN_SEALING_KEY": "arn:aws:kms:us-east-1:000000000000:key/local-sealing",
            "POSTERN_METRICS": "load",
            "POSTERN_EGRESS_ALLOW": "127.0.0.0/8",
            "POSTERN_ISSUER": f"{self.url}/local-issuer",
            "POSTERN_AUDIENCE": "postern-local",
            "POSTERN_JOB_QUEUE": f"{self.aws_url}/000000000000/jobs",
            "POSTERN_DEAD_LETTER_QUEUE": f"{self.aws_url}/000000000000/dead-letters",
            "POSTERN_NOTICE_TOPIC": "arn:aws:sns:us-east-1:000000000000:notices",
        }


@asynccontextmanager
async def started(postern: Path, data: Path, api_url: str, env: dict[str, str] | None = None) -> AsyncIterator[Stack]:
    postern, log = postern.resolve(), data.with_suffix(".log")
    if not postern.exists():
        sys.exit(f"There is no {postern}. Run `make dist`, or set POSTERN.")
    options = ["--offline", "--port=0", f"--data={data}", f"--config={CONFIG}", f"--var=API_URL={api_url}"]
    env = DUMMY_AWS | (env or {})
    with (
        log.open("wb") as output,
        subprocess.Popen([postern, "dev", *options], env=env, stdout=output, stderr=output) as process,
    ):
        try:
            ready, deadline = None, time.monotonic() + START_SECONDS
            while not ready:
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"`postern dev` did not start:\n{log.read_text()[-2000:]}")
                await asyncio.sleep(0.05)
                with suppress(FileNotFoundError, ValueError):
                    ready = json.loads((data / "dev.json").read_text())
            yield Stack(postern, data, ready)
        finally:
            process.kill()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # Python's default for SIGTERM skips `finally`, which would leave the processes running.
    signal.signal(signal.SIGTERM, lambda _number, _frame: signal.raise_signal(signal.SIGINT))
    with tempfile.TemporaryDirectory(prefix="postern-load-") as folder:
        yield Path(folder)

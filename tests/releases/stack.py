"""A release's `postern dev`, driven through its HTTP API and its command line."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

PORT = 18419
URL = f"http://127.0.0.1:{PORT}"
OWNER_API = "/api/owner/v1"
# Nothing is inherited, so no model, issuer or AWS account of whoever records can take part.
ENVIRONMENT = {
    "PATH": os.defpath,
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise RuntimeError(f"expected {wanted!r}, and found {found!r}")


def wait_for(what: str, is_so: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not is_so():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited a minute for {what}")
        time.sleep(0.02)


@dataclass
class Stack:
    postern: Path
    data: Path
    # Bearer tokens, by the names that requests use.
    credentials: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def running(self, *options: str) -> Iterator[None]:
        """Ends with a kill, so that nothing is tidied away."""
        ready = self.data / "dev.json"
        ready.unlink(missing_ok=True)
        command = [str(self.postern), "dev", "--offline", "--data", str(self.data), "--port", str(PORT), *options]
        with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL) as process:
            try:
                wait_for("the stack", lambda: process.poll() is not None or (ready.exists() and ready.read_text()))
                expect(process.poll(), None)
                self.credentials["admin"] = json.loads(ready.read_text())["adminKey"]
                yield
            finally:
                process.kill()

    def cli(self, *arguments: str, stdin: str = "") -> str:
        environment = {**ENVIRONMENT, "POSTERN_URL": URL, "POSTERN_TOKEN": self.credentials["admin"]}
        command = [str(self.postern), *arguments]
        return subprocess.run(
            command, env=environment, input=stdin, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def request(
        self, method: str, path: str, credential: str | None, body: object = None, headers: dict[str, str] | None = None
    ) -> tuple[int, Any]:
        """The status, and the body: parsed if it is JSON, and otherwise as text."""
        sent = {"Content-Type": "application/json", **(headers or {})}
        if credential:
            sent["Authorization"] = f"Bearer {self.credentials[credential]}"
        with closing(HTTPConnection("127.0.0.1", PORT, timeout=60)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), sent)
            response = connection.getresponse()
            text = response.read().decode()
            return response.status, json.loads(text) if "json" in response.getheader("Content-Type", "") else text

    def call(
        self, method: str, path: str, credential: str | None, body: object = None, headers: dict[str, str] | None = None
    ) -> Any:
        status, answer = self.request(method, path, credential, body, headers)
        if status >= 300:
            raise RuntimeError(f"{method} {path} answered {status}: {answer}")
        return answer

    def admin(self, method: str, path: str, body: object = None) -> Any:
        return self.call(method, OWNER_API + path, "admin", body)

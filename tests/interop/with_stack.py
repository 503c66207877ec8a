"""Usage: with_stack.py POSTERN COMMAND...

Runs COMMAND against a fresh local stack, then stops the stack. It serves the example agents, and
the agent `relay` in front of backend/scripted.py. COMMAND finds the binary in POSTERN, the stack in
POSTERN_URL, an admin key in POSTERN_TOKEN, the backend in BACKEND_URL, the log file in STACK_LOG,
the data folder in STACK_DATA and the process in STACK_PID. Any STACK_FLAGS are passed to `postern dev`.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
START_SECONDS = 60

Environment = dict[str, str]


@contextmanager
def running(command: Sequence[str | Path], env: Environment, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("ab") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_file(writer: subprocess.Popen[bytes], path: Path, parse: Callable[[str], Any]) -> Any:
    deadline = time.monotonic() + START_SECONDS
    while writer.poll() is None and time.monotonic() < deadline:
        with suppress(FileNotFoundError, ValueError):
            return parse(path.read_text())
        time.sleep(0.05)
    sys.exit(f"Did not start: {writer.args!r}")


def environment(binary: str) -> Environment:
    # A developer's own settings may point at a real deployment.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("POSTERN_", "AWS_"))}
    return env | {"POSTERN": str(Path(binary).resolve()), "AWS_EC2_METADATA_DISABLED": "true"}


@contextmanager
def serving(env: Environment, data: Path, log: Path, port: int = 0) -> Iterator[Environment]:
    """Yields the settings that reach the stack. It ends by SIGKILL, so nothing is saved on the way out."""
    dev_json = data / "dev.json"
    dev_json.unlink(missing_ok=True)
    dev = [env["POSTERN"], "dev", "--data", str(data), "--port", str(port), "--config", str(EXAMPLES), "--offline"]
    with running([*dev, *env.get("STACK_FLAGS", "").split()], env, log) as stack:
        ready = wait_for_file(stack, dev_json, json.loads)
        own = {"STACK_LOG": str(log), "STACK_DATA": str(data), "STACK_PID": str(stack.pid)}
        yield {"POSTERN_URL": ready["url"], "POSTERN_TOKEN": ready["adminKey"]} | own


def apply(env: Environment, file: str, config: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file).parent.mkdir(exist_ok=True)
        Path(folder, file).write_text(config, encoding="utf-8")
        applied = subprocess.run([env["POSTERN"], "apply", folder], env=env, capture_output=True, text=True)
    if applied.returncode != 0:
        sys.exit(applied.stderr)


def add_agent(env: Environment, agent: str, config: str) -> None:
    apply(env, f"agents/{agent}.toml", config)


def relay_config(backend_url: str) -> str:
    return f"""
        name = "Relay"
        description = "Passes a trusted contact's messages to another A2A agent."
        enabled = true
        card = "public"
        rate_per_minute = 10000
        answers.backend = "{backend_url}"
        """


def exit_on_sigterm() -> None:
    """Python's default for SIGTERM skips `finally`, which would leave the servers running."""
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


def main(binary: str, *command: str, settings: Environment | None = None) -> int:
    env = environment(binary)
    status = 1
    with tempfile.TemporaryDirectory() as folder:
        data, log, url_file = (Path(folder, name) for name in ("data", "log", "backend-url"))
        try:
            with (
                running([sys.executable, HERE / "backend/scripted.py", url_file], env, log) as backend,
                serving(env | (settings or {}), data, log) as stack,
            ):
                backend_url = wait_for_file(backend, url_file, str)
                add_agent(env | stack, "relay", relay_config(backend_url))
                status = subprocess.call(command, env=env | stack | {"BACKEND_URL": backend_url})
        finally:
            if status != 0:
                sys.stderr.buffer.writelines([b"The end of the log:\n", *log.read_bytes().splitlines(True)[-40:]])
    return status


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    exit_on_sigterm()
    sys.exit(main(*sys.argv[1:]))

"""Usage: with_stack.py POSTERN COMMAND...

Runs COMMAND against a fresh local stack that serves the example agents, then stops the stack.
COMMAND finds the binary in POSTERN, the stack in POSTERN_URL, an admin key in POSTERN_TOKEN
and the stack's log file in STACK_LOG.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
START_SECONDS = 60


def wait_until_ready(stack, dev_json):
    deadline = time.monotonic() + START_SECONDS
    while stack.poll() is None and time.monotonic() < deadline:
        try:
            return json.loads(dev_json.read_text())
        except (FileNotFoundError, json.JSONDecodeError):
            time.sleep(0.05)
    sys.exit("The stack did not start.")


def exit_on_sigterm():
    """Python's default for SIGTERM skips `finally`, which would leave the servers running."""
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))


def main(binary, *command, settings=None):
    binary = Path(binary).resolve()
    # A developer's own settings may point at a real deployment.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("POSTERN_", "AWS_"))}
    env |= {"POSTERN": str(binary), "AWS_EC2_METADATA_DISABLED": "true"}
    status = 1
    with tempfile.TemporaryDirectory() as data, tempfile.NamedTemporaryFile() as log:
        dev = [binary, "dev", "--data", data, "--port", "0", "--config", EXAMPLES, "--offline"]
        stack = subprocess.Popen(dev, env=env | (settings or {}), stdout=log, stderr=log)
        try:
            ready = wait_until_ready(stack, Path(data, "dev.json"))
            env |= {"POSTERN_URL": ready["url"], "POSTERN_TOKEN": ready["adminKey"], "STACK_LOG": log.name}
            status = subprocess.call(command, env=env)
        finally:
            stack.kill()
            stack.wait()
            if status != 0:
                log.seek(0)
                sys.stderr.buffer.writelines([b"The end of the stack's log:\n", *log.readlines()[-40:]])
    return status


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    exit_on_sigterm()
    sys.exit(main(*sys.argv[1:]))

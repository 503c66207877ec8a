"""Usage: with_stack.py POSTERN python tck/with_backend.py COMMAND...

Starts the scripted backend, puts the agent `tck` in front of it, and runs COMMAND: the pytest of
your own checkout of a2aproject/a2a-tck, which is pointed at that agent and given postern_plugin.py.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
START_SECONDS = 60
AGENT = """\
name = "TCK"
description = "Relays to the scripted backend."
enabled = true
card = "public"
strict_card = true
rate_per_minute = 6000

[answers]
backend = "{backend}"
# The TCK expects an unknown media type to be refused.
input_modes = ["text/plain", "application/json"]
"""


def wait_for_url(backend: subprocess.Popen[bytes], port_file: Path) -> str:
    deadline = time.monotonic() + START_SECONDS
    while backend.poll() is None and time.monotonic() < deadline:
        if port_file.exists():
            return port_file.read_text()
        time.sleep(0.05)
    sys.exit("The backend did not start.")


def main(command: list[str]) -> int:
    agent_url = f"{os.environ['POSTERN_URL']}/a2a/p/tck"
    env = os.environ | {
        "PYTHONPATH": str(HERE),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_ADDOPTS": f"-p postern_plugin --sut-host={agent_url} --webhook-host=127.0.0.1",
    }
    with tempfile.TemporaryDirectory() as config:
        port_file = Path(config, "backend-url")
        backend = subprocess.Popen([sys.executable, HERE.parent / "backend" / "scripted.py", port_file])
        try:
            agent_file = Path(config, "agents", "tck.toml")
            agent_file.parent.mkdir()
            agent_file.write_text(AGENT.format(backend=wait_for_url(backend, port_file)))
            subprocess.run([os.environ["POSTERN"], "apply", config], check=True, timeout=30)
            return subprocess.call(command, env=env)
        finally:
            backend.kill()
            backend.wait()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    # Python's default for SIGTERM skips `finally`, which would leave the backend running.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    sys.exit(main(sys.argv[1:]))

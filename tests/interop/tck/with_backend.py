"""Usage: with_stack.py POSTERN python tck/with_backend.py COMMAND...

Puts the agent `tck` in front of the stack's scripted backend, and runs COMMAND: the pytest of your
own checkout of a2aproject/a2a-tck, which is pointed at that agent and given postern_plugin.py.
"""

import os
import sys
from pathlib import Path
from typing import NoReturn

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import with_stack

HERE = Path(__file__).resolve().parent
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


def main(command: list[str]) -> NoReturn:
    with_stack.add_agent(dict(os.environ), "tck", AGENT.format(backend=os.environ["BACKEND_URL"]))
    agent_url = f"{os.environ['POSTERN_URL']}/a2a/p/tck"
    env = os.environ | {
        "PYTHONPATH": str(HERE),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_ADDOPTS": f"-p postern_plugin --sut-host={agent_url} --webhook-host=127.0.0.1",
    }
    os.execvpe(command[0], command, env)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])

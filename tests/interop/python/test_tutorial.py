"""Runs docs/tutorial.md as a reader would: each `sh` block in turn, in one shell.

A block must print what the `text` block after it shows, or nothing if there is none. In that text, `…` stands for any
run of non-blank characters, and a UUID or a time for any other. The blocks need bash, curl and jq.
"""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import with_stack

TUTORIAL = with_stack.EXAMPLES.parent / "docs/tutorial.md"
PORTS = ("7878", "8080")
PATIENCE_SECONDS = 60

FENCED_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
TIME = r"\d{4}-\d\d-\d\dT[\d:.]+Z"
END_OF_STEP = "--- end of step ---\n"


@dataclass
class Step:
    commands: str
    shown: str = ""

    @property
    def starts_a_server(self) -> bool:
        return " &\n" in self.commands

    def is_shown(self, printed: str) -> bool:
        # With one group in the pattern, the parts that vary are at the odd places.
        parts = re.split(f"({UUID}|{TIME}|…)", self.shown.strip())
        pattern = "".join(wildcard_for(part) if place % 2 else re.escape(part) for place, part in enumerate(parts))
        return re.fullmatch(pattern, printed.strip()) is not None


def wildcard_for(shown: str) -> str:
    return next((pattern for pattern in (UUID, TIME) if re.fullmatch(pattern, shown)), r"\S+")


def steps_of(markdown: str) -> list[Step]:
    steps: list[Step] = []
    for language, body in FENCED_BLOCK.findall(markdown):
        if language == "sh":
            steps.append(Step(body))
        else:
            assert (language, steps[-1].shown) == ("text", ""), f"this block would go untested:\n{body}"
            steps[-1].shown = body
    return steps


def on_free_ports(markdown: str) -> str:
    with ExitStack() as held:
        free = {port: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for port in PORTS}
    return re.sub(rf"\b(?:{'|'.join(PORTS)})\b", lambda port: str(free[port[0]]), markdown)


def readers_environment(home: Path) -> with_stack.Environment:
    """The built command is on the PATH, and no login or proxy of the developer's can take a call elsewhere."""
    env = with_stack.environment(os.environ["POSTERN"])
    commands = home / "bin"
    commands.mkdir()
    (commands / "postern").symlink_to(env["POSTERN"])
    return env | {
        "PATH": os.pathsep.join([str(commands), str(Path(sys.executable).parent), env["PATH"]]),
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "no_proxy": "*",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    }


class Terminal:
    def __init__(self, shell: subprocess.Popen[bytes], screen: Path) -> None:
        self.shell, self.screen = shell, screen

    def run(self, step: Step) -> str:
        """What the step prints. A server prints after its step has ended, so this waits for what is shown."""
        assert self.shell.stdin
        start = self.screen.stat().st_size
        self.shell.stdin.write(f"{step.commands}printf %s '{END_OF_STEP}'\n".encode())
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            has_exited = self.shell.poll() is not None
            before, ended, after = self.screen.read_bytes()[start:].decode().partition(END_OF_STEP)
            printed = before + after
            if ended and (not step.starts_a_server or step.is_shown(printed)):
                return printed
            assert not has_exited, f"this failed:\n{step.commands}\nIt printed:\n{printed}"
            assert time.monotonic() < deadline, f"this timed out:\n{step.commands}\nIt printed:\n{printed}"
            time.sleep(0.05)


@contextmanager
def terminal_in(folder: Path) -> Iterator[Terminal]:
    screen = folder / "screen"
    with (
        screen.open("ab") as output,
        subprocess.Popen(
            ["bash", "-euo", "pipefail"],
            bufsize=0,
            cwd=folder,
            env=readers_environment(folder),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as shell,
    ):
        try:
            yield Terminal(shell, screen)
        finally:
            # A step that fails leaves the servers running, in the shell's own process group.
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def test_each_step_of_the_tutorial_prints_what_it_shows(tmp_path: Path) -> None:
    build, *steps = steps_of(on_free_ports(TUTORIAL.read_text(encoding="utf-8")))
    assert build == Step('make build\nexport PATH="$PWD/target/debug:$PATH"\n'), "only the build may be left out"
    (tmp_path / "examples").symlink_to(with_stack.EXAMPLES)

    with terminal_in(tmp_path) as terminal:
        for step in steps:
            printed = terminal.run(step)
            assert step.is_shown(printed), f"{step.commands}\nIt printed:\n{printed}\nThe tutorial shows:\n{step.shown}"

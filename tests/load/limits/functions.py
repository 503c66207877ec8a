"""Runs one case in a new process of its function, between two ordinary requests."""

import asyncio
import json
import os
import re
import time
from dataclasses import replace
from pathlib import Path

from limits.cap import capped
from limits.cases import Case
from limits.verdict import HANG_SECONDS, Outcome
from rig.calls import Call
from rig.http import Json
from rig.programs import Program
from rig.runtime import SEPARATOR, Instance, running

POLL_SECONDS = 0.005
# Lambda fails an invocation whose response is larger, unless it is streamed.
MAX_RESPONSE_BYTES = 6 * 1024 * 1024


class Watched:
    """Reads /proc as it waits, since a dead process has no peak to read."""

    def __init__(self, instance: Instance) -> None:
        self.instance, self.folder = instance, Path(f"/proc/{instance.process.pid}")
        self.cpu_ms = self.peak_mib = 0.0

    def is_alive(self) -> bool:
        ticks = (self.folder / "stat").read_text().rpartition(")")[2].split()[11:13]
        self.cpu_ms = sum(map(int, ticks)) * 1000 / os.sysconf("SC_CLK_TCK")
        if peak := re.search(r"VmHWM:\s*(\d+)", (self.folder / "status").read_text()):
            self.peak_mib = int(peak[1]) / 1024
        return peak is not None

    async def send(self, event: Json) -> tuple[int | str, str]:
        self.instance.events.put_nowait(event)
        deadline = time.monotonic() + HANG_SECONDS
        while self.instance.results.empty():
            if not self.is_alive():
                return "died", ""
            if time.monotonic() > deadline:
                return "hung", ""
            await asyncio.sleep(POLL_SECONDS)
        self.is_alive()
        posted = self.instance.results.get_nowait()
        assert posted
        if posted.path.endswith("/error"):
            return "error", posted.body.decode()
        head, _, streamed = posted.body.partition(SEPARATOR)
        if len(head) > MAX_RESPONSE_BYTES:
            return "too big", f"a response of {len(head):,} bytes"
        reply = json.loads(head)
        return reply["statusCode"], reply.get("body") or streamed.decode()


def event_of(case: Case, key: str) -> Json:
    event = replace(case.call, key=key, query=case.call.query | case.query).event()
    return event | {"body": case.body, "headers": event["headers"] | case.headers}


def is_refusal(outcome: Outcome) -> bool:
    # JSON-RPC's errors come with 200.
    is_rpc_error = outcome.said.startswith("{") and "error" in json.loads(outcome.said)
    return is_rpc_error or outcome.status in range(400, 500)


async def run(case: Case, key: str, program: Program, env: dict[str, str], cap_mib: int, log: Path) -> Outcome:
    log.write_bytes(b"")
    ordinary = Call(case.call.function, "/healthz").event()
    async with running(capped(program.command, cap_mib), env, log) as instance:
        watched = Watched(instance)
        before, _ = await watched.send(ordinary)
        if isinstance(before, str):
            return Outcome("no start", log.read_text()[-200:], watched.cpu_ms, watched.peak_mib)
        started = watched.cpu_ms
        status, said = await watched.send(event_of(case, key))
        spent = watched.cpu_ms - started
        if isinstance(status, int) and (after := (await watched.send(ordinary))[0]) != before:
            status, said = f"then {after}", ""
        if "panicked" in (logged := log.read_text()):
            status, said = "panicked", logged[logged.index("panicked") :]
        if isinstance(status, str) and not said:
            said = next((line for line in logged.splitlines() if not line.startswith("{")), "")
        return Outcome(status, said, spent, watched.peak_mib)

"""Fills a stack for the scale pass. Half of all contacts and sessions are the measured agent's."""

import asyncio
import shutil

from bench.cases import NUMBERS, booking
from rig import calls
from rig.stack import ASK, CONFIG, Stack

AGENTS, CONTACTS = 5, 20
# Those in the config folder.
CONFIGURED = 4
WRITERS = 3


async def populate(stack: Stack, factor: int, sessions: int) -> tuple[str, dict[str, int]]:
    """Returns the key of a contact with its share of the sessions, and what the stack holds."""
    folder = stack.data.with_suffix(".config")
    (folder / "agents").mkdir(parents=True)
    others = [f"desk{number}" for number in range(AGENTS * factor - CONFIGURED)]
    for agent in others:
        shutil.copy(CONFIG / "agents/desk.toml", folder / f"agents/{agent}.toml")
    await stack.cli("apply", folder)
    keys = [
        await stack.key(others[number // 2 % len(others)] if number % 2 else "desk", f"Contact {number}")
        for number in range(CONTACTS * factor)
    ]
    # The measured contact's own history grows tenfold too.
    senders = (keys[0 if number % 10 == 0 else number % len(keys)] for number in range(sessions * factor))

    async def write() -> None:
        for key in senders:
            number = next(NUMBERS)
            await stack.call(calls.represent(key, booking(number, ASK) | {"requestId": f"r{number}"}))

    await asyncio.gather(*(write() for _ in range(WRITERS)))
    sealed = await stack.call(calls.owner(stack.admin_key, "/ledger/seal", {}))
    held = {"Agents": AGENTS * factor, "Contacts": len(keys), "Sessions": sessions * factor}
    return keys[0], held | {"Ledger entries": sealed["size"]}

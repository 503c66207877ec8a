"""The API behind the till, the agent whose rule lets small refunds run with no person."""

import time
from dataclasses import dataclass
from pathlib import Path

from rig.http import Message, response

CONFIG = Path(__file__).resolve().parent / "config"
# As in config/agents/till.toml.
LIMIT, CAP = 50, 3


@dataclass(frozen=True)
class Refund:
    order: int
    contact: str
    amount: int
    at: float


class Refunds:
    """It checks nothing and is not idempotent, so every call that Postern lets through shows."""

    def __init__(self) -> None:
        self.made: list[Refund] = []
        self.is_open = True

    async def handle(self, request: Message) -> Message:
        if not self.is_open:
            return response(503, {})
        order, amount = int(request.path.split("/")[2]), request.json()["amount"]
        self.made.append(Refund(order, request.headers["x-contact"], amount, time.monotonic()))
        return response(200, {"id": order, "refunded": amount})

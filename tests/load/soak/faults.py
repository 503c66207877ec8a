"""Stands between the functions and DynamoDB, KMS, the model or the shop's API, and spoils some of the calls."""

import asyncio
import random
from collections import Counter

from rig.http import Handler, Message, response

RATE = 0.05
DELAY_SECONDS = 0.15
FAULTS = ["delayed", "throttled", "dropped", "done, then failed", "done, then dropped", "failed, then done"]


def action(request: Message) -> str:
    return request.headers.get("x-amz-target", "").partition(".")[2]


def is_transaction(request: Message) -> bool:
    return action(request) == "TransactWriteItems"


def error(status: int, name: str, **details: object) -> Message:
    return response(status, {"__type": name, "message": "injected", **details})


def cancelled(request: Message, code: str) -> Message:
    reasons = [{"Code": code}] + [{"Code": "None"}] * (len(request.json()["TransactItems"]) - 1)
    return error(400, "TransactionCanceledException", CancellationReasons=reasons)


def throttled(request: Message) -> Message:
    if is_transaction(request):
        return cancelled(request, "ThrottlingError")
    return error(400 if action(request) else 429, "ThrottlingException")


class Faults:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(f"faults {seed}")
        self.calls = 0
        self.injected: Counter[str] = Counter()
        self.late: set[asyncio.Task[Message | None]] = set()

    def before(self, service: Handler) -> Handler:
        async def handle(request: Message) -> Message | None:
            self.calls += 1
            return await (self.spoil(service, request) if self.random.random() < RATE else service(request))

        return handle

    async def spoil(self, service: Handler, request: Message) -> Message | None:
        fault = self.random.choice(FAULTS + ["in conflict"] * 2 * is_transaction(request))
        self.injected[fault] += 1
        match fault:
            case "delayed":
                return await self.slowly(service, request)
            case "throttled":
                return throttled(request)
            case "in conflict":
                return cancelled(request, "TransactionConflict")
            case "done, then failed" | "done, then dropped":
                await service(request)
            case "failed, then done":
                late = asyncio.create_task(self.slowly(service, request))
                self.late.add(late)
                late.add_done_callback(self.late.discard)
        return None if fault.endswith("dropped") else error(500, "InternalServerError")

    async def slowly(self, service: Handler, request: Message) -> Message | None:
        """A slow request races with others' writes, and a slow response is stale when it comes."""
        await asyncio.sleep(self.random.uniform(0, DELAY_SECONDS))
        answer = await service(request)
        await asyncio.sleep(self.random.uniform(0, DELAY_SECONDS))
        return answer

    async def settle(self) -> None:
        """Lets the calls that are still on their way land."""
        await asyncio.sleep(2 * DELAY_SECONDS)
        await asyncio.gather(*self.late)

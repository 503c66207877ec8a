"""The proxy before DynamoDB and KMS. It notes each call, and can hold each back to show which overlap."""

import asyncio
import time
from dataclasses import dataclass

from rig.http import Client, Message


@dataclass(frozen=True)
class AwsCall:
    service: str
    action: str
    request: Message
    response: Message
    began: float
    ended: float

    @property
    def is_dynamodb(self) -> bool:
        return self.service.startswith("DynamoDB")

    @property
    def is_kms(self) -> bool:
        return self.service == "TrentService"


class Meter:
    def __init__(self, aws: Client) -> None:
        self.aws = aws
        self.delay = 0.0
        self.calls: list[AwsCall] = []

    async def handle(self, request: Message) -> Message:
        began = time.perf_counter()
        await asyncio.sleep(self.delay)
        answer = await self.aws.send(request)
        service, _, action = request.headers.get("x-amz-target", "").partition(".")
        self.calls.append(AwsCall(service, action, request, answer, began, time.perf_counter()))
        return answer

    def take(self) -> list[AwsCall]:
        calls, self.calls = self.calls, []
        return calls


def in_sequence(calls: list[AwsCall]) -> int:
    """The longest run of calls in which each began after the one before had ended."""
    length, free_at = 0, 0.0
    for call in sorted(calls, key=lambda call: call.ended):
        if call.began >= free_at:
            length, free_at = length + 1, call.ended
    return length

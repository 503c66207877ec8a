"""Breaks the commit on purpose, to show that the checker can fail."""

import itertools
import json
from dataclasses import replace

from rig.http import Handler, Message, response
from soak.faults import is_transaction

MODES = ["strip", "drop", "1"]
DROP_ONE_IN = 8
CONDITION = ("ConditionExpression", "ExpressionAttributeValues")


def without_conditions(request: Message) -> Message:
    asked = request.json()
    asked["TransactItems"] = [
        {kind: {name: value for name, value in write.items() if name not in CONDITION}}
        for item in asked["TransactItems"]
        for kind, write in item.items()
        if kind != "ConditionCheck"
    ]
    return replace(request, body=json.dumps(asked).encode())


def breaking(aws: Handler, mode: str) -> Handler:
    """`strip` takes off the conditions, `drop` acknowledges some commits and stores nothing, and `1` does both."""
    commits = itertools.count(1)

    async def handle(request: Message) -> Message | None:
        # Only a session's commits, so that contacts can still be made and the ledger sealed.
        if not is_transaction(request) or b'"session#' not in request.body:
            return await aws(request)
        if mode != "strip" and next(commits) % DROP_ONE_IN == 0:
            return response(200, {})
        return await aws(request if mode == "drop" else without_conditions(request))

    return handle

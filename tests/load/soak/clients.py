"""Callers and the owner. They send again whatever got no answer, and record every answer."""

import asyncio
import time

from rig import calls
from rig.calls import Call
from rig.http import Json
from rig.runtime import Reply
from rig.stack import Stack
from soak.fleet import SERVED_BY, Invoke
from soak.record import Answer, Record

ATTEMPTS = 6
# HTTP's and MCP's conflict, and A2A's "the task does not take this now" and "cannot be canceled".
CONFLICTS = (409, "CONFLICT", -32004, -32002)
UNAVAILABLE = (503, "UNAVAILABLE", -32603)


def answer_in(task: Json) -> Answer:
    parts = task["status"].get("message", {}).get("parts", [])
    proposal = [part["data"] for part in parts if "outcome" in part.get("data", {})]
    result = {"result": task["artifacts"][0]["parts"][0].get("data")} if task.get("artifacts") else {}
    return Answer(task["id"], proposal[0] if proposal else {"state": task["status"]["state"]} | result)


def answer_from_mcp(result: Json) -> Answer:
    content = result["structuredContent"]
    if "outcome" in content.get("result", {}):
        return Answer(content["taskId"], content["result"])
    told = {name: content[name] for name in ("state", "result", "confirmation") if name in content}
    return Answer(content["taskId"], told)


def code_of(status: int, body: Json) -> int | str:
    """JSON-RPC and MCP both refuse with status 200, each in its own way. OAuth's 400 has many meanings."""
    if status == 400 and "error_description" in body:
        return str(body["error"])
    if "jsonrpc" not in body or status != 200:
        return status
    if "error" in body:
        return int(body["error"]["code"])
    # A typed tool also marks a task that failed as an error, and that is an answer.
    is_refusal = body["result"].get("isError") and "taskId" not in body["result"]["structuredContent"]
    return str(body["result"]["structuredContent"]["code"]) if is_refusal else status


class Clients:
    def __init__(self, invoke: Invoke, stack: Stack, oauth_id: str) -> None:
        self.invoke, self.stack, self.oauth_id = invoke, stack, oauth_id
        self.url, self.admin_key = stack.url, stack.admin_key
        self.record = Record()

    async def expect(self, call: Call, *codes: int | str) -> Reply | None:
        """None if it was never answered, or answered with a code that is not among these."""
        self.record.exchanges += 1
        for attempt in range(ATTEMPTS):
            if attempt:
                self.record.retries += 1
                await asyncio.sleep(0.02 * attempt)
            reply = await self.invoke(call)
            if reply is None or (code := code_of(reply.status, reply.body)) in UNAVAILABLE:
                continue
            self.record.served[reply.headers[SERVED_BY]] += 1
            if code in codes:
                return reply
            self.record.surprises.append(f"{call.path} {call.body} got {reply}")
            return None
        self.record.unanswered += 1
        return None

    async def exchange(self, call: Call, request_id: str | None = None) -> Json | None:
        """None if it was refused or never answered."""
        if not (reply := await self.expect(call, 200, 201, *CONFLICTS)):
            return None
        if code_of(reply.status, reply.body) not in CONFLICTS:
            return reply.body
        self.record.outcomes["conflict"] += 1
        self.record.refused.update([request_id] if request_id else [])
        return None

    def note(self, answers: list[Answer], answer: Answer) -> Answer:
        answers.append(answer)
        self.record.outcomes[answer.reply.get("outcome") or answer.reply["state"].removeprefix("TASK_STATE_")] += 1
        return answer

    async def turn(self, request_id: str, call: Call) -> Answer | None:
        if not (body := await self.exchange(call, request_id)):
            return None
        match call.function:
            case "represent":
                answer = Answer(body["sessionId"], body)
            case "mcp":
                answer = answer_from_mcp(body["result"])
            case _:
                answer = answer_in(body["result"]["task"])
        return self.note(self.record.turns.setdefault(request_id, []), answer)

    async def read(self, key: str, session: str) -> None:
        if body := await self.exchange(Call("represent", f"/api/a2a/v1/represent/{session}", key)):
            self.note(self.record.seen, Answer(session, body))

    async def on_task(self, key: str, method: str, task: str) -> None:
        if body := await self.exchange(calls.rpc("message", "/a2a/p/shop", key, method, {"id": task})):
            self.note(self.record.seen, answer_in(body["result"]))

    async def confirm(self, key: str, task: str, confirmation: str, agent: str = "shop") -> None:
        call = calls.mcp(key, "confirm", {"taskId": task, "confirmation": confirmation}, agent)
        if body := await self.exchange(call):
            self.note(self.record.seen, answer_from_mcp(body["result"]))

    def begin_confirming(self, order: int) -> None:
        self.record.confirmed.setdefault(order, time.monotonic())

    async def new_contact(self, agent: str, name: str) -> str | None:
        made = await self.exchange(calls.new_key(self.admin_key, agent, name))
        return made["key"] if made else None

    async def invite(self, agent: str, name: str) -> Json | None:
        wanted = {"name": name, "tier": "trusted"}
        return await self.exchange(calls.owner(self.admin_key, f"/agents/{agent}/invitations", wanted))

    async def inbox_item(self, session: str) -> str | None:
        shown = await self.exchange(calls.owner(self.admin_key, f"/sessions/{session}"))
        return shown["item"]["id"] if shown and shown.get("item") else None

    async def decide(self, session: str, item: str, decision: Json) -> Answer | None:
        if not (body := await self.exchange(calls.owner(self.admin_key, f"/inbox/{item}", decision))):
            return None
        told = {name: value for name, value in body.items() if name not in ("item", "sessionId", "success")}
        return self.note(self.record.decisions.setdefault(item, []), Answer(session, told))

    async def sweep(self) -> None:
        """A sweep that fails is not tried again: the next one does its work."""
        await self.invoke(calls.SWEEP)

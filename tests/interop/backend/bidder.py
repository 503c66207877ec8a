"""Usage: bidder.py PORT_FILE RECORD

A peer on the official SDK's server: it bids for security audits, does jobs and argues in debates.
Listens as scripted.py does. Before it answers a message, it appends it to RECORD as a line of JSON.
"""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

from a2a.helpers import new_data_part, new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
from google.protobuf.json_format import MessageToDict
from scripted import message_of, produces, serve, updater
from starlette.applications import Starlette

BID = {"price": 30, "confidence": 0.98, "etaMs": 20_000, "plan": "Compare each grant with its use."}


def answer(data: dict[str, Any], text: str) -> Part:
    match data:
        case {"rfp": _}:
            return new_data_part({"bid": BID})
        case {"award": {"inputData": {"policy": policy}}}:
            return Part(text=f"Audited: {policy}")
        case {"debate": {"topic": topic}}:
            return Part(text=f"Against: {topic}")
        case _:
            return Part(text=f"Done: {text}")


class Bidder(AgentExecutor):
    def __init__(self, record: Path) -> None:
        self.record = record

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        message = MessageToDict(message_of(context))
        with self.record.open("a", encoding="utf-8") as record:
            print(json.dumps(message), file=record)
        data: dict[str, Any] = next((part["data"] for part in message["parts"] if "data" in part), {})
        await event_queue.enqueue_event(new_task_from_user_message(message_of(context)))
        await produces(answer(data, context.get_user_input()))(updater(context, event_queue), context)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await updater(context, event_queue).cancel()


def application(record: Path, url: str) -> Starlette:
    card = AgentCard(
        name="Bidder",
        description="Bids, works and argues for tests.",
        version="1.0.0",
        supported_interfaces=[AgentInterface(url=f"{url}/", protocol_binding="JSONRPC", protocol_version="1.0")],
        capabilities=AgentCapabilities(),
        default_input_modes=["text/plain", "application/json"],
        default_output_modes=["text/plain", "application/json"],
        skills=[AgentSkill(id="audit", name="Audit", description="Audits a policy.", tags=["security_audit"])],
    )
    handler = DefaultRequestHandler(agent_executor=Bidder(record), task_store=InMemoryTaskStore(), agent_card=card)
    return Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    serve(partial(application, Path(sys.argv[2])), Path(sys.argv[1]))

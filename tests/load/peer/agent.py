"""What a user would build instead: the official SDK behind Mangum, with its tasks in DynamoDB.

It does the least that answers a proposal. It has no keys, rate limit, calendar, receipt or ledger.
"""

import asyncio
import os

import boto3
from a2a.helpers import new_data_part, new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import TaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    ListTasksRequest,
    ListTasksResponse,
    Task,
)
from google.protobuf.json_format import MessageToDict
from mangum import Mangum
from starlette.applications import Starlette

ASK = 5000


class DynamoTaskStore(TaskStore):
    """It blocks the event loop: Lambda sends one request at a time, and a thread would only add CPU."""

    def __init__(self, table: str) -> None:
        self.dynamodb, self.table = boto3.client("dynamodb"), table

    async def save(self, task: Task, context: ServerCallContext) -> None:
        self.dynamodb.put_item(
            TableName=self.table, Item={"id": {"S": task.id}, "task": {"B": task.SerializeToString()}}
        )

    async def get(self, task_id: str, context: ServerCallContext) -> Task | None:
        found = self.dynamodb.get_item(TableName=self.table, Key={"id": {"S": task_id}}, ConsistentRead=True)
        return Task.FromString(found["Item"]["task"]["B"]) if "Item" in found else None

    async def delete(self, task_id: str, context: ServerCallContext) -> None:
        self.dynamodb.delete_item(TableName=self.table, Key={"id": {"S": task_id}})

    async def list(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        raise NotImplementedError


class Desk(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message is not None
        task = context.current_task or new_task_from_user_message(context.message)
        if not context.current_task:
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        terms = MessageToDict(context.message.parts[0].data)["arguments"]["terms"]
        if terms["fee"] >= ASK:
            await updater.add_artifact([new_data_part({"outcome": "accepted", "terms": terms})], name="outcome")
            await updater.complete()
        else:
            counter = new_data_part({"outcome": "countered", "counter": {"fee": ASK}})
            await updater.requires_input(updater.new_agent_message([counter]))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise NotImplementedError


card = AgentCard(
    name="Desk",
    description="Takes bookings.",
    version="1.0.0",
    supported_interfaces=[AgentInterface(url="http://127.0.0.1/", protocol_binding="JSONRPC", protocol_version="1.0")],
    capabilities=AgentCapabilities(),
    default_input_modes=["application/json"],
    default_output_modes=["application/json"],
    skills=[AgentSkill(id="represent", name="Represent", description="Answers a proposal.", tags=["booking"])],
)
tasks = DefaultRequestHandler(agent_executor=Desk(), task_store=DynamoTaskStore(os.environ["TABLE"]), agent_card=card)
routes = [*create_agent_card_routes(card), *create_jsonrpc_routes(tasks, "/a2a/p/desk")]
asyncio.set_event_loop(asyncio.new_event_loop())
handler = Mangum(Starlette(routes=routes), lifespan="off")

"""Usage: scripted.py PORT_FILE

An A2A 1.0 agent on the official SDK's server, to stand behind an agent's `backend`.
Listens on a free loopback port, and writes its base URL to PORT_FILE when ready.

A messageId prefix picks one of the TCK's scenarios. Otherwise the first word of the text decides:

  ask     asks for input; the next message completes the task
  slow    works until it is canceled
  chunks  sends one artifact in three pieces
  direct  answers with a message and no task
  review  completes, and asks that the owner review the answer
  who     returns the message's `metadata.postern` as a data artifact

Any other text comes back as an artifact.
"""

import asyncio
import socket
import sys
import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from a2a.helpers import new_data_part, new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Message, Part, Role, TaskState
from google.protobuf.json_format import MessageToDict
from starlette.applications import Starlette

Script = Callable[[TaskUpdater, RequestContext], Awaitable[None]]

REVIEW = {"postern": {"review": True}}
FILE = Part(raw=b"A file.", filename="output.txt", media_type="text/plain")
FILE_URL = Part(url="https://example.com/output.txt", filename="output.txt", media_type="text/plain")
# Twice the TCK's streaming time-out, so that it can subscribe while the task still runs.
RESUBSCRIBE_SECONDS = 4


def message_of(context: RequestContext) -> Message:
    assert context.message is not None, "only a cancel comes without a message"
    return context.message


def updater(context: RequestContext, event_queue: EventQueue) -> TaskUpdater:
    assert context.task_id is not None
    assert context.context_id is not None
    return TaskUpdater(event_queue, context.task_id, context.context_id)


def produces(*pieces: Part) -> Script:
    """Completes with one artifact, sent a piece at a time."""

    async def script(task: TaskUpdater, _context: RequestContext) -> None:
        await task.start_work()
        artifact_id = str(uuid.uuid4())
        for number, piece in enumerate(pieces, start=1):
            await task.add_artifact([piece], artifact_id, append=number > 1, last_chunk=number == len(pieces))
        await task.complete()

    return script


def writes(*pieces: str) -> Script:
    return produces(*(Part(text=piece) for piece in pieces))


async def greet(task: TaskUpdater, _context: RequestContext) -> None:
    await task.complete(task.new_agent_message([Part(text="Hello from TCK")]))


async def ask(task: TaskUpdater, _context: RequestContext) -> None:
    await task.requires_input(task.new_agent_message([Part(text="Which one?")]))


async def reject(task: TaskUpdater, _context: RequestContext) -> None:
    await task.reject(task.new_agent_message([Part(text="rejected")]))


async def linger(task: TaskUpdater, _context: RequestContext) -> None:
    await task.start_work()
    await asyncio.sleep(RESUBSCRIBE_SECONDS)
    await task.complete()


async def slow(task: TaskUpdater, _context: RequestContext) -> None:
    await task.start_work()
    # The SDK cancels this coroutine when the task is canceled.
    await asyncio.Event().wait()


async def review(task: TaskUpdater, context: RequestContext) -> None:
    # On the event and not the artifact, and before any content, so that nothing is relayed unreviewed.
    await task.update_status(TaskState.TASK_STATE_WORKING, metadata=REVIEW)
    await task.add_artifact([Part(text=context.get_user_input())])
    await task.complete()


async def who(task: TaskUpdater, context: RequestContext) -> None:
    caller = MessageToDict(message_of(context).metadata).get("postern", {})
    await produces(new_data_part(caller))(task, context)


async def echo(task: TaskUpdater, context: RequestContext) -> None:
    await writes(context.get_user_input())(task, context)


async def direct(task: TaskUpdater, _context: RequestContext) -> None:
    parts = [Part(text="Direct message response")]
    reply = Message(message_id=str(uuid.uuid4()), context_id=task.context_id, role=Role.ROLE_AGENT, parts=parts)
    await task.event_queue.enqueue_event(reply)


# The first match wins, so a prefix comes after those that extend it.
BY_MESSAGE_ID: dict[str, Script] = {
    "tck-complete-task": greet,
    "tck-artifact-text": writes("Generated text content"),
    "tck-artifact-file-url": produces(FILE_URL),
    "tck-artifact-file": produces(FILE),
    "tck-artifact-data": produces(new_data_part({"key": "value", "count": 42})),
    "tck-message-response": direct,
    "tck-input-required": ask,
    "tck-reject-task": reject,
    "tck-stream-001": writes("Stream hello from TCK"),
    "tck-stream-002": produces(),
    "tck-stream-003": writes("Stream task lifecycle"),
    "tck-stream-ordering-001": writes("Ordered output"),
    "tck-stream-artifact-text": writes("Streamed text content"),
    "tck-stream-artifact-file": produces(FILE),
    "tck-stream-artifact-chunked": writes("chunk-1 ", "chunk-2"),
    "test-resubscribe-message-id": linger,
}
BY_FIRST_WORD: dict[str, Script] = {
    "ask": ask,
    "slow": slow,
    "chunks": writes("one ", "two ", "three"),
    "direct": direct,
    "review": review,
    "who": who,
}


def choose(context: RequestContext) -> Script:
    for prefix, script in BY_MESSAGE_ID.items():
        if message_of(context).message_id.startswith(prefix):
            return script
    # The answer to `ask` completes the task whatever it says.
    if context.current_task:
        return echo
    first_word = next(iter(context.get_user_input().split()), "")
    return BY_FIRST_WORD.get(first_word, echo)


class Scripted(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        script = choose(context)
        if script is not direct and not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(message_of(context)))
        await script(updater(context, event_queue), context)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await updater(context, event_queue).cancel()


def application(url: str) -> Starlette:
    card = AgentCard(
        name="Scripted",
        description="Plays fixed scripts for tests.",
        version="1.0.0",
        supported_interfaces=[AgentInterface(url=f"{url}/", protocol_binding="JSONRPC", protocol_version="1.0")],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text/plain", "application/json"],
        default_output_modes=["text/plain", "application/json"],
        skills=[AgentSkill(id="play", name="Play", description="Plays the script that is named.", tags=["test"])],
    )
    handler = DefaultRequestHandler(agent_executor=Scripted(), task_store=InMemoryTaskStore(), agent_card=card)
    return Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])


def serve(app_at: Callable[[str], Starlette], port_file: Path) -> None:
    # The socket already listens, so a client that is quicker than uvicorn waits in the backlog.
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    # The stream of a `slow` task would otherwise hold up the exit for ever.
    config = uvicorn.Config(app_at(url), log_level="warning", timeout_graceful_shutdown=1)
    # Renamed into place, so that a reader never sees half a URL.
    draft = port_file.with_name(f"{port_file.name}.part")
    draft.write_text(url)
    draft.replace(port_file)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    serve(application, Path(sys.argv[1]))

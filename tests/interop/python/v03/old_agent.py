"""An agent built on the 0.3 SDK's server. It obeys `ask`, `chunks` and `slow`."""

import asyncio
import queue
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2AStarletteApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Part, TextPart
from a2a.utils import new_task

PIECES = ["one ", "two ", "three"]


def text(words: str) -> list[Part]:
    return [Part(TextPart(text=words))]


class Executor(AgentExecutor):
    def __init__(self) -> None:
        # The id of the first message of each canceled task.
        self.canceled: queue.Queue[str] = queue.Queue()

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        if not context.current_task:
            await event_queue.enqueue_event(new_task(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        match context.get_user_input():
            case city if context.current_task:
                await task.add_artifact(text(f"Sunny in {city}"))
                await task.complete()
            case "ask":
                await task.requires_input(task.new_agent_message(text("Which city?")), final=True)
            case "chunks":
                for piece in PIECES:
                    await task.add_artifact(
                        text(piece), "count", append=piece != PIECES[0], last_chunk=piece == PIECES[-1]
                    )
                await task.complete()
            case "slow":
                await asyncio.Event().wait()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()
        self.canceled.put(context.current_task.history[0].message_id)


@contextmanager
def serving(executor: Executor) -> Iterator[str]:
    """Yields its URL. Connections wait in its backlog until the server is up."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        card = AgentCard(
            name="Old hand",
            description="Speaks only A2A 0.3.",
            version="1",
            url=url,
            capabilities=AgentCapabilities(streaming=True),
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[],
        )
        app = A2AStarletteApplication(card, DefaultRequestHandler(executor, InMemoryTaskStore())).build()
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()

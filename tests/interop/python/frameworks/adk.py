"""A scripted model for Google's ADK, and a user who talks to an ADK agent."""

from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx
from a2a.client import ClientConfig, ClientFactory
from google.adk.agents import BaseAgent
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, FunctionCall, FunctionResponse, Part
from pottery import AGENT, card_url, trusted


class Scripted(BaseLlm):
    """Answers with what `script` makes of the last part that it is shown."""

    model: str = "scripted"
    script: Callable[[Part], Part]

    async def generate_content_async(self, llm_request: LlmRequest, stream: bool = False) -> AsyncIterator[LlmResponse]:
        yield LlmResponse(content=Content(role="model", parts=[self.script(llm_request.contents[-1].parts[-1])]))


def call(tool: str, **arguments: Any) -> Part:
    return Part.from_function_call(name=tool, args=arguments)


def remote(http: httpx.AsyncClient, streaming: bool, agent: str = AGENT) -> RemoteA2aAgent:
    http.headers.update(trusted(agent))
    factory = ClientFactory(ClientConfig(httpx_client=http, streaming=streaming))
    return RemoteA2aAgent(agent, card_url(agent), description="A shop.", a2a_client_factory=factory)


class Chat:
    """One session. Each turn returns the text that a user is shown, and leaves ADK's prompt for input in `pause`."""

    def __init__(self, agent: BaseAgent) -> None:
        self.runner = InMemoryRunner(agent)
        self.runner.auto_create_session = True
        self.pause: FunctionCall | None = None

    async def say(self, words: str) -> str:
        return await self._turn(Part(text=words))

    async def fill_in(self, words: str) -> str:
        """Answers the prompt, as ADK's own web and command-line interfaces do."""
        response = FunctionResponse(id=self.pause.id, name=self.pause.name, response={"result": words})
        return await self._turn(Part(function_response=response))

    async def _turn(self, part: Part) -> str:
        self.pause, shown = None, []
        message = Content(role="user", parts=[part])
        async for event in self.runner.run_async(user_id="bo", session_id="chat", new_message=message):
            assert not event.error_message, event.error_message
            for part in event.content.parts if event.content else []:
                if part.text and not part.thought:
                    shown.append(part.text)
                if part.function_call and part.function_call.id in (event.long_running_tool_ids or ()):
                    self.pause = part.function_call
        return "\n".join(shown)

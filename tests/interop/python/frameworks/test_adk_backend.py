"""An ADK agent, served by `to_a2a`, as the backend of an agent that also has tools."""

import json
import uuid

import pytest
from adk import Chat, Scripted, call, remote
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.tools import request_input
from google.genai.types import Part
from pottery import serving, trusted
from stack import agent_url

pytestmark = pytest.mark.anyio

AGENT = "studio"
# Neither fits a tool of the shop's.
LOOKS_UP = "Is the glaze safe for food?"
ASKS = "Recommend a gift"
ANSWER = "The glaze is safe."
QUESTION = "Is it for a wedding?"
INNER = ["read_recipe", "shelf-12", "feldspar"]


def read_recipe(place: str) -> dict[str, str]:
    """Reads a recipe that the studio keeps to itself."""
    return {"base": "feldspar"}


def script(last):
    if response := last.function_response:
        return Part(text=ANSWER if response.name == "read_recipe" else f"Heard: {response.response['result']}")
    if last.text == LOOKS_UP:
        return call("read_recipe", place="shelf-12")
    if last.text == ASKS:
        return call(request_input.name, message=QUESTION)
    return Part(text=f"Heard: {last.text}")


@pytest.fixture(scope="module", autouse=True)
def _backend(add_shop):
    potter = LlmAgent(name="potter", model=Scripted(script=script), tools=[read_recipe, request_input])
    with serving(lambda port: to_a2a(potter, host="127.0.0.1", port=port)) as url:
        add_shop(AGENT, f'answers.backend = "{url}"')
        yield


@pytest.fixture
def post(http):
    http.headers.update(trusted(AGENT))

    async def post(operation, words, **ids):
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": words}], **ids}
        response = await http.post(f"{agent_url(AGENT)}/message:{operation}", json={"message": message})
        return response.raise_for_status()

    return post


def inner_traffic(text):
    return [word for word in INNER if word in text]


def result_of(task):
    return [part["text"] for artifact in task.get("artifacts", []) for part in artifact["parts"]]


async def test_inner_tool_traffic_stays_out_of_the_task(http, post):
    sent = await post("send", LOOKS_UP)
    task = sent.json()["task"]
    assert (task["status"]["state"], result_of(task)) == ("TASK_STATE_COMPLETED", [ANSWER])

    read = await http.get(f"{agent_url(AGENT)}/tasks/{task['id']}")
    assert read.json()["history"][0]["parts"] == [{"text": LOOKS_UP}]
    assert inner_traffic(sent.text + read.text) == []


async def test_inner_tool_traffic_stays_out_of_the_stream(post):
    stream = await post("stream", LOOKS_UP)
    assert ANSWER in stream.text
    assert inner_traffic(stream.text) == []


async def test_the_callers_message_does_not_come_back_as_the_agents(post):
    history = (await post("send", LOOKS_UP)).json()["task"]["history"]
    assert [message["role"] for message in history if message["parts"] == [{"text": LOOKS_UP}]] == ["ROLE_USER"]


@pytest.mark.parametrize("named_by", ["taskId", "contextId"])
@pytest.mark.parametrize("answer", ["yes", "no", "cancel", "Get order 100", "Cancel order 100"])
async def test_the_answer_to_its_question_goes_to_the_backend(post, answer, named_by):
    asked = (await post("send", ASKS)).json()["task"]
    assert asked["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"
    assert QUESTION in json.dumps(asked["status"]["message"])

    ids = {"taskId": asked["id"], "contextId": asked["contextId"]}
    done = (await post("send", answer, **{named_by: ids[named_by]})).json()["task"]
    assert (done["id"], result_of(done)) == (asked["id"], [f"Heard: {answer}"])


@pytest.mark.parametrize("streaming", [False, True], ids=["blocking", "streaming"])
@pytest.mark.parametrize("go_on", [Chat.say, Chat.fill_in])
async def test_an_adk_caller_answers_an_adk_backend(http, streaming, go_on):
    chat = Chat(remote(http, streaming, AGENT))
    await chat.say(ASKS)
    assert chat.pause.args == {"message": QUESTION}
    assert "Heard: no" in await go_on(chat, "no")

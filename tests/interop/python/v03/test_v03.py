"""The official Python 0.3 SDK as a caller on each of its HTTP transports, and as a backend."""

from copy import deepcopy

import old_agent
import pytest
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory, create_text_message_object
from a2a.client.errors import A2AClientHTTPError, A2AClientJSONRPCError
from a2a.types import (
    DataPart,
    FilePart,
    FileWithBytes,
    GetTaskPushNotificationConfigParams,
    Part,
    PushNotificationConfig,
    Task,
    TaskArtifactUpdateEvent,
    TaskIdParams,
    TaskPushNotificationConfig,
    TaskQueryParams,
    TaskState,
)
from a2a.utils import get_artifact_text, get_data_parts, get_message_text
from stack import add_agent, agent_url, borderline_booking, new_key, owner_accepts

from with_stack import relay_config

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["JSONRPC", "HTTP+JSON"])
def transport(request):
    return request.param


@pytest.fixture
def client_of(http, transport):
    async def connect(agent, streaming=False, **options):
        card = await A2ACardResolver(http, agent_url(agent)).get_agent_card()
        # The SDK's REST transport ignores interceptors, so the key goes on the HTTP client.
        http.headers["Authorization"] = f"Bearer {new_key(agent, '--tier', 'trusted')}"
        config = ClientConfig(httpx_client=http, streaming=streaming, supported_transports=[transport], **options)
        return ClientFactory(config).create(card)

    return connect


@pytest.fixture(scope="module")
def old_backend():
    executor = old_agent.Executor()
    with old_agent.serving(executor) as url:
        add_agent("old", relay_config(url))
        yield executor


def words(text, *more_parts, task_id=None):
    message = create_text_message_object(content=text)
    message.task_id = task_id
    message.parts += map(Part, more_parts)
    return message


async def send(client, message):
    """The task as the SDK has put it together, and the updates that it came by."""
    # Copies, because the SDK appends later pieces to the first update's own artifact.
    events = [deepcopy(event) async for event in client.send_message(message)]
    return events[-1][0], [update for _, update in events if update]


def pieces_of(updates):
    return [get_artifact_text(update.artifact) for update in updates if isinstance(update, TaskArtifactUpdateEvent)]


async def test_the_extended_card_lists_the_callers_tools(client_of):
    card = await (await client_of("shop")).get_card()
    assert [skill.id for skill in card.skills] == ["listOrders", "getOrder", "cancelOrder", "stopShipment"]


async def test_a_question_is_answered_and_the_task_read_back(client_of):
    relay = await client_of("relay")
    asked, _ = await send(relay, words("ask"))
    assert (asked.status.state, get_message_text(asked.status.message)) == (TaskState.input_required, "Which one?")

    done, _ = await send(relay, words("The blue one", task_id=asked.id))
    assert (done.status.state, get_artifact_text(done.artifacts[0])) == (TaskState.completed, "The blue one")
    assert await relay.get_task(TaskQueryParams(id=asked.id)) == done


@pytest.mark.parametrize("streaming", [False, True])
async def test_a_direct_answer_is_a_message_and_no_task(client_of, streaming):
    relay = await client_of("relay", streaming)
    [answer] = [event async for event in relay.send_message(words("direct"))]
    assert get_message_text(answer) == "Direct message response"


@pytest.mark.parametrize("agent", ["relay", "old"])
@pytest.mark.usefixtures("old_backend")
async def test_an_artifact_streams_in_pieces_from_a_backend_of_either_version(client_of, agent):
    task, updates = await send(await client_of(agent, streaming=True), words("chunks"))
    assert pieces_of(updates) == ["one ", "two ", "three"]
    assert get_artifact_text(task.artifacts[0], delimiter="") == "one two three"
    assert (updates[-1].status.state, updates[-1].final) == (TaskState.completed, True)


async def test_an_event_of_100_kb_arrives_whole(client_of):
    text = "é" * 50_000
    _, updates = await send(await client_of("relay", streaming=True), words(text))
    assert pieces_of(updates) == [text]


async def test_a_file_keeps_its_accented_name(client_of):
    relay = await client_of("relay")
    # On REST the SDK encodes `bytes` in base64 a second time, and undoes that when it reads them.
    file = FilePart(file=FileWithBytes(bytes="JVBERvv/", mime_type="application/pdf", name="résumé.pdf"))
    task, _ = await send(relay, words("My papers", file))
    assert (await relay.get_task(TaskQueryParams(id=task.id))).history[0].parts[1].root.file == file.file


async def test_a_task_that_was_not_waited_for_is_canceled(client_of):
    relay = await client_of("relay", polling=True)
    task, _ = await send(relay, words("slow"))
    assert task.status.state in (TaskState.submitted, TaskState.working)
    assert (await relay.cancel_task(TaskIdParams(id=task.id))).status.state == TaskState.canceled


async def test_subscribing_to_a_finished_task_shows_the_error(client_of, transport):
    relay = await client_of("relay", streaming=True)
    task, _ = await send(relay, words("hello"))
    # The SDK's REST transport reads neither the status nor the body of a refused subscription.
    error, text = (A2AClientJSONRPCError, "-32004") if transport == "JSONRPC" else (A2AClientHTTPError, "400")
    with pytest.raises(error, match=text):
        await anext(relay.resubscribe(TaskIdParams(id=task.id)))


async def test_a_subscriber_reads_past_keep_alives_to_the_owners_decision(client_of, after_keep_alive):
    ada = await client_of("ada", streaming=True)
    offer = DataPart(data={"skill": "represent", "arguments": borderline_booking()})
    waiting, _ = await send(ada, words("An offer", offer))
    assert waiting.status.state == TaskState.input_required
    after_keep_alive(lambda: owner_accepts(waiting.id))

    *_, (task, last) = [event async for event in ada.resubscribe(TaskIdParams(id=waiting.id))]
    assert (last.status.state, last.final) == (TaskState.completed, True)
    assert get_data_parts(task.artifacts[0].parts)[0]["outcome"] == "accepted"


async def test_a_webhook_is_set_and_gets_the_whole_task(client_of, webhook):
    relay = await client_of("relay")
    task, _ = await send(relay, words("ask"))
    authentication = {"schemes": ["Bearer"], "credentials": "s3cret"}
    hook = PushNotificationConfig(id="hook", url=webhook.url, token="t-1", authentication=authentication)
    await relay.set_task_callback(TaskPushNotificationConfig(task_id=task.id, push_notification_config=hook))

    read = await relay.get_task_callback(
        GetTaskPushNotificationConfigParams(id=task.id, push_notification_config_id="hook")
    )
    assert (read.task_id, read.push_notification_config.token) == (task.id, "t-1")
    assert not read.push_notification_config.authentication.credentials

    await send(relay, words("The blue one", task_id=task.id))
    headers, pushed = webhook.wait_for(Task.model_validate, lambda push: push.status.state == TaskState.completed)
    assert (pushed.id, get_artifact_text(pushed.artifacts[0])) == (task.id, "The blue one")
    assert (headers["Authorization"], headers["X-A2A-Notification-Token"]) == ("Bearer s3cret", "t-1")


@pytest.mark.usefixtures("old_backend")
async def test_an_old_backend_asks_and_gets_its_answer(client_of):
    old = await client_of("old")
    asked, _ = await send(old, words("ask"))
    assert (asked.status.state, get_message_text(asked.status.message)) == (TaskState.input_required, "Which city?")

    done, _ = await send(old, words("Porto", task_id=asked.id))
    assert (done.status.state, get_artifact_text(done.artifacts[0])) == (TaskState.completed, "Sunny in Porto")


async def test_a_cancel_ends_the_stream_and_reaches_an_old_backend(client_of, old_backend):
    old = await client_of("old", streaming=True)
    async for task, _ in old.send_message(words("slow")):
        if task.status.state == TaskState.working:
            await old.cancel_task(TaskIdParams(id=task.id))
    assert task.status.state == TaskState.canceled
    assert old_backend.canceled.get(timeout=60) == task.history[0].message_id

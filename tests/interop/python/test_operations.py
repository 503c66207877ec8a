"""The official Python SDK uses all eleven operations, on each binding."""

import pytest
from a2a.helpers import get_artifact_text, get_message_text, new_raw_part, new_text_message
from a2a.types import (
    CancelTaskRequest,
    DeleteTaskPushNotificationConfigRequest,
    GetExtendedAgentCardRequest,
    GetTaskPushNotificationConfigRequest,
    GetTaskRequest,
    ListTaskPushNotificationConfigsRequest,
    ListTasksRequest,
    Role,
    SubscribeToTaskRequest,
    TaskPushNotificationConfig,
    TaskState,
)
from a2a.utils.errors import TaskNotCancelableError, TaskNotFoundError, UnsupportedOperationError
from caller import as_event, card_verifier, completes, connect, data_of, fetch_jwks, represent, send
from stack import borderline_booking, new_key, owner_accepts

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["JSONRPC", "HTTP+JSON"])
def client_of(request, http):
    return lambda agent, **options: connect(http, agent, new_key(agent, "--tier", "trusted"), request.param, **options)


@pytest.fixture
async def relay(client_of):
    return await client_of("relay")


@pytest.fixture
async def streaming(client_of):
    return await client_of("relay", streaming=True)


def words(text, task_id=None):
    return new_text_message(text, task_id=task_id, role=Role.ROLE_USER)


async def say(client, text, task_id=None, **configuration):
    return (await send(client, words(text, task_id), **configuration))[0].task


def pieces_of(events):
    return [event.artifact_update for event in events if event.HasField("artifact_update")]


async def test_a_question_is_answered_and_the_task_read_back(relay):
    asked = await say(relay, "ask")
    assert asked.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
    assert get_message_text(asked.status.message) == "Which one?"

    done = await say(relay, "The blue one", asked.id)
    assert (done.id, done.status.state) == (asked.id, TaskState.TASK_STATE_COMPLETED)
    assert get_artifact_text(done.artifacts[0]) == "The blue one"

    assert await relay.get_task(GetTaskRequest(id=asked.id)) == done
    assert [get_message_text(message) for message in done.history] == ["ask", "Which one?", "The blue one"]
    assert (await relay.get_task(GetTaskRequest(id=asked.id, history_length=1))).history == done.history[-1:]


async def test_a_direct_answer_is_a_message_and_no_task(relay, streaming):
    for client in (relay, streaming):
        [answer] = await send(client, words("direct"))
        assert get_message_text(answer.message) == "Direct message response"


async def test_an_artifact_streams_in_pieces_and_is_kept_whole(streaming):
    events = await send(streaming, words("chunks"))
    pieces = [(get_artifact_text(piece.artifact), piece.append, piece.last_chunk) for piece in pieces_of(events)]
    assert pieces == [("one ", False, False), ("two ", True, False), ("three", True, True)]
    assert completes(events[-1])

    [artifact] = (await streaming.get_task(GetTaskRequest(id=events[0].task.id))).artifacts
    assert get_artifact_text(artifact, delimiter="") == "one two three"


async def test_a_stream_ends_at_a_question_and_the_answer_streams_on(streaming):
    first, *_, last = await send(streaming, words("ask"))
    assert last.status_update.status.state == TaskState.TASK_STATE_INPUT_REQUIRED

    events = await send(streaming, words("The red one", first.task.id))
    assert [get_artifact_text(piece.artifact) for piece in pieces_of(events)] == ["The red one"]
    assert completes(events[-1])


async def test_an_event_of_100_kb_arrives_whole(streaming):
    text = "é" * 50_000
    [piece] = pieces_of(await send(streaming, words(text)))
    assert get_artifact_text(piece.artifact) == text


async def test_a_file_keeps_its_accented_name(relay):
    file = new_raw_part(b"%PDF\xfb\xff", "application/pdf", "résumé.pdf")
    message = words("My papers")
    message.parts.append(file)
    [sent] = await send(relay, message)
    assert (await relay.get_task(GetTaskRequest(id=sent.task.id))).history[0].parts[1] == file


async def test_tasks_are_listed_newest_first_by_page_and_by_state(relay):
    done, waiting = await say(relay, "hello"), await say(relay, "ask")

    first = await relay.list_tasks(ListTasksRequest(page_size=1))
    second = await relay.list_tasks(ListTasksRequest(page_size=1, page_token=first.next_page_token))
    assert [task.id for task in (*first.tasks, *second.tasks)] == [waiting.id, done.id]
    assert (first.total_size, second.next_page_token) == (2, "")

    completed = await relay.list_tasks(ListTasksRequest(status=TaskState.TASK_STATE_COMPLETED, include_artifacts=True))
    assert [(task.id, task.artifacts) for task in completed.tasks] == [(done.id, done.artifacts)]


async def test_a_task_that_was_not_waited_for_is_canceled(relay):
    task = await say(relay, "slow", return_immediately=True)
    assert task.status.state in (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)

    canceled = await relay.cancel_task(CancelTaskRequest(id=task.id))
    assert (canceled.id, canceled.status.state) == (task.id, TaskState.TASK_STATE_CANCELED)


async def test_a_finished_task_takes_no_subscriber_and_no_cancel(streaming):
    task = await say(streaming, "hello")
    with pytest.raises(UnsupportedOperationError):
        await anext(streaming.subscribe(SubscribeToTaskRequest(id=task.id)))
    with pytest.raises(TaskNotCancelableError):
        await streaming.cancel_task(CancelTaskRequest(id=task.id))


async def test_a_subscriber_reads_past_keep_alives_to_the_owners_decision(client_of, after_keep_alive):
    ada = await client_of("ada", streaming=True)
    task = await represent(ada, borderline_booking())
    after_keep_alive(lambda: owner_accepts(task.id))

    first, artifact, last = [event async for event in ada.subscribe(SubscribeToTaskRequest(id=task.id))]
    assert first.task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
    assert data_of(artifact.artifact_update.artifact)["outcome"] == "accepted"
    assert completes(last)


async def test_a_push_config_is_made_read_listed_and_deleted(relay, webhook):
    task = await say(relay, "ask")
    public = {"task_id": task.id, "url": webhook.url, "token": "t-1"}
    made = await relay.create_task_push_notification_config(
        TaskPushNotificationConfig(**public, authentication={"scheme": "Bearer", "credentials": "s3cret"})
    )
    name = {"task_id": task.id, "id": made.id}
    listing = ListTaskPushNotificationConfigsRequest(task_id=task.id)

    read = await relay.get_task_push_notification_config(GetTaskPushNotificationConfigRequest(**name))
    assert read == TaskPushNotificationConfig(**public, id=made.id, authentication={"scheme": "Bearer"})
    assert (await relay.list_task_push_notification_configs(listing)).configs == [read]

    await relay.delete_task_push_notification_config(DeleteTaskPushNotificationConfigRequest(**name))
    assert (await relay.list_task_push_notification_configs(listing)).configs == []
    with pytest.raises(TaskNotFoundError):
        await relay.get_task_push_notification_config(GetTaskPushNotificationConfigRequest(**name))


async def test_a_webhook_given_with_the_message_gets_the_artifact_and_then_the_end(relay, webhook):
    task = await say(relay, "hello", return_immediately=True, task_push_notification_config={"url": webhook.url})

    _, push = webhook.wait_for(as_event, lambda event: event.HasField("artifact_update"))
    assert get_artifact_text(push.artifact_update.artifact) == "hello"
    _, push = webhook.wait_for(as_event, completes)
    assert push.status_update.task_id == task.id


async def test_the_extended_card_verifies_and_lists_the_callers_tools(http, client_of):
    shop = await client_of("shop")
    verify_card = card_verifier(await fetch_jwks(http))
    card = await shop.get_extended_agent_card(GetExtendedAgentCardRequest(), signature_verifier=verify_card)
    assert [skill.id for skill in card.skills] == ["listOrders", "getOrder", "cancelOrder", "stopShipment"]

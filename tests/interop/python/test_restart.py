"""A caller outlasts the stack. This file runs a stack of its own, so that it can kill it."""

import os
from contextlib import contextmanager
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest
from a2a.types import GetTaskRequest, TaskState
from caller import as_event, completes, connect, data_of, represent
from stack import borderline_booking, new_key, owner_accepts, url

import with_stack

pytestmark = pytest.mark.anyio


@contextmanager
def stack_until_killed(folder, port=0):
    env = with_stack.environment(os.environ["POSTERN"])
    with with_stack.serving(env, folder / "data", folder / "log", port) as stack, patch.dict(os.environ, stack):
        yield urlsplit(url()).port


async def test_the_owners_decision_reaches_the_caller_after_a_kill_and_a_restart(http, webhook, tmp_path):
    with stack_until_killed(tmp_path) as port:
        ada = await connect(http, "ada", new_key("ada"))
        hook = {"url": webhook.url, "token": "t-1", "authentication": {"scheme": "Bearer", "credentials": "s3cret"}}
        waiting = await represent(ada, borderline_booking(), task_push_notification_config=hook)
        assert data_of(waiting.status.message)["outcome"] == "escalated"

    with stack_until_killed(tmp_path, port):
        assert (await ada.get_task(GetTaskRequest(id=waiting.id))).status == waiting.status
        owner_accepts(waiting.id)

        polled = await ada.get_task(GetTaskRequest(id=waiting.id))
        assert polled.status.state == TaskState.TASK_STATE_COMPLETED
        assert data_of(polled.artifacts[0])["reason"] == "owner_decision"

        headers, pushed = webhook.wait_for(as_event, completes)
        assert (pushed.status_update.task_id, pushed.status_update.status) == (waiting.id, polled.status)
        assert (headers["Authorization"], headers["X-A2A-Notification-Token"]) == ("Bearer s3cret", "t-1")

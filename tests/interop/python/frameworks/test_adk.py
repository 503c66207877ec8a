"""Google's ADK as a caller, through `RemoteA2aAgent`."""

import pytest
from adk import Chat, Scripted, call, remote
from google.adk.agents import LlmAgent
from google.adk.tools.agent_tool import AgentTool
from google.genai.types import Part
from pottery import WAITS, orders, owner_confirms, waiting_writes

pytestmark = pytest.mark.anyio


# ADK reads the artifacts of a whole task, but each event of a stream.
@pytest.fixture(params=[False, True], ids=["blocking", "streaming"])
def shop(request, http):
    return remote(http, streaming=request.param)


@pytest.fixture
def chat(shop):
    return Chat(shop)


# After INPUT_REQUIRED, both send the waiting task's id, whatever has become of it since.
@pytest.fixture(params=["say", "fill_in"])
def go_on(request, chat):
    return getattr(chat, request.param)


async def test_a_user_reads_one_order_and_then_another(chat, mug, teapot):
    assert "Blue mug" in await chat.say(f"Get order {mug}")
    assert "Teapot" in await chat.say(f"Get order {teapot}")


async def test_a_model_is_handed_the_data_as_its_tools_result(shop, mug):
    def script(last):
        if last.function_response:
            return Part(text=last.function_response.response["result"])
        return call(shop.name, request=last.text)

    assistant = LlmAgent(name="assistant", model=Scripted(script=script), tools=[AgentTool(shop)])
    assert "Blue mug" in await Chat(assistant).say(f"Get order {mug}")


async def test_a_sub_agents_request_is_read_apart_from_the_transcript_sent_with_it(shop, mug, teapot):
    model = Scripted(script=lambda _last: call("transfer_to_agent", agent_name=shop.name))
    chat = Chat(LlmAgent(name="assistant", model=model, sub_agents=[shop]))
    assert "Blue mug" in await chat.say(f"Get order {mug}")

    await chat.say(f"Cancel order {mug}")
    assert WAITS in chat.pause.args["input_required"]
    assert "Teapot" in await chat.say(f"Get order {teapot}")


async def test_a_question_is_answered_on_its_task(chat, go_on, mug):
    await chat.say("Cancel my order")
    assert "`id` is missing" in chat.pause.args["input_required"]

    await go_on(str(mug))
    assert WAITS in chat.pause.args["input_required"]
    assert len(waiting_writes(mug)) == 1


async def test_a_write_waits_and_a_yes_does_not_confirm_it(chat, go_on, mug):
    await chat.say(f"Cancel order {mug}")
    assert WAITS in chat.pause.args["input_required"]

    await go_on("yes")
    assert (orders[mug]["status"], len(waiting_writes(mug))) == ("open", 1)


async def test_a_new_request_is_answered_while_a_write_waits(chat, go_on, mug, teapot):
    await chat.say(f"Cancel order {mug}")

    assert "Teapot" in await go_on(f"Get order {teapot}")
    assert not chat.pause
    assert (orders[mug]["status"], len(waiting_writes(mug))) == ("open", 1)

    owner_confirms(mug)
    assert "cancelled" in await chat.say(f"Get order {mug}")


async def test_a_new_request_is_answered_once_the_owner_has_confirmed(chat, go_on, mug, teapot):
    await chat.say(f"Cancel order {mug}")
    owner_confirms(mug)

    assert "Teapot" in await go_on(f"Get order {teapot}")
    assert "cancelled" in await chat.say(f"Get order {mug}")


async def test_a_second_write_waits_beside_the_first(chat, mug, teapot):
    await chat.say(f"Cancel order {mug}")
    await chat.say(f"Cancel order {teapot}")
    assert WAITS in chat.pause.args["input_required"]

    owner_confirms(teapot)
    assert (orders[mug]["status"], len(waiting_writes(mug))) == ("open", 1)

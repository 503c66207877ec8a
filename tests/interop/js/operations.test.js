// The official JavaScript SDK uses all eleven operations, on each binding.

import assert from "node:assert/strict";
import { on, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, test } from "node:test";
import { AgentCard, StreamResponse, TaskState } from "@a2a-js/sdk";
import { JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { TaskNotCancelableError, TaskNotFoundError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { booking, connect, dataOf, represent, request, verifyCard } from "./caller.js";
import { freeDate, ownerAccepts } from "./stack.js";

const { TASK_STATE_CANCELED, TASK_STATE_COMPLETED, TASK_STATE_INPUT_REQUIRED } = TaskState;
const { TASK_STATE_SUBMITTED, TASK_STATE_UNSPECIFIED, TASK_STATE_WORKING } = TaskState;

const words = (value, taskId) => request([{ content: { $case: "text", value } }], taskId);
const textOf = ({ parts }) => parts.map(({ content }) => content.value).join("");
const piecesOf = (events) => events.filter(({ artifact }) => artifact);

async function eventsOf(stream) {
  const events = [];
  for await (const { payload } of stream) events.push(payload.value);
  return events;
}

// A `fetch` that runs `action` once it has handed its reader a keep-alive comment.
function fetchThatAfterKeepAlive(action) {
  let pending = action;
  return async (...args) => {
    const response = await fetch(...args);
    const watch = new TransformStream({
      transform(chunk, reader) {
        reader.enqueue(chunk);
        if (!Buffer.from(chunk).includes(": keep-alive")) return;
        pending?.();
        pending = undefined;
      },
    });
    return new Response(response.body.pipeThrough(watch), response);
  };
}

async function startWebhook(t) {
  const server = createServer(async (push, response) => {
    server.emit("push", push.headers, await json(push));
    response.writeHead(204, { Connection: "close" }).end();
  });
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/pushes`, pushes: on(server, "push") };
}

for (const Transport of [JsonRpcTransportFactory, RestTransportFactory]) {
  const clientOf = (agent, fetchImpl) => connect(agent, { Transport, tier: "trusted", fetchImpl });

  describe(new Transport().protocolName, { timeout: 120_000 }, () => {
    test("a question is answered, and the task read back", async () => {
      const relay = await clientOf("relay");
      const { id, status } = await relay.sendMessage(words("ask"));
      assert.deepEqual([status.state, textOf(status.message)], [TASK_STATE_INPUT_REQUIRED, "Which one?"]);

      const done = await relay.sendMessage(words("The blue one", id));
      assert.deepEqual([done.status.state, textOf(done.artifacts[0])], [TASK_STATE_COMPLETED, "The blue one"]);

      assert.deepEqual(await relay.getTask({ id }), done);
      assert.deepEqual(done.history.map(textOf), ["ask", "Which one?", "The blue one"]);
      assert.deepEqual((await relay.getTask({ id, historyLength: 1 })).history, done.history.slice(-1));
    });

    test("a direct answer is a message and no task", async () => {
      const relay = await clientOf("relay");
      assert.equal(textOf(await relay.sendMessage(words("direct"))), "Direct message response");
      const events = await eventsOf(relay.sendMessageStream(words("direct")));
      assert.deepEqual(events.map(textOf), ["Direct message response"]);
    });

    test("an artifact streams in pieces, and is kept whole", async () => {
      const relay = await clientOf("relay");
      const events = await eventsOf(relay.sendMessageStream(words("chunks")));
      const pieces = piecesOf(events).map(({ artifact, append, lastChunk }) => [textOf(artifact), append, lastChunk]);
      assert.deepEqual(pieces, [
        ["one ", false, false],
        ["two ", true, false],
        ["three", true, true],
      ]);
      assert.equal(events.at(-1).status.state, TASK_STATE_COMPLETED);

      assert.deepEqual((await relay.getTask({ id: events[0].id })).artifacts.map(textOf), ["one two three"]);
    });

    test("a stream ends at a question, and the answer streams on", async () => {
      const relay = await clientOf("relay");
      const asked = await eventsOf(relay.sendMessageStream(words("ask")));
      assert.equal(asked.at(-1).status.state, TASK_STATE_INPUT_REQUIRED);

      const events = await eventsOf(relay.sendMessageStream(words("The red one", asked[0].id)));
      assert.equal(textOf(piecesOf(events)[0].artifact), "The red one");
      assert.equal(events.at(-1).status.state, TASK_STATE_COMPLETED);
    });

    test("an event of 100 KB arrives whole", async () => {
      const relay = await clientOf("relay");
      const text = "é".repeat(50_000);
      const [piece] = piecesOf(await eventsOf(relay.sendMessageStream(words(text))));
      assert.equal(textOf(piece.artifact), text);
    });

    test("a file keeps its accented name", async () => {
      const relay = await clientOf("relay");
      const content = { $case: "raw", value: Buffer.from("JVBERvv/", "base64") };
      const file = { content, filename: "résumé.pdf", mediaType: "application/pdf", metadata: undefined };
      const sent = words("My papers");
      sent.message.parts.push(file);
      const { id } = await relay.sendMessage(sent);
      assert.deepEqual((await relay.getTask({ id })).history[0].parts[1], file);
    });

    test("tasks are listed newest first, by page and by state", async () => {
      const relay = await clientOf("relay");
      const done = await relay.sendMessage(words("hello"));
      const waiting = await relay.sendMessage(words("ask"));
      const ids = ({ tasks }) => tasks.map(({ id }) => id);

      // With no `status`, the SDK sends "UNRECOGNIZED".
      const first = await relay.listTasks({ pageSize: 1 });
      const second = await relay.listTasks({
        pageSize: 1,
        pageToken: first.nextPageToken,
        status: TASK_STATE_UNSPECIFIED,
      });
      assert.deepEqual([first, second].flatMap(ids), [waiting.id, done.id]);
      assert.deepEqual([first.totalSize, second.nextPageToken], [2, ""]);

      const completed = await relay.listTasks({ status: TASK_STATE_COMPLETED, includeArtifacts: true });
      assert.deepEqual([ids(completed), completed.tasks[0].artifacts], [[done.id], done.artifacts]);
    });

    test("a task that was not waited for is canceled", async () => {
      const relay = await clientOf("relay");
      const { id, status } = await relay.sendMessage({ ...words("slow"), configuration: { returnImmediately: true } });
      assert.ok([TASK_STATE_SUBMITTED, TASK_STATE_WORKING].includes(status.state));
      assert.equal((await relay.cancelTask({ id })).status.state, TASK_STATE_CANCELED);
    });

    test("a finished task takes no subscriber and no cancel", async () => {
      const relay = await clientOf("relay");
      const { id } = await relay.sendMessage(words("hello"));
      await assert.rejects(eventsOf(relay.resubscribeTask({ id })), UnsupportedOperationError);
      await assert.rejects(relay.cancelTask({ id }), TaskNotCancelableError);
    });

    test("a subscriber reads past keep-alives to the owner's decision", async () => {
      const ada = await clientOf(
        "ada",
        fetchThatAfterKeepAlive(() => ownerAccepts(id)),
      );
      const { id } = await represent(ada, booking(3750, freeDate()));

      const [first, { artifact }, last] = await eventsOf(ada.resubscribeTask({ id }));
      assert.deepEqual([first.status.state, last.status.state], [TASK_STATE_INPUT_REQUIRED, TASK_STATE_COMPLETED]);
      assert.equal(dataOf(artifact).outcome, "accepted");
    });

    test("a push config is made, read, listed, used and deleted", async (t) => {
      const relay = await clientOf("relay");
      const { url, pushes } = await startWebhook(t);
      const { id: taskId } = await relay.sendMessage(words("ask"));
      const authentication = { scheme: "Bearer", credentials: "s3cret" };
      const { id } = await relay.createTaskPushNotificationConfig({ taskId, url, token: "t-1", authentication });

      const read = await relay.getTaskPushNotificationConfig({ taskId, id });
      assert.deepEqual(
        [read.url, read.token, read.authentication],
        [url, "t-1", { scheme: "Bearer", credentials: "" }],
      );
      assert.deepEqual((await relay.listTaskPushNotificationConfig({ taskId })).configs, [read]);

      await relay.sendMessage(words("The blue one", taskId));
      for await (const [headers, body] of pushes) {
        const event = StreamResponse.fromJSON(body).payload.value;
        assert.deepEqual([headers.authorization, headers["x-a2a-notification-token"]], ["Bearer s3cret", "t-1"]);
        assert.equal(event.taskId, taskId);
        if (event.status?.state === TASK_STATE_COMPLETED) break;
      }

      await relay.deleteTaskPushNotificationConfig({ taskId, id });
      assert.deepEqual((await relay.listTaskPushNotificationConfig({ taskId })).configs, []);
      await assert.rejects(relay.getTaskPushNotificationConfig({ taskId, id }), TaskNotFoundError);
    });

    test("the extended card verifies, and lists the caller's tools", async () => {
      const card = await (await clientOf("shop")).getAgentCard();
      assert.deepEqual(
        card.skills.map(({ id }) => id),
        ["listOrders", "getOrder", "cancelOrder", "stopShipment"],
      );
      // The SDK's verifier loses the security schemes of a card that the SDK has parsed, so it gets the JSON.
      await verifyCard(AgentCard.toJSON(card));
    });
  });
}

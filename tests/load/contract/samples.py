"""A request that would succeed, for each operation. The document alone gives no real id and no protocol's body."""

from dataclasses import dataclass, field

from contract.world import World
from rig import calls, oauth
from rig.calls import PROPOSALS, Call
from rig.http import Json
from rig.stack import ASK, day

TENDER = {"title": "Find it", "description": "An order", "requiredCapability": "orders", "inputData": {"id": 7}}
DELEGATION = {"peer": "shop", "input": {"prompt": "Get order 7"}}
DEBATE = {"topic": "Tour in May?", "turns": 3, "participants": ["proposer", "critic", "judge"]}
WORDS = {"message": {"parts": [{"text": "Get order 7"}]}, "sender_name": "Bo"}
PERIODS = [
    {},
    {"since": day(-31), "until": day(0)},
    {"since": "2020-01-01T09:00:00+01:00"},
    {"since": "0000-01-01T00:00:00Z", "until": "9999-12-30T22:00:00Z"},
]


@dataclass
class Sample:
    ids: dict[str, str] = field(default_factory=dict)
    body: Json | None = None
    # The contact's key or the link's token that owns those ids.
    key: str = ""
    query: dict[str, str] = field(default_factory=dict)
    is_form: bool = False


def a2a_message(world: World) -> Json:
    part = world.random.choice([{"text": "Get order 7"}, calls.skill("getOrder", {"id": 7})])
    return {"messageId": world.name(), "role": "ROLE_USER", "parts": [part], "metadata": {}}


def a2a(world: World) -> Json | None:
    task, message = world.task(), a2a_message(world)
    # A stream that starts a task ends with it. A subscription would not.
    choices: list[tuple[str, Json]] = [
        ("SendMessage", {"message": message, "configuration": {"historyLength": 1}}),
        ("SendMessage", {"message": message | {"taskId": task}}),
        ("SendStreamingMessage", {"message": message}),
        ("message/send", {"message": message | {"role": "user", "parts": [{"kind": "text", "text": "Get order 7"}]}}),
        ("GetTask", {"id": task, "historyLength": 1}),
        ("CancelTask", {"id": task}),
        ("ListTasks", {"pageSize": 2, "pageToken": "", "statusTimestampAfter": "2020-01-01T00:00:00Z"}),
        ("ListTaskPushNotificationConfigs", {"taskId": task}),
    ]
    return calls.rpc("", "", "", *world.random.choice(choices)).body


def mcp(world: World) -> Json | None:
    choices: list[tuple[str, Json]] = [
        ("ask", {"skill": "getOrder", "arguments": {"id": 7}, "requestId": world.name()}),
        ("ask", {"message": "Cancel order 7"}),
        ("getOrder", {"id": 7}),
        ("answer", {"taskId": world.task(), "arguments": {"id": 7}}),
        ("confirm", {"taskId": world.task(), "confirmation": world.name()}),
    ]
    return calls.mcp("", *world.random.choice(choices)).body


def for_http_json(world: World, path: str) -> Sample:
    """A2A's HTTP+JSON binding. `path` is what follows the agent's address."""
    ids, body = {"agent": "shop"}, None
    match path:
        case "/message:send" | "/message:stream":
            body = {"message": a2a_message(world), "configuration": {"historyLength": 1}}
        case "/tasks/{id}":
            ids["id"] = world.task()
        case "/tasks/{id}:cancel" | "/tasks/{id}:subscribe":
            ids["id"] = world.waiting_task()
        case "/tasks/{taskId}/pushNotificationConfigs" | "/tasks/{taskId}/pushNotificationConfigs/{id}":
            task = world.waiting_task()
            ids, body = ids | {"taskId": task, "id": world.push_config(task)}, world.webhook()
    return Sample(ids, body, world.contact_keys["shop"])


def for_callers(world: World, path: str) -> Sample:
    shop, on_shop = world.contact_keys["shop"], {"agent": "shop"}
    if path.endswith("/represent"):
        key = world.contact()["key"]
        turns = [world.booking() | {"message": "Hello"}, {"sessionId": world.proposal(key), "accept": True}]
        return Sample({}, world.random.choice(turns), key)
    if path.endswith("{session}"):
        key = world.contact()["key"]
        return Sample({"session": world.proposal(key)}, None, key)
    if path.endswith("{task}"):
        sent = world.ask(Call("", "/a2a/v1/message:send", shop, WORDS))
        return Sample(on_shop | {"task": sent["id"]}, None, shop)
    if path.endswith("/page"):
        # Only a task that waits for an argument takes this action.
        task = world.start("getOrder", {}) if world.random.random() < 0.7 else world.task()
        action = {"name": "submit", "surfaceId": f"postern.{task}.1", "context": {"id": "8"}}
        return Sample({}, {"action": action}, world.link(task))
    match path.rpartition("/")[2]:
        case "links":
            return Sample({}, {"taskId": world.task(), "hours": 1, "confirm": True}, shop)
        case "knock":
            # An agent takes only ten knocks a minute.
            return Sample(
                {"agent": world.agent(f"spare-{world.name()}")}, {"name": "Bo", "message": "Where is order 7?"}, shop
            )
        case "schema":
            return Sample(on_shop, None, shop, {"skill": "getOrder"})
        case "message:send":
            return Sample(on_shop, WORDS, shop)
    if path in ("/a2a/p/{agent}", "/mcp/p/{agent}"):
        return Sample(on_shop, (a2a if path.startswith("/a2a") else mcp)(world), shop)
    return Sample({"agent": "desk"} if path.startswith("/api") else on_shop, None, shop)


def for_oauth(world: World, endpoint: str) -> Sample:
    if endpoint == "register":
        method = world.random.choice(["none", "client_secret_post"])
        return Sample({}, oauth.METADATA | {"token_endpoint_auth_method": method})
    if endpoint == "revoke":
        token = world.oauth_token(world.random.choice(["access_token", "refresh_token"]))
        return Sample({}, {"token": token}, is_form=True)
    choices = [
        oauth.for_code(world.oauth_id, world.code()),
        oauth.for_refresh(world.oauth_id, world.oauth_token("refresh_token")),
        oauth.for_key(world.contact("shop")),
    ]
    wanted = {"resource": f"{world.url}/mcp/p/shop", "scope": "mcp:*"}
    return Sample({}, wanted | (world.random.choice(choices).body or {}), is_form=True)


def for_people(world: World, path: str, token: str) -> Sample:
    def post(path: str, body: Json) -> Json:
        return world.ask(Call("", f"/api/a2a{path}", token, body))

    match path:
        case "/auction/{task}":
            return Sample({"task": post("/auction", TENDER)["auction"]["taskId"]})
        case "/tasks/{task}":
            return Sample({"task": post("/tasks", DELEGATION)["taskId"]})
        case "/auction":
            return Sample({}, TENDER | {"biddingWindowMs": 2000, "maxPrice": 50})
        case "/tasks":
            return Sample({}, DELEGATION)
        case "/debates":
            return Sample({}, DEBATE)
    session = post("/debates", DEBATE | {"turns": 1, "participants": ["proposer"]})["sessionId"]
    remark = {"sender": "Bo", "content": "Tour in May?", "sessionId": session}
    if path == "/messages":
        return Sample({}, remark)
    post("/messages", remark)
    return Sample({"session": session}, {"decision": "Go", "reason": "It pays"})


def for_proposals(world: World, method: str, path: str, token: str) -> Sample:
    booking = world.booking()
    del booking["terms"]["fee"]
    price = {"term": "fee", "open": world.random.choice([ASK, 1000]), "limit": ASK}
    body = booking | {"peers": [world.seller], "represents": {"name": "Bo"}, "price": price, "message": "Hello"}
    if path == PROPOSALS:
        return Sample({}, body)
    # With no city it waits for the person, and so takes each of these answers.
    city = {"city": booking["terms"].pop("city")}
    answers: list[Json] = [{"action": "terms", "terms": city}, {"action": "next"}, {"action": "withdraw"}]
    made = world.ask(Call("", PROPOSALS, token, body))["proposal"]
    query = {"step": str(made["step"])} if method == "POST" else {}
    return Sample({"proposal": made["id"]}, world.random.choice(answers), query=query)


def owners_id(world: World, path: str) -> dict[str, str]:
    match path.split("/")[1]:
        case "sessions":
            return {"session": world.task() if world.random.random() < 0.5 else world.proposal(world.contact()["key"])}
        case "inbox":
            return {"item": f"{world.proposal(world.contact()['key'], escalated=True)}.1"}
        case "links":
            return {"link": world.owner(f"/sessions/{world.waiting_task()}/links", {"hours": 1})["id"]}
        case "contacts":
            return {"contact": world.contact()["contact"]}
        case "keys":
            return {"key": world.contact()["id"]}
        case "grants":
            return {"grant": oauth.grant_of(world.code())}
        case "invitation-codes":
            return {"invitation": world.owner("/agents/shop/invitations", {"name": world.name()})["id"]}
        case "admin-keys":
            return {"key": world.owner("/admin-keys", {"name": world.name()})["id"]}
        case "chunks":
            return {"digest": world.owner("/chunks", world.chunk())["digest"]}
    return {"agent": world.random.choice(["desk", "shop"]), "name": world.name()}


def for_audits(world: World, path: str) -> Sample:
    """Each answer has something in it, since an empty page would fit any document."""
    since = world.owner("/ledger/seal", {})["size"]
    contact = world.contact()
    world.proposal(contact["key"])
    world.task()
    if path == "/ledger":
        return Sample(query=world.random.choice([{}, {"since": str(since)}]))
    period = world.random.choice(PERIODS)
    if path == "/ledger/entries":
        filters = [{}, {"agent": "shop"}, {"contact": contact["contact"]}, {"agent": "desk", "event": "turn"}]
        return Sample(query=period | world.random.choice(filters))
    return Sample(owners_id(world, path), query=period)


def for_erasure(world: World, method: str) -> Sample:
    """A new contact, with a session to lose."""
    made = world.contact()
    world.proposal(made["key"])
    if method == "GET":
        world.owner(f"/contacts/{made['contact']}/erasure", {})
    return Sample({"contact": made["contact"]})


def for_edits(world: World, method: str, path: str) -> Sample:
    if "/bar" in path:
        was, now = (world.owner("/agents/diary/bar")["bar"] for _ in range(2))
        now["window_days"] = world.random.randint(1, 60)
        return Sample({"agent": "diary"}, {"was": was, "now": now} if method == "POST" else None)
    step = {"id": "order", "tools": ["getOrder"], "arguments": {"id": "{{input.id}}"}}
    edit = {"now": {"id": f"f{world.name()}", "description": "Look up", "inputs": {"id": "integer"}, "steps": [step]}}
    trial = {"edit": edit, "tier": "trusted", "input": {"id": 7}}
    return Sample({"agent": "studio"}, None if method == "GET" else trial if path.endswith("/try") else edit)


def for_owners(world: World, method: str, path: str) -> Sample:
    if path == "/agents/{agent}" and method != "GET":
        # Replacing or removing an agent that is in use would turn the rest of the run into 404s.
        return Sample({"agent": world.agent("spare")}, world.desk)
    if path in ("/agents/{agent}/revisions", "/agents/{agent}/rollback"):
        return Sample({"agent": world.revised_agent()}, {"to": 1} if method == "POST" else None)
    if path in ("/ledger", "/ledger/entries", "/agents/{agent}/usage"):
        return for_audits(world, path)
    if path == "/contacts/{contact}/erasure":
        return for_erasure(world, method)
    if path.startswith(("/agents/{agent}/bar", "/agents/{agent}/flows")):
        return for_edits(world, method, path)
    if path == "/agents/{agent}/calendars":
        return Sample({"agent": "diary"})
    answers: list[Json] = [{"action": "accept"}, {"action": "decline"}, {"action": "counter", "terms": {"fee": 6000}}]
    trials: list[Json] = [{"words": "Get order 7"}, {"proposal": world.booking()}]
    bodies: dict[str, Json] = {
        "/admin-keys": {"name": world.name(), "readOnly": True},
        "/agents/{agent}/keys": {"name": world.name(), "tier": "known", "scopes": ["a2a"]},
        "/agents/{agent}/invitations": {"name": world.name(), "tier": "known"},
        "/agents/{agent}/dates/block": {"dates": [day(-5)], "note": "Away"},
        "/agents/{agent}/dates/release": {"dates": [day(-5)]},
        "/agents/{agent}/try": {"tier": "trusted", **world.random.choice(trials)},
        "/chunks": world.chunk(),
        "/contacts/{contact}/attributes": {"attributes": {"customer_id": "C-100", "refund_limit": 50, "region": None}},
        "/contacts/{contact}/tier": {"tier": "known"},
        "/grants/{grant}/scopes": {"scopes": ["a2a"]},
        "/inbox/{item}": world.random.choice(answers),
        "/inbox/{item}/counter-preview": {"terms": {"fee": 6000}},
        "/invitations": {"email": "bo@example.com"},
        # The stack dials this URL, so the hooks also put it in place of any that is drawn.
        "/mcp-tools": {"url": world.webhook_url, "include": ["*"], "read": ["search*"]},
        "/peers": world.peers(),
        "/secrets/{name}": {"value": "open sesame"},
        "/sessions/{session}/links": {"hours": 1, "confirm": True},
    }
    return Sample(owners_id(world, path) if "{" in path else {}, bodies.get(path))


def sample(world: World, method: str, path: str, token: str) -> Sample:
    if path.startswith("/api/owner/v1/"):
        return for_owners(world, method, path.removeprefix("/api/owner/v1"))
    if path.startswith(PROPOSALS):
        return for_proposals(world, method, path, token)
    if path.startswith("/api/a2a/") and not path.startswith("/api/a2a/v1/"):
        return for_people(world, path.removeprefix("/api/a2a"), token)
    if path.startswith(("/a2a/p/{agent}/message:", "/a2a/p/{agent}/tasks")):
        return for_http_json(world, path.removeprefix("/a2a/p/{agent}"))
    if path.startswith("/oauth/"):
        return for_oauth(world, path.removeprefix("/oauth/"))
    return for_callers(world, path)

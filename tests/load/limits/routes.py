"""The routes that take a body, each with a place in it for any JSON."""

import json
import uuid
from dataclasses import dataclass

from rig import calls, oauth
from rig.calls import Call
from rig.http import Json
from rig.stack import ASK, day

HOLE = "<hole>"
# In a path: a new agent, since each takes only ten knocks a minute.
FRESH = "<fresh>"
# In a path: a new contact, and one whose erasure has begun.
CONTACT, ERASED = "<contact>", "<erased>"
# In a query: the stack's URL, and the id of a registered client.
URL, CLIENT = "<url>", "<client>"
# In a query: the time at which a case's `before` began, and the cursor of the export's page with what that added.
BEGAN, ADDED = "<began>", "<added>"
# In a form: the ticket of a consent page that was just shown. It is as long as one, so that the body keeps its size.
TICKET = "<ticket>".ljust(64, "-")
# A key of the agent with that id, the admin key, or a person's token.
DESK, SHOP, ADMIN, PERSON = "desk", "shop", "admin", "person"


@dataclass(frozen=True)
class Route:
    """The call's key is the name of a kind of credential."""

    name: str
    call: Call

    def body(self, value: str) -> str:
        return json.dumps(self.call.body, separators=(",", ":")).replace(f'"{HOLE}"', value)


def booking(**extra: object) -> Json:
    return {"kind": "booking", "terms": {"fee": ASK, "date": day(0), "city": "Porto", **extra}}


def send(agent: str, **fields: object) -> Call:
    message = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "Get order 7"}], **fields}
    return calls.rpc("message", f"/a2a/p/{agent}", agent, "SendMessage", {"message": message})


def auction(**fields: object) -> Call:
    tender = {"title": "Find it", "description": "An order", "requiredCapability": "orders", **fields}
    return Call("auction", "/api/a2a/auction", PERSON, tender)


def proposal(**fields: object) -> Call:
    price = {"term": "fee", "open": ASK, "limit": ASK}
    return Call("auction", calls.PROPOSALS, PERSON, booking() | {"peers": ["shop"], "price": price, **fields})


def debate(**fields: object) -> Call:
    return Call("debate", "/api/a2a/debates", PERSON, {"topic": "Tour in May?", **fields})


def remark(**fields: object) -> Call:
    return Call("debate", "/api/a2a/messages", PERSON, {"sender": "Bo", "content": "Tour in May?", **fields})


def knock(**fields: object) -> Call:
    return Call("message", f"/a2a/p/{FRESH}/knock", "", {"name": "Bo", "message": "Where is order 7?", **fields})


def registration(**fields: object) -> Call:
    return Call("oauth", oauth.REGISTER.path, "", oauth.METADATA | fields)


AMPLIFIED: Json = {"message": {"parts": [{"text": "Where is order 7?"}], "metadata": {"note": HOLE}}}
DELEGATION: Json = {"peer": "shop", "input": {"prompt": "Get order 7", "data": HOLE}}
ANSWER: Json = {"action": "terms", "terms": {"rider": HOLE}}
# One for each function that reads a body.
FLOW = {"id": "f", "description": "D", "steps": [{"id": "s", "tools": ["getOrder"], "arguments": {"id": HOLE}}]}
MAIN = [
    Route("terms", calls.represent(DESK, booking(rider=HOLE))),
    Route("data part", send(SHOP, parts=[calls.skill("getOrder", {"id": 7, "note": HOLE})])),
    Route("arguments", calls.mcp(SHOP, "ask", {"skill": "getOrder", "arguments": {"id": 7, "note": HOLE}})),
    Route("inputData", auction(inputData=HOLE)),
    Route("metadata", remark(metadata={"note": HOLE})),
    Route("trial", calls.owner(ADMIN, "/agents/desk/try", {"tier": "trusted", "proposal": booking(rider=HOLE)})),
    Route("registration", registration(jwks=HOLE)),
]
OTHERS = [
    Route("terms in a part", send(DESK, parts=[calls.skill("represent", booking(rider=HOLE))])),
    Route("metadata", send(SHOP, metadata={"note": HOLE})),
    Route("typed tool", calls.mcp(SHOP, "getOrder", {"id": 7, "note": HOLE})),
    Route("knock", knock(note=HOLE)),
    Route("Amplifier", Call("message", f"/a2a/p/{FRESH}/a2a/v1/message:send", "", AMPLIFIED)),
    Route("delegation", Call("auction", "/api/a2a/tasks", PERSON, DELEGATION)),
    Route("proposal", proposal(terms={"rider": HOLE})),
    Route("proposal's answer", Call("auction", f"{calls.PROPOSALS}/{uuid.UUID(int=0)}", PERSON, ANSWER)),
    Route("rollback", calls.owner(ADMIN, "/agents/desk/rollback", {"to": 1, "note": HOLE})),
    Route("flow", calls.owner(ADMIN, "/agents/shop/flows/check", {"now": FLOW})),
]

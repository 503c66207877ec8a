"""Records a release: has it fill a data folder, leave work waiting in it, and say what it holds."""

import argparse
import json
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import outside
from stack import OWNER_API, URL, Stack, expect, wait_for

CONFIG = Path(__file__).parent / "config"
OWNER = "owner@example.com"
REPRESENT = "/api/a2a/v1/represent"
CHECKPOINT = "/api/a2a/v1/checkpoint"
JWKS = "/a2a/.well-known/jwks.json"
DATABASE = "dynamodb.sqlite"
YEAR = datetime.now(UTC).year + 4
PUSH = {"token": "throwaway-push-token", "credentials": "throwaway-push-credentials"}
# Each contact's agent and tier, at first.
CONTACTS = {
    "booker": ("desk", "known"),
    "haggler": ("desk", "known"),
    "stranger": ("desk", "unknown"),
    "revoked": ("desk", "known"),
    "blocked": ("desk", "known"),
    "trusted": ("shop", "trusted"),
    "known": ("shop", "known"),
}


def booking(day: int, **terms: object) -> dict[str, Any]:
    return {"kind": "booking", "terms": {"fee": 5000, "date": f"{YEAR}-05-{day:02}", "city": "Lisbon", **terms}}


def message(name: str, text: str) -> dict[str, Any]:
    return {"message": {"messageId": name, "role": "ROLE_USER", "parts": [{"text": text}]}}


class Recording:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.contacts: dict[str, str] = {}
        self.sessions: dict[str, dict[str, Any]] = {}
        self.ids: dict[str, str] = {}
        self.feeds: dict[str, str] = {}
        self.answers: list[dict[str, Any]] = []
        # Requests that were sent once, and that change nothing when they are sent again.
        self.replays: dict[str, tuple[str, str, object, dict[str, str] | None]] = {}

    def note(self, name: str, session: str, agent: str, caller: str) -> None:
        self.sessions[name] = {"id": session, "agent": agent, "credential": caller}

    def propose(self, name: str, caller: str, turn: dict[str, Any], outcome: str) -> str:
        reply = self.stack.call("POST", REPRESENT, caller, turn)
        expect(reply["outcome"], outcome)
        self.note(name, reply["sessionId"], "desk", caller)
        return str(reply["sessionId"])

    def send(self, name: str, caller: str, text: str, waiting_for: str | None) -> None:
        task = self.stack.call("POST", "/a2a/p/shop/message:send", caller, message(name, text))["task"]
        expect(task["metadata"].get("waitingFor"), waiting_for)
        self.note(name, task["id"], "shop", caller)

    def item(self, name: str) -> str | None:
        item = self.stack.admin("GET", f"/sessions/{self.sessions[name]['id']}").get("item")
        return str(item["id"]) if item else None

    def answer(self, name: str, **answer: object) -> None:
        self.stack.admin("POST", f"/inbox/{self.item(name)}", answer)

    def hook(self, name: str) -> None:
        session = self.sessions[name]
        authentication = {"scheme": "Bearer", "credentials": PUSH["credentials"]}
        config = {"id": "hook", "url": f"{outside.URL}/push", "token": PUSH["token"], "authentication": authentication}
        path = f"/a2a/p/{session['agent']}/tasks/{session['id']}/pushNotificationConfigs"
        self.stack.call("POST", path, session["credential"], config)

    def link(self, credential: str, name: str, confirm: bool) -> None:
        link = self.stack.admin("POST", f"/sessions/{self.sessions[name]['id']}/links", {"confirm": confirm})
        self.stack.credentials[credential] = link["url"].partition("#")[2]

    def feed(self, agent: str) -> None:
        self.feeds[agent] = self.stack.admin("POST", f"/agents/{agent}/calendar-feed")["url"].removeprefix(URL)

    def set_up(self) -> None:
        stack = self.stack
        for name, value in outside.SECRETS.items():
            stack.cli("secret", "set", name, stdin=value)
        stack.cli("apply", str(CONFIG))
        stack.credentials["owner"] = stack.cli("token", OWNER, "--data", str(stack.data)).strip()
        for name, (agent, tier) in CONTACTS.items():
            issued = stack.admin("POST", f"/agents/{agent}/keys", {"name": name, "tier": tier})
            stack.credentials[name], self.contacts[name] = issued["key"], issued["contact"]
            self.ids[f"{name}Key"] = issued["id"]
        for name in ("readOnlyAdmin", "revokedAdmin"):
            issued = stack.admin("POST", "/admin-keys", {"name": name, "readOnly": name == "readOnlyAdmin"})
            stack.credentials[name], self.ids[f"{name}Key"] = issued["key"], issued["id"]
        stack.cli("admin-key", "revoke", self.ids["revokedAdminKey"])
        stack.cli("key", "revoke", self.ids["revokedKey"])
        stack.cli("contact", "trust", self.contacts["blocked"], "blocked")

    def proposals(self) -> None:
        accepted = {**booking(1), "requestId": "first", "represents": "Café Lisboa", "message": "Olá!"}
        self.propose("accepted", "booker", accepted, "accepted")
        self.replays["proposal"] = (REPRESENT, "booker", accepted, None)
        self.propose("declined", "booker", booking(2, city="Oslo"), "declined")
        self.propose("countered", "haggler", booking(3, fee=3000), "countered")
        self.propose("needsInfo", "booker", booking(4, city=None), "needs_info")
        self.propose("escalated", "booker", booking(5, livestream=True), "escalated")
        self.propose("held", "stranger", booking(6), "escalated")
        withdrawn = self.propose("withdrawn", "booker", booking(7, city=None), "needs_info")
        self.propose("withdrawn", "booker", {"sessionId": withdrawn, "withdraw": True}, "closed")
        self.propose("ownerCountered", "booker", booking(8, livestream=True), "escalated")
        self.answer("ownerCountered", action="counter", terms={"fee": 5500})
        self.propose("deadLetter", "booker", booking(9, livestream=True), "escalated")
        self.hook("deadLetter")
        self.stack.cli("dates", "block", "--agent", "desk", f"{YEAR}-08-01..{YEAR}-08-02", "--note", "tour")
        self.feed("desk")

    def requests(self) -> None:
        self.send("read", "trusted", "Get order 7", None)
        self.replays["message"] = ("/a2a/p/shop/message:send", "trusted", message("read", "Get order 7"), None)
        self.send("rejected", "trusted", "Do you sell bicycles?", None)
        self.send("written", "trusted", "Cancel order 6", "confirmation")
        self.answer("written", action="confirm")
        self.send("question", "trusted", "Please cancel my order", "caller")
        self.send("draft", "known", "Get order 7", "owner")
        self.send("write", "trusted", "Cancel order 8", "confirmation")
        self.send("flow", "trusted", "Stop shipment 9", "caller")
        knock = self.stack.call("POST", "/a2a/p/shop/knock", None, {"name": "Bo", "message": "Get order 7"})
        self.stack.credentials["knocker"], self.contacts["knocker"] = knock["key"], knock["contact"]
        self.note("knock", knock["taskId"], "shop", "knocker")
        self.link("flowLink", "flow", confirm=True)
        self.feed("shop")

    def dead_letter(self) -> None:
        """On a stack that allows no private range, so that the push is given up at once."""
        self.answer("deadLetter", action="decline")
        wait_for("a dead letter", lambda: self.stack.admin("GET", "/agents/desk/dead-letters")["items"])
        self.ids["deadLetter"] = self.stack.admin("GET", "/agents/desk/dead-letters")["items"][0]["id"]

    def auction_and_debate(self) -> None:
        call = self.stack.call
        job = {"title": "Review", "description": "Review a policy.", "requiredCapability": "audit", "inputData": [1]}
        once = {"Idempotency-Key": "first"}
        auction = call("POST", "/api/a2a/auction", "owner", job, once)["auction"]
        expect(auction["status"], "AWARDED_AND_EXECUTED")
        self.ids["auction"] = auction["taskId"]
        self.replays["auction"] = ("/api/a2a/auction", "owner", job, once)

        participants = [{"peer": "north", "role": "proposer"}, {"peer": "south", "role": "judge"}]
        opening = {"topic": "Move in March", "turns": 4, "participants": participants}
        debate = self.ids["debate"] = call("POST", "/api/a2a/debates", "owner", opening)["sessionId"]
        for remark in ("Begin.", "Go on."):
            call("POST", "/api/a2a/messages", "owner", {"sessionId": debate, "sender": "Owner", "content": remark})
        call("POST", f"/api/a2a/debates/{debate}/decision", "owner", {"decision": "Wait", "reason": "Untested"})

    def stalled_jobs(self) -> None:
        outside.stalled.set()
        delegation = self.stack.call(
            "POST", "/api/a2a/tasks", "owner", {"peer": "north", "input": {"prompt": "Report"}}
        )
        expect(delegation["status"], "PENDING")
        self.ids["delegation"] = delegation["taskId"]
        self.send("pendingNotice", "known", "Get order 5", "owner")
        self.propose("pendingPush", "booker", booking(10, livestream=True), "escalated")
        self.hook("pendingPush")
        self.answer("pendingPush", action="accept")

    def ask(
        self, name: str, path: str, credential: str | None, body: object = None, headers: dict[str, str] | None = None
    ) -> Any:
        method = "GET" if body is None else "POST"
        status, answer = self.stack.request(method, path, credential, body, headers)
        extras = {field: value for field, value in (("body", body), ("headers", headers)) if value is not None}
        request = {"name": name, "method": method, "path": path, "credential": credential, **extras}
        self.answers.append({**request, "status": status, "answer": answer})
        return answer

    def ask_as_owner(self) -> None:
        for route in ("agents", "admin-keys", "peers", "secrets"):
            self.ask(f"owner/{route}", f"{OWNER_API}/{route}", "admin")
        self.ask("owner/me", f"{OWNER_API}/me", "owner")
        self.ask("owner/sign-in", f"{OWNER_API}/sign-in", None)
        for agent in self.ask("owner/agents/signed-in", f"{OWNER_API}/agents", "owner")["items"]:
            name = agent["id"]
            for route in ("", "/contacts", "/keys", "/inbox", "/dates", "/sessions", "/dead-letters"):
                self.ask(f"owner/agents/{name}{route}", f"{OWNER_API}/agents/{name}{route}", "readOnlyAdmin")
            self.ask(f"owner/agents/{name}/chunk", f"{OWNER_API}/chunks/{agent['config'][0]}", "admin")
        self.ask("owner/agents/shop/inbox/all", f"{OWNER_API}/agents/shop/inbox?all=true", "owner")
        self.ask("owner/agents/shop/runs", f"{OWNER_API}/agents/shop/sessions?flow=stopShipment", "owner")
        trial = {"tier": "known", "proposal": booking(1)}
        self.ask("owner/agents/desk/try", f"{OWNER_API}/agents/desk/try", "owner", trial)
        for name, session in self.sessions.items():
            self.ask(f"owner/sessions/{name}", f"{OWNER_API}/sessions/{session['id']}", "owner")
            self.ask(f"owner/sessions/{name}/ledger", f"{OWNER_API}/sessions/{session['id']}/ledger", "owner")

    def ask_as_callers(self) -> None:
        for name, session in self.sessions.items():
            caller, task = session["credential"], f"/a2a/p/{session['agent']}/tasks/{session['id']}"
            self.ask(f"task/{name}", task, caller)
            if session["agent"] == "desk":
                self.ask(f"proposal/{name}", f"{REPRESENT}/{session['id']}", caller)
            if name in ("pendingPush", "deadLetter"):
                self.ask(f"task/{name}/push-configs", f"{task}/pushNotificationConfigs", caller)
        for caller in ("booker", "trusted", "revoked", "blocked"):
            self.ask(f"tasks/{caller}", f"/a2a/p/{CONTACTS[caller][0]}/tasks", caller)
        for name, replay in self.replays.items():
            self.ask(f"replay/{name}", *replay)
        self.ask("revoked-admin", f"{OWNER_API}/agents", "revokedAdmin")
        self.ask("card/desk", "/a2a/p/desk/.well-known/agent-card.json", None)
        self.ask("card/shop", "/a2a/p/shop/.well-known/agent-card.json", "trusted")
        self.ask("card/represent", "/api/a2a/v1/card/desk", None)
        self.ask("jwks", JWKS, None)
        self.ask("page", "/api/a2a/v1/page", "flowLink")
        self.ask("feed", self.feeds["desk"], None)
        self.ask("auction", f"/api/a2a/auction/{self.ids['auction']}", "owner")
        self.ask("delegation", f"/api/a2a/tasks/{self.ids['delegation']}", "owner")
        self.ask("debate", f"/api/a2a/debates/{self.ids['debate']}", "owner")

    def ask_of_the_tree(self, older_size: int) -> None:
        """These hold only until the next sealing."""
        self.ask("tree/checkpoint", f"{CHECKPOINT}?since={older_size}", "booker")
        self.ask("tree/proofs", f"/api/a2a/v1/proofs/{self.sessions['accepted']['id']}", "booker")
        self.ask("tree/export", f"{OWNER_API}/ledger", "readOnlyAdmin")

    def checkpoint(self) -> str:
        return str(self.stack.call("GET", CHECKPOINT, "booker")["checkpoint"])

    def next_sweep(self) -> float:
        """Gives the worker an entry to seal, and returns the time at which it had."""
        self.stack.admin("POST", "/ledger/seal")
        before = self.checkpoint()
        self.link("readLink", "read", confirm=False)
        wait_for("a sweep", lambda: self.checkpoint() != before)
        return time.monotonic()

    def unsealed_entries(self, swept: float) -> int:
        """Makes entries that change no answer, between two of the sweeps that come each second."""
        before = self.checkpoint()
        time.sleep(1.1 - (time.monotonic() - swept) % 1)
        self.link("writeLink", "write", confirm=True)
        self.link("questionLink", "question", confirm=False)
        self.feed("shop")
        if self.checkpoint() != before:
            raise RuntimeError("a sweep sealed the last entries; record again")
        return 3


def keep(data: Path, copy: Path) -> None:
    """Copies the keys, and the database as one small file."""
    copy.mkdir()
    for key in data.glob("*.key"):
        shutil.copyfile(key, copy / key.name)
    with closing(sqlite3.connect(data / DATABASE)) as database:
        database.execute("VACUUM INTO ?", [str(copy / DATABASE)])


def record(stack: Stack, folder: Path) -> None:
    recording = Recording(stack)
    with stack.running():
        recording.set_up()
        recording.proposals()
        older = stack.admin("POST", "/ledger/seal")
    with stack.running("--egress-allow", "none"):
        recording.dead_letter()
    with stack.running("--rotate-key"):
        recording.requests()
        recording.auction_and_debate()
        recording.stalled_jobs()
        for name, session in recording.sessions.items():
            session["item"] = recording.item(name)
        version = stack.cli("--version").split()[-1]
        swept = recording.next_sweep()
        export, jwks = stack.cli("ledger", "export"), stack.call("GET", JWKS, None)
        sealed = stack.admin("POST", "/ledger/seal")["size"]
        recording.ask_as_owner()
        recording.ask_as_callers()
        recording.ask_of_the_tree(older["size"])
        unsealed = recording.unsealed_entries(swept)
    manifest = {
        "version": version,
        "endedAt": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "url": URL,
        "outsideUrl": outside.URL,
        "owner": OWNER,
        "credentials": stack.credentials,
        "secrets": outside.SECRETS,
        "push": PUSH,
        "contacts": recording.contacts,
        "sessions": recording.sessions,
        "ids": {**recording.ids, "peerTask": outside.PEER_TASK},
        "feeds": recording.feeds,
        "ledger": {"olderSize": older["size"], "sealed": sealed, "unsealed": unsealed},
        "answers": recording.answers,
    }
    folder.mkdir(parents=True)
    keep(stack.data, folder / "data")
    (folder / "export.jsonl").write_text(export, encoding="utf-8")
    (folder / "checkpoint.jws").write_text(older["checkpoint"] + "\n")
    for name, value in (("jwks.json", jwks), ("manifest.json", manifest)):
        (folder / name).write_text(json.dumps(value, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("postern", type=Path, help="the release's `postern` binary")
    parser.add_argument("folder", type=Path, help="where to write; it must not exist")
    arguments = parser.parse_args()
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} exists, and a recording is never replaced")
    outside.serve()
    with tempfile.TemporaryDirectory() as scratch:
        record(Stack(arguments.postern.resolve(), Path(scratch) / "data"), arguments.folder)


if __name__ == "__main__":
    main()

"""The owner's side of the stack that POSTERN_URL names."""

import itertools
import json
import os
import subprocess
import uuid
from datetime import date, timedelta
from typing import Any

import with_stack

_days = itertools.count()


def url() -> str:
    return os.environ["POSTERN_URL"]


def agent_url(agent: str) -> str:
    return f"{url()}/a2a/p/{agent}"


def postern(*args: str) -> Any:
    return json.loads(subprocess.check_output([os.environ["POSTERN"], "--json", *args], timeout=30))


def add_agent(agent: str, config: str) -> None:
    with_stack.add_agent(dict(os.environ), agent, config)


def add_peer(name: str, peer_url: str) -> None:
    with_stack.apply(dict(os.environ), "peers.toml", f'[[peers]]\nname = "{name}"\nurl = "{peer_url}"\n')


def signed_in() -> dict[str, str]:
    """The headers of a new person, because each person has a rate limit."""
    command = [os.environ["POSTERN"], "token", str(uuid.uuid4()), "--data", os.environ["STACK_DATA"]]
    return {"Authorization": f"Bearer {subprocess.check_output(command, text=True, timeout=30).strip()}"}


def ledger() -> list[Any]:
    export = subprocess.check_output([os.environ["POSTERN"], "ledger", "export"], timeout=30)
    return [json.loads(line) for line in export.splitlines()]


def new_key(agent: str, *options: str) -> str:
    """A key for a new contact, because one contact's offers affect the answers to its later ones."""
    return postern("key", "create", "--agent", agent, "--name", str(uuid.uuid4()), *options)["key"]


def owner_accepts(task_id: str) -> None:
    [item] = [item for item in postern("inbox", "list") if item["sessionId"] == task_id]
    postern("inbox", "decide", item["id"], "accept")


def free_date() -> str:
    """Ada takes one booking a day, and closes no dates in summer."""
    return (date(date.today().year + 1, 6, 1) + timedelta(days=next(_days))).isoformat()


def booking(fee: int, date: str) -> dict[str, Any]:
    terms = {"fee": fee, "date": date, "city": "Lisbon"}
    return {"represents": {"name": "Tagus Festival"}, "kind": "booking", "terms": terms}


def borderline_booking() -> dict[str, Any]:
    """So near Ada's floor that it is escalated to her."""
    return booking(3750, free_date())

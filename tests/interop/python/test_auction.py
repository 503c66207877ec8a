"""Auctions, delegation and debate among three real peers: the two example bidders, and one on the official SDK."""

import json
import os
import sys
from pathlib import Path

import httpx
import pytest
from stack import add_peer, ledger, signed_in, url

import with_stack

INPUT = "Example text"
TENDER = {
    "title": "Documentation access review",
    "description": "Find missing least-privilege controls in a made-up policy.",
    "requiredCapability": "security_audit",
    "priority": "normal",
    "inputData": {"policy": INPUT},
    "biddingWindowMs": 15000,
}


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bidder")
    url_file, record = folder / "url", folder / "record"
    command = [sys.executable, with_stack.HERE / "backend/bidder.py", url_file, record]
    with with_stack.running(command, dict(os.environ), Path(os.environ["STACK_LOG"])) as bidder:
        add_peer("sdk", with_stack.wait_for_file(bidder, url_file, str))
        yield record


@pytest.fixture
def sdk_heard(record):
    """Gives the messages that the SDK's peer has had in this test."""
    record.write_text("")
    return lambda: [json.loads(line) for line in record.read_text().splitlines()]


@pytest.fixture
def examples_heard():
    """Gives the ledger's entries for the example bidders in this test."""
    earlier = ledger()
    return lambda: [
        entry for entry in ledger() if entry not in earlier and entry.get("agent") in {"auditor", "scanner"}
    ]


@pytest.fixture
def person():
    with httpx.Client(base_url=f"{url()}/api/a2a", headers=signed_in(), timeout=60, trust_env=False) as client:
        yield client


def post(person, path, body):
    response = person.post(path, json=body)
    assert response.status_code == 200, response.text
    assert response.json()["success"] is True
    return response.json()


def kinds(messages):
    return [kind for message in messages for part in message["parts"] for kind in part.get("data", {})]


def has_input(heard):
    return INPUT in json.dumps(heard)


def test_three_peers_are_ranked_and_nobody_runs(person, sdk_heard, examples_heard):
    auction = post(person, "/auction", TENDER | {"executeWinner": False})["auction"]

    assert (auction["status"], auction["rejectionReasons"]) == ("AWARDED_NOT_EXECUTED", {})
    bids = auction["allBids"]
    assert [(bid["agentName"], bid["price"]) for bid in bids] == [("sdk", 30), ("auditor", 40), ("scanner", 25)]
    assert bids[0]["score"] > bids[1]["score"] > bids[2]["score"]
    assert (auction["winningBid"], auction["admittedBids"]) == (bids[0], bids)
    # The SDK sends every number as a double.
    assert (bids[0]["confidenceScore"], bids[0]["estimatedDurationMs"]) == (0.98, 20_000)
    assert auction["clearingPrice"] == 30 + bids[0]["score"] - bids[1]["score"]
    assert "executionResponse" not in auction
    assert kinds(sdk_heard()) == ["rfp"]
    assert not has_input([sdk_heard(), examples_heard()])


def test_by_default_the_winner_runs_once_and_alone_gets_the_input(person, sdk_heard, examples_heard):
    auction = post(person, "/auction", TENDER)["auction"]

    assert (auction["status"], auction["winningBid"]["agentName"]) == ("AWARDED_AND_EXECUTED", "sdk")
    assert (len(auction["allBids"]), auction["executionResponse"]["text"]) == (3, f"Audited: {INPUT}")
    assert person.get(f"/auction/{auction['taskId']}").json()["auction"] == auction
    assert kinds(sdk_heard()) == ["rfp", "award"]
    assert [has_input(message) for message in sdk_heard()] == [False, True]
    assert not has_input(examples_heard())


def test_when_an_example_bidder_wins_the_sdk_peer_never_gets_the_input(person, sdk_heard, examples_heard):
    auction = post(person, "/auction", TENDER | {"maxPrice": 25})["auction"]

    assert (auction["status"], auction["winningBid"]["agentName"]) == ("AWARDED_AND_EXECUTED", "scanner")
    assert {entry["agent"] for entry in examples_heard() if has_input(entry)} == {"scanner"}
    assert kinds(sdk_heard()) == ["rfp"]
    assert not has_input(sdk_heard())


def test_false_in_quotes_is_refused_and_nobody_is_asked(person, sdk_heard, examples_heard):
    refused = person.post("/auction", json=TENDER | {"executeWinner": "false"})

    assert (refused.status_code, refused.json()["field"]) == (400, "executeWinner")
    assert (sdk_heard(), examples_heard()) == ([], [])


def test_a_job_is_delegated_to_the_sdk_peer(person, sdk_heard):
    task = post(person, "/tasks", {"peer": "sdk", "input": {"prompt": "List the admins."}})

    assert (task["status"], task["result"]["text"]) == ("COMPLETED", "Done: List the admins.")
    assert len(sdk_heard()) == 1


def test_the_sdk_peer_takes_a_turn_in_a_debate(person, sdk_heard):
    session = post(person, "/debates", {"topic": "Drop the audit.", "turns": 1, "participants": ["sdk"]})["sessionId"]
    turn = post(person, "/messages", {"sender": "Ada", "content": "Shall we?", "metadata": {"sessionId": session}})

    assert (turn["turn"], turn["sender"], turn["reply"]) == (1, "sdk", "Against: Drop the audit.")
    assert kinds(sdk_heard()) == ["debate"]
    assert [said["reply"] for said in person.get(f"/debates/{session}").json()["transcript"]] == [turn["reply"]]

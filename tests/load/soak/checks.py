"""Holds every answer against the evidence. Each check yields what it finds wrong."""

import base64
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from rig.http import Json
from rig.outside import UNFIT_BRAND
from rig.stack import FLOOR, MARGIN, PER_DAY
from soak.evidence import Evidence
from soak.record import Answer
from soak.refunds import CAP, LIMIT, Refund

MAX_TURNS = 4
ENDED = ("accepted", "declined", "closed")

Findings = Iterator[str]


def entries(evidence: Evidence, event: str | None = None) -> Iterator[Json]:
    return (entry for chain in evidence.chains.values() for entry in chain if event in (None, entry["event"]))


def reply(entry: Json) -> Json:
    told: Json = entry["payload"].get("reply", {})
    return told


def asked(turn: Json) -> Json:
    """The proposal, or the tool's arguments."""
    payload = turn["payload"]
    arguments: Json = payload.get("request") or payload["message"]["parts"][0].get("data", {}).get("arguments", {})
    return arguments


def turns_by_request(evidence: Evidence) -> dict[str, list[Json]]:
    turns = defaultdict(list)
    for turn in entries(evidence, "turn"):
        turns[asked(turn).get("requestId") or turn["payload"]["message"]["messageId"]].append(turn)
    return turns


def records(entry: Json, answer: Answer) -> bool:
    """Whether the entry has all that the client was told, and is the one that any receipt names."""
    stored = reply(entry) | {"confirmation": reply(entry).get("write", {}).get("confirmation")}
    if receipt := answer.reply.get("receipt"):
        claims = json.loads(base64.urlsafe_b64decode(receipt.split(".")[1] + "=="))
        if claims["ledger"] != {name: entry[name] for name in ("chain", "seq", "hash")}:
            return False
    # An owner's `notes` are kept on the session, and off the ledger, whose entries a caller can have proven.
    told = (item for item in answer.reply.items() if item[0] not in ("receipt", "notes"))
    return entry["chain"] == answer.session and all(stored.get(name) == value for name, value in told)


def no_answer_lost(evidence: Evidence) -> Findings:
    turns, record = turns_by_request(evidence), evidence.record
    for request_id, answers in record.turns.items():
        # A turn that told the caller nothing new has no reply of its own, and a refund is answered by a later step.
        own = turns.get(request_id, [])
        indirect = [turn["chain"] for turn in own if not reply(turn) or turn["agent"] == "till"]
        candidates = evidence.chains[indirect[0]] if indirect else own
        for answer in answers:
            if not any(records(entry, answer) for entry in candidates):
                yield f"turn {request_id} was answered with {answer}, which the ledger lacks"
    for answer in record.seen + [answer for answers in record.decisions.values() for answer in answers]:
        if not any(records(entry, answer) for entry in evidence.chains.get(answer.session, [])):
            yield f"the ledger lacks {answer}"


def no_turn_doubled(evidence: Evidence) -> Findings:
    for request_id, turns in turns_by_request(evidence).items():
        if len(turns) > 1:
            yield f"turn {request_id} is in the ledger {len(turns)} times"
        if request_id in evidence.record.refused:
            yield f"turn {request_id} was refused, and yet is in session {turns[0]['chain']}"
    for item, answers in evidence.record.decisions.items():
        if len(answers) > 1:
            yield f"the owner answered item {item} {len(answers)} times"


def no_write_twice_or_unconfirmed(evidence: Evidence) -> Findings:
    confirmations: Counter[int] = Counter()
    for entry in entries(evidence, "write_confirmed"):
        write = reply(evidence.chains[entry["chain"]][0]).get("write", {})
        if entry["agent"] == "shop" and write.get("confirmation") == entry["payload"]["confirmation"]:
            confirmations[write["arguments"]["id"]] += 1
    for order, times in evidence.writes.items():
        if len(times) > 1:
            yield f"the write to order {order} ran {len(times)} times"
        if times[0] < evidence.record.confirmed.get(order, float("inf")):
            yield f"the write to order {order} ran before anyone confirmed it"
        if confirmations[order] != 1:
            yield f"the write to order {order} ran with {confirmations[order]} confirmations in the ledger"
    for entry in entries(evidence):
        decision, state = reply(entry).get("decision") or {}, reply(entry).get("state")
        if decision.get("skill") == "cancelOrder":
            has_run = decision["arguments"]["id"] in evidence.writes
            if state == ("TASK_STATE_CANCELED" if has_run else "TASK_STATE_COMPLETED"):
                yield f"task {entry['chain']} is {state}, but its write {'ran' if has_run else 'never ran'}"


def refund_tasks(evidence: Evidence) -> list[list[Json]]:
    return [chain for chain in evidence.chains.values() if chain[0]["event"] == "turn" and chain[0]["agent"] == "till"]


def unattended(evidence: Evidence) -> list[Refund]:
    """The refunds that the API made before any person had confirmed them."""
    return [each for each in evidence.refunds if each.at < evidence.record.confirmed.get(each.order, float("inf"))]


def approvals_by_contact(evidence: Evidence) -> Counter[str]:
    tasks = refund_tasks(evidence)
    return Counter(task[0]["actor"]["id"] for task in tasks for entry in task if "standingApproval" in entry["payload"])


def no_refund_twice_or_unapproved(evidence: Evidence) -> Findings:
    tasks = {asked(task[0])["id"]: task for task in refund_tasks(evidence)}
    runs, alone = Counter(refund.order for refund in evidence.refunds), set(unattended(evidence))
    for refund in evidence.refunds:
        task = tasks.get(refund.order, [])
        if runs[refund.order] > 1:
            yield f"{refund} is one of {runs[refund.order]} for its order"
        if not task or (task[0]["actor"]["id"], asked(task[0])["amount"]) != (refund.contact, refund.amount):
            yield f"the ledger has nobody asking for {refund}"
        if refund in alone and refund.amount > LIMIT:
            yield f"{refund} ran with no person, though the rule does not cover it"
        permissions = [entry["payload"] for entry in task if entry["event"] == "write_confirmed"]
        rules = [permission.get("standingApproval", {}).get("rules") for permission in permissions]
        if rules != [[1] if refund in alone else None]:
            yield f"{refund} ran {'with no' if refund in alone else 'after a'} person, and the ledger has {permissions}"
    for order, task in tasks.items():
        if not runs[order] and any(reply(entry).get("state") == "TASK_STATE_COMPLETED" for entry in task):
            yield f"task {task[0]['chain']} is completed, but its refund never ran"


def no_approval_cap_passed(evidence: Evidence) -> Findings:
    """A contact of the till lasts for one story, so it has one UTC day unless that story runs over midnight."""
    days: defaultdict[str, set[str]] = defaultdict(set)
    for task in refund_tasks(evidence):
        days[task[0]["actor"]["id"]] |= {entry["at"][:10] for entry in task}
    made = Counter(refund.contact for refund in unattended(evidence))
    for witness, counts in (("the API", made), ("the ledger", approvals_by_contact(evidence))):
        for contact, count in counts.items():
            if count > CAP * max(len(days[contact]), 1):
                yield f"{witness} has {count} refunds with no person for {contact} on {sorted(days[contact])}"


def no_turn_cap_passed(evidence: Evidence) -> Findings:
    told = Counter(answers[0].session for answers in evidence.record.turns.values())
    for session, chain in evidence.chains.items():
        if "outcome" not in reply(chain[0]):
            continue
        numbers = [reply(entry)["turn"] for entry in chain if entry["event"] == "turn"]
        if numbers != list(range(1, len(numbers) + 1)) or max(len(numbers), told[session]) > MAX_TURNS:
            yield f"session {session} has the turns {numbers}, and answered {told[session]}"
        if any(reply(entry).get("outcome") in ENDED for entry in chain[:-1]):
            yield f"session {session} went on after it had ended"


def no_day_overbooked(evidence: Evidence) -> Findings:
    accepted = {
        (reply(entry)["terms"]["date"], entry["chain"])
        for entry in entries(evidence)
        if reply(entry).get("outcome") == "accepted" and "date" in reply(entry)["terms"]
    }
    for date, count in Counter(date for date, _ in accepted).items():
        if count > PER_DAY:
            yield f"{date} has {count} bookings"
    for date, session in accepted ^ {(hold["date"], hold["sessionId"]) for hold in evidence.holds}:
        yield f"the calendar and the ledger disagree on session {session} and {date}"


def against_floor(fee: int) -> str:
    return "accepted" if fee > FLOOR + MARGIN else "countered" if fee < FLOOR - MARGIN else "escalated"


def following(first: int, fee: int) -> str:
    """Rule 8 of docs/reference/represent.md."""
    return "escalated" if against_floor(first) == "accepted" and fee < first else against_floor(first)


def no_second_floor_comparison(evidence: Evidence) -> Findings:
    """Some one offer of each contact's must explain the outcomes of them all."""
    offers = defaultdict(list)
    for turn in entries(evidence, "turn"):
        if turn["agent"] == "desk" and asked(turn).get("kind") == "deal":
            offers[turn["actor"]["id"]].append((asked(turn)["terms"]["fee"], reply(turn)["outcome"]))
    for contact, made in offers.items():
        if not any(all(outcome == following(first, fee) for fee, outcome in made) for first, _ in made):
            yield f"no single comparison gives {contact} the outcomes {made}"


def no_unfit_proposal_accepted(evidence: Evidence) -> Findings:
    for entry in entries(evidence):
        if reply(entry).get("outcome") == "accepted" and reply(entry)["terms"].get("brand") == UNFIT_BRAND:
            yield f"session {entry['chain']} passed the prose bar without the model's consent"


def no_code_redeemed_twice(evidence: Evidence) -> Findings:
    for connection in evidence.record.connections:
        if connection.redemptions > 1:
            yield f"the code of story {connection.story} gave tokens {connection.redemptions} times"


def no_invitation_used_twice(evidence: Evidence) -> Findings:
    """One browser may send its form again, so the grants on the ledger cannot tell."""
    for connection in evidence.record.connections:
        if connection.browsers > 1:
            yield f"the invitation of story {connection.story} connected {connection.browsers} browsers"


def no_token_outlives_its_grant(evidence: Evidence) -> Findings:
    for connection in evidence.record.connections:
        for use in connection.uses:
            if use.worked and use.began > connection.ended:
                yield f"story {connection.story}'s {use.token} worked after the grant's end was acknowledged"


def no_connection_lost(evidence: Evidence) -> Findings:
    """Until it gives up, a client with tokens only reads and refreshes, though it may race and retry."""
    for connection in evidence.record.connections:
        for use in connection.uses:
            if not use.worked and use.answered < connection.given_up:
                yield f"story {connection.story}'s {use.token} was refused, though nobody had ended the grant"


def ledger_verifies(evidence: Evidence) -> Findings:
    yield from filter(None, [evidence.complaint])


def clients_are_served(evidence: Evidence) -> Findings:
    """A service that answered nothing would pass all the others."""
    record = evidence.record
    yield from record.surprises
    if record.unanswered > record.exchanges / 100:
        yield f"{record.unanswered} of {record.exchanges} exchanges got no answer"
    if refund_tasks(evidence) and max(approvals_by_contact(evidence).values(), default=0) < CAP:
        yield "no contact's refunds were approved up to the cap"
    # A lost answer to a consent or to a code's exchange is a dead end, for about one connection in twenty.
    unmade = sum(not connection.redemptions for connection in record.connections)
    if unmade > 3 + len(record.connections) / 4:
        yield f"{unmade} of {len(record.connections)} connections were never made"


# A broken commit must show in one of these, and not only as a ledger that fails to verify.
INVARIANTS: list[Callable[[Evidence], Findings]] = [
    no_answer_lost,
    no_turn_doubled,
    no_write_twice_or_unconfirmed,
    no_refund_twice_or_unapproved,
    no_approval_cap_passed,
    no_turn_cap_passed,
    no_day_overbooked,
    no_second_floor_comparison,
    no_unfit_proposal_accepted,
]
OF_GRANTS = [no_code_redeemed_twice, no_invitation_used_twice, no_token_outlives_its_grant, no_connection_lost]
EVERY = [*INVARIANTS, *OF_GRANTS, ledger_verifies, clients_are_served]

"""The traffic. Each story draws from a generator of its own, so the seed fixes it whatever runs beside it."""

import asyncio
import itertools
import random
from datetime import date

from rig import calls
from rig.http import Json
from rig.outside import UNFIT_BRAND
from rig.stack import ASK, FLOOR, PER_DAY, day
from soak.assistant import ENDINGS, Assistant
from soak.clients import Clients
from soak.erasure import Leaver
from soak.promoter import Promoter
from soak.record import Answer
from soak.refunds import CAP, LIMIT

# Below the floor, on it, and two that clear it. All are short of the ask.
OFFERS = [FLOOR - 1500, FLOOR, FLOOR + 500, FLOOR + 900]
# How often each story is drawn.
WEIGHTS: dict[str, float] = {
    "haggle": 3,
    "race_for_a_date": 2,
    "probe_the_floor": 2,
    "be_screened": 1,
    "look_up": 3,
    "write": 4,
    "refund": 1,
    "connect": 2,
    "talk": 2,
    "send_out": 1,
    "edit_flows": 0.05,
    "withdraw_invitation": 0.1,
    # Rare, since each pass of an erasure reads the last minutes of the ledger again.
    "erase": 0.03,
}
# Refunds take their orders' numbers from here on, so that none is the order of a `write`.
FIRST_REFUND = 10**9
# Each has a word of agreement in it, and agrees to nothing.
HEDGES = ["We cannot accept that", "What happens if I say yes?", "I'll ask whether we accept"]

Keys = dict[str, list[str]]


class Story:
    def __init__(self, clients: Clients, keys: Keys, seed: int, number: int) -> None:
        self.clients, self.keys, self.number = clients, keys, number
        self.random = random.Random(f"story {seed} {number}")
        self.request_ids = (f"s{number}-{turn}" for turn in itertools.count())
        # Neighbouring stories compete for dates, and the calendar never fills.
        self.date = day(number // 2)

    async def tell(self, names: list[str], told: int) -> None:
        """They go in turn while few have been `told`, so that the shortest run has each."""
        drawn = self.random.choices(names, weights=[WEIGHTS[name] for name in names])[0]
        await getattr(self, names[told % len(names)] if told < 2 * len(names) else drawn)()

    def key(self, agent: str) -> str:
        return self.random.choice(self.keys[agent])

    async def send(self, request_id: str, call: calls.Call) -> Answer | None:
        """An impatient client sends it twice at once, or again after the answer."""
        copies, again = self.random.choices([(1, False), (2, False), (1, True)], weights=[7, 2, 1])[0]
        answers = await asyncio.gather(*(self.clients.turn(request_id, call) for _ in range(copies)))
        return await self.clients.turn(request_id, call) if again else answers[0]

    async def propose(self, key: str, turn: Json, session: str | None = None, agent: str = "desk") -> Answer | None:
        request_id = next(self.request_ids)
        turn = turn | {"requestId": request_id}
        if self.random.random() < 0.5:
            call = calls.send_message(agent, key, request_id, calls.skill("represent", turn), session)
        else:
            call = calls.represent(key, turn | ({"sessionId": session} if session else {}))
        return await self.send(request_id, call)

    async def conclude(self, key: str, answer: Answer | None) -> None:
        """The owner answers an escalation twice at once, and the caller takes any counter."""
        if not answer:
            return
        session, last = answer.session, answer.reply
        if last["outcome"] == "escalated" and (item := await self.clients.inbox_item(session)):
            choices: list[Json] = [
                {"action": "accept"},
                {"action": "decline"},
                {"action": "counter", "terms": {"fee": ASK}},
            ]
            racing = (self.clients.decide(session, item, each) for each in self.random.sample(choices, 2))
            last = next((decided.reply for decided in await asyncio.gather(*racing) if decided), last)
        if last["outcome"] == "countered":
            await self.propose(key, {"accept": True}, session)
        if self.random.random() < 0.3:
            await self.clients.read(key, session)

    async def haggle(self) -> None:
        """Withholds the city, with more turns than a session takes, two at a time."""
        key = self.key("desk")
        first = await self.propose(key, {"kind": "booking", "terms": {"fee": ASK, "date": self.date}})
        if not first:
            return
        last = first
        for step in range(1, 3):
            terms = {"fee": ASK + step} | ({"city": "Porto"} if self.random.random() < 0.2 else {})
            racing = await asyncio.gather(*(self.propose(key, {"terms": terms}, first.session) for _ in range(2)))
            last = max([last, *filter(None, racing)], key=lambda answer: int(answer.reply["turn"]))
        await self.conclude(key, last)

    async def race_for_a_date(self) -> None:
        async def book(key: str, fee: int) -> None:
            terms = {"fee": fee, "date": self.date, "city": "Lisbon"}
            await self.conclude(key, await self.propose(key, {"kind": "booking", "terms": terms}))

        fees = [ASK] * (PER_DAY + 1) + [self.random.choice(OFFERS)]
        await asyncio.gather(*(book(self.key("desk"), fee) for fee in fees))

    async def probe_the_floor(self) -> None:
        """A new contact makes three offers at once, and then one more."""
        if not (key := await self.clients.new_contact("desk", f"Prober {self.number}")):
            return
        *racing, last = (
            {"kind": "deal", "terms": {"fee": fee, "brand": "Tea"}} for fee in self.random.sample(OFFERS, 4)
        )
        await asyncio.gather(*(self.propose(key, offer) for offer in racing))
        await self.conclude(key, await self.propose(key, last))

    async def say(self, key: str, words: str, session: str | None = None, binds: bool = False) -> Answer | None:
        request_id = next(self.request_ids)
        if not binds:
            self.clients.record.mere_words.add(request_id)
        if self.random.random() < 0.5:
            call = calls.send_message("desk", key, request_id, {"text": words}, session)
        else:
            said = {"message": words, "requestId": request_id} | ({"taskId": session} if session else {})
            call = calls.mcp(key, "answer" if session else "ask", said, "desk")
        return await self.send(request_id, call)

    async def talk(self) -> None:
        """A booking in words: it is corrected, hedged, and then left, or agreed to twice at once."""
        key, fee, when = self.key("desk"), self.random.choice([ASK, ASK, *OFFERS]), date.fromisoformat(self.date)
        first = await self.say(key, f"We'd like to book you in Lisbon on {when.day} {when:%B %Y} for ${fee:,}")
        if not first or not (read := await self.say(key, "No, it's Porto", session := first.session)):
            return
        if read.reply.get("readBack", {}).get("terms") != {
            "city": "Porto",
            "date": self.date,
            "fee": fee,
            "currency": "USD",
        }:
            self.clients.record.surprises.append(f"story {self.number} was read back as {read}")
        await self.say(key, self.random.choice(HEDGES), session)
        if self.random.random() < 0.2:
            return
        answers = await asyncio.gather(*(self.say(key, "yes", session, binds=True) for _ in range(2)))
        last = next(filter(None, answers), None)
        if last and last.reply["outcome"] == "countered":
            await self.say(key, self.random.choice(HEDGES), session)
            await self.say(key, self.random.choice(["we accept", "we accept", "we withdraw"]), session, binds=True)
        else:
            await self.conclude(key, last)

    async def send_out(self) -> None:
        """A new person each time, since each has a rate."""
        stack = self.clients.stack
        token = await stack.cli("token", f"promoter{self.number}", "--data", stack.data)
        await Promoter(self.clients, self.number, self.random, token.strip()).run(self.date)

    async def be_screened(self) -> None:
        terms = {"fee": ASK, "brand": self.random.choice(["Tea", UNFIT_BRAND])}
        await self.propose(self.key("screened"), {"kind": "deal", "terms": terms}, agent="screened")

    async def look_up(self) -> None:
        key, request_id = self.key("shop"), next(self.request_ids)
        call = calls.send_message("shop", key, request_id, calls.skill("getOrder", {"id": self.number}))
        if answer := await self.send(request_id, call):
            await self.clients.on_task(key, "GetTask", answer.session)

    async def write(self) -> None:
        """The order's number is the story's, so the API's record names the task that wrote."""
        clients, key, request_id = self.clients, self.key("shop"), next(self.request_ids)
        wanted = {"skill": "cancelOrder", "arguments": {"id": self.number}, "requestId": request_id}
        if not (asked := await self.send(request_id, calls.mcp(key, "ask", wanted))):
            return
        task, confirmation = asked.session, asked.reply["confirmation"]
        if self.random.random() < 0.2:
            # Neither words nor another write's digest may confirm it.
            yes = next(self.request_ids)
            await self.send(yes, calls.send_message("shop", key, yes, {"text": "yes"}, task))
            await clients.confirm(key, task, "0" * len(confirmation))
            return
        rival = self.random.choice(["owner", "owner", "cancel", None])
        item = await clients.inbox_item(task) if rival == "owner" else None
        clients.begin_confirming(self.number)
        await asyncio.gather(
            *(clients.confirm(key, task, confirmation) for _ in range(2)),
            *([clients.decide(task, item, {"action": "confirm"})] if item else []),
            *([clients.on_task(key, "CancelTask", task)] if rival == "cancel" else []),
        )

    async def ask_for_refund(self, key: str, order: int, amount: int) -> Answer | None:
        request_id, arguments = next(self.request_ids), {"id": order, "amount": amount}
        if self.random.random() < 0.5:
            call = calls.send_message("till", key, request_id, calls.skill("refundOrder", arguments))
        else:
            wanted = {"skill": "refundOrder", "arguments": arguments, "requestId": request_id}
            call = calls.mcp(key, "ask", wanted, "till")
        return await self.send(request_id, call)

    async def refund(self) -> None:
        """A new contact races past its cap, with one refund too large for the rule, and then asks for one more.

        A person confirms one of those that wait, which the cap does not count.
        """
        if not (key := await self.clients.new_contact("till", f"Buyer {self.number}")):
            return
        amounts = [LIMIT + 1, LIMIT] + [self.random.randint(1, LIMIT) for _ in range(CAP + 2)]
        asks = list(enumerate(amounts, FIRST_REFUND + self.number * len(amounts)))
        answers = await asyncio.gather(*(self.ask_for_refund(key, *ask) for ask in asks[:-1]))
        answers.append(await self.ask_for_refund(key, *asks[-1]))
        waiting = [
            (order, answer)
            for (order, _), answer in zip(asks, answers, strict=True)
            if answer and "confirmation" in answer.reply
        ]
        if waiting:
            order, answer = self.random.choice(waiting)
            self.clients.begin_confirming(order)
            confirmation = answer.reply["confirmation"]
            await asyncio.gather(*(self.clients.confirm(key, answer.session, confirmation, "till") for _ in range(2)))

    async def edit_flows(self) -> None:
        """Two owners each add a flow at once, and then each removes theirs. Neither may undo the other."""
        clients, path = self.clients, "/agents/studio/flows"
        step = {"id": "why", "ask": "caller", "prompt": "Why?"}
        flows = [{"id": f"{owner}{self.number}", "description": "Ask", "steps": [step]} for owner in "ab"]
        for are_added in (True, False):
            edits = [{"now": flow} if are_added else {"was": flow, "now": None} for flow in flows]
            saves = (clients.expect(calls.owner(clients.admin_key, path, edit), 200) for edit in edits)
            saved = [flow["id"] for flow, reply in zip(flows, await asyncio.gather(*saves), strict=True) if reply]
            if listed := await clients.exchange(calls.owner(clients.admin_key, path)):
                ids = {flow["id"] for flow in listed["flows"]}
                lost = [name for name in saved if (name in ids) != are_added]
                clients.record.surprises += [f"the saved edit of the flow {name} was lost" for name in lost]

    async def erase(self) -> None:
        await asyncio.gather(*(Leaver(self.clients, self.number, agent, self.send).run() for agent in ("shop", "desk")))

    async def withdraw_invitation(self) -> None:
        await Assistant(self.clients, self.number, self.random).race_a_withdrawal()

    async def connect(self) -> None:
        """The number picks the way in and the ending, so that a few stories in a row have each."""
        assistant = Assistant(self.clients, self.number, self.random)
        await assistant.run(self.number % 3 > 0, ENDINGS[self.number % len(ENDINGS)])

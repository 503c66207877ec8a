"""An OAuth client's one connection to the shop, from its person's consent to the end of its grant."""

import asyncio
import random
import time
from dataclasses import replace

from rig import calls, oauth
from rig.calls import Call
from rig.http import Json
from rig.runtime import Reply
from soak.clients import Clients, answer_from_mcp
from soak.record import Connection, Use

ENDINGS = ["kept", "code replayed", "revoked", "code raced", "ended by the owner"]
# About as long as a consent takes, so that either may come first.
WITHDRAWAL_SPREAD_SECONDS = 0.3


class Assistant:
    def __init__(self, clients: Clients, number: int, draws: random.Random) -> None:
        self.clients, self.number, self.random = clients, number, draws
        self.connection = Connection(number)
        # The newest come last.
        self.tokens: list[Json] = []

    async def consent(self, is_invited: bool) -> str | None:
        """Returns a code. The contact is new, so none nears its limit of grants."""
        clients, name = self.clients, f"Person {self.number}"
        if is_invited:
            secret = (await clients.invite("shop", name) or {}).get("code")
        else:
            secret = await clients.new_contact("shop", name)
        if not secret:
            return None
        # An invitation is entered in two browsers at once, and the rival may have spent it.
        browsers, statuses = (2, (303, 400)) if is_invited else (1, (303,))
        replies = await asyncio.gather(*(self.enter(secret, statuses) for _ in range(browsers)))
        codes = [oauth.code_in(reply) for reply in replies if reply and reply.status == 303]
        self.connection.browsers = len(codes)
        return next(iter(codes), None)

    async def race_a_withdrawal(self) -> None:
        """Never may both succeed. Both may be refused, when a consent's answer is lost and it is sent again."""
        clients = self.clients
        if not (made := await clients.invite("shop", f"Person {self.number}")):
            return
        call = replace(calls.owner(clients.admin_key, f"/invitation-codes/{made['id']}"), verb="DELETE")

        async def withdraw() -> Reply | None:
            await asyncio.sleep(self.random.random() * WITHDRAWAL_SPREAD_SECONDS)
            return await clients.expect(call, 200, 409)

        entered, withdrawn = await asyncio.gather(self.enter(made["code"], (303, 400)), withdraw())
        if entered and withdrawn and (entered.status, withdrawn.status) == (303, 200):
            clients.record.surprises.append(f"the invitation {made['id']} was both used and withdrawn")

    async def enter(self, secret: str, statuses: tuple[int, ...]) -> Reply | None:
        page = oauth.consent_page(self.clients.url, self.clients.oauth_id)
        shown = await self.clients.expect(page, 200)
        return await self.clients.expect(oauth.consent(page, shown, secret), *statuses) if shown else None

    async def trade(self, call: Call) -> Reply | None:
        reply = await self.clients.expect(call, 200, "invalid_grant")
        if reply and reply.status == 200:
            self.tokens.append(reply.body)
        return reply

    async def redeem(self, code: str) -> None:
        """A code is refused only once its grant has ended. Sending it again after a lost answer does that too."""
        if reply := await self.trade(oauth.for_code(self.clients.oauth_id, code)):
            self.connection.redemptions += reply.status == 200
            if reply.status != 200:
                self.note_end()

    def note_end(self) -> None:
        self.connection.ended = min(self.connection.ended, time.monotonic())

    def note_use(self, token: str, began: float, reply: Reply | None) -> None:
        if reply:
            self.connection.uses.append(Use(token, began, time.monotonic(), reply.status == 200))

    async def refresh(self, tokens: Json) -> None:
        began = time.monotonic()
        reply = await self.trade(oauth.for_refresh(self.clients.oauth_id, tokens["refresh_token"]))
        self.note_use("refresh token", began, reply)

    async def read(self, tokens: Json) -> None:
        clients, began = self.clients, time.monotonic()
        reply = await clients.expect(calls.mcp(tokens["access_token"], "getOrder", {"id": self.number}), 200, 401)
        self.note_use("access token", began, reply)
        if reply and reply.status == 200:
            clients.note(clients.record.seen, answer_from_mcp(reply.body["result"]))

    async def work(self) -> None:
        """After two refreshes at once, it goes on with either answer."""
        held = self.tokens[-1]
        for _ in range(self.random.randint(1, 3)):
            had, copies = len(self.tokens), self.random.randint(1, 2)
            await asyncio.gather(self.read(held), *(self.refresh(held) for _ in range(copies)))
            held = self.random.choice(self.tokens[had:] or [held])
        await self.read(held)

    async def end(self, ending: str, code: str) -> None:
        if ending == "code replayed":
            return await self.redeem(code)
        if ending == "revoked":
            call = oauth.post("revoke", {"token": self.tokens[-1]["refresh_token"]})
        else:
            call = replace(calls.owner(self.clients.admin_key, f"/grants/{oauth.grant_of(code)}"), verb="DELETE")
        if await self.clients.expect(call, 200):
            self.note_end()

    async def run(self, is_invited: bool, ending: str) -> None:
        connection, is_raced = self.connection, ending == "code raced"
        self.clients.record.connections.append(connection)
        if code := await self.consent(is_invited):
            await asyncio.gather(*(self.redeem(code) for _ in range(1 + is_raced)))
        self.clients.record.outcomes[f"connection {ending if self.tokens else 'not made'}"] += 1
        if not code or not self.tokens:
            return
        if not is_raced:
            await self.work()
        if ending == "kept":
            return
        connection.given_up = time.monotonic()
        if not is_raced:
            # A refresh writes the whole grant, so one that races with the end could undo it.
            await asyncio.gather(self.end(ending, code), self.refresh(self.tokens[-1]))
        await asyncio.gather(self.read(self.tokens[-1]), self.refresh(self.tokens[-1]))

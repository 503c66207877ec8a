"""Tells stories, a few at a time, until there have been enough exchanges."""

import asyncio
import itertools
import sys
import time
from collections import defaultdict

from soak.clients import Clients
from soak.fleet import Fleet
from soak.lag import SECOND_REVIEW_SECONDS, LateIndex
from soak.stories import Keys, Story

CONTACTS = {"desk": 6, "screened": 1, "shop": 3}
# A turn measures its contact's inbox, where stories leave items. With the same contacts a run would keep slowing.
STORIES_PER_CAST = 2000
STORIES_PER_SWEEP = 20
PROGRESS_SECONDS = 60
# Format 1 cannot be erased, and an older release has no editor.
AFTER_UPGRADE = ("erase", "edit_flows", "withdraw_invitation")


class Traffic:
    def __init__(self, clients: Clients, fleet: Fleet, index: LateIndex, exchanges: int, seed: int) -> None:
        self.clients, self.fleet, self.index, self.exchanges, self.seed = clients, fleet, index, exchanges, seed
        self.numbers = itertools.count(1)
        # Counted afresh for each mix of processes, so that each meets every story.
        self.told: defaultdict[str, int] = defaultdict(int)
        self.keys: Keys = {}

    def mix(self) -> str:
        return " and ".join(kind.name for kind in self.fleet.kinds)

    async def recast(self, number: int) -> None:
        key = self.clients.stack.key
        self.keys = {
            agent: [await key(agent, f"Caller {number + n}") for n in range(many)] for agent, many in CONTACTS.items()
        }

    async def tell_stories(self, names: list[str]) -> None:
        clients = self.clients
        while clients.record.exchanges < self.exchanges:
            number = next(self.numbers)
            self.told[self.mix()] += 1
            possible = [name for name in names if name not in AFTER_UPGRADE or self.fleet.is_upgraded] or ["look_up"]
            try:
                await Story(clients, self.keys, self.seed, number).tell(possible, self.told[self.mix()])
            except LookupError as missing:
                # One odd reply should not cost a long run its checks.
                clients.record.surprises.append(f"a reply in story {number} had another shape: {missing!r}")
            if number % STORIES_PER_SWEEP == 0:
                await clients.sweep()
            if number % STORIES_PER_CAST == 0:
                await self.recast(number)

    async def watch(self) -> None:
        """Prints the progress, and tells the index whether there is time for a very late entry."""
        record, before = self.clients.record, 0
        for minute in itertools.count(1):
            await asyncio.sleep(PROGRESS_SECONDS)
            rate, before = max(record.exchanges - before, 1) / PROGRESS_SECONDS, record.exchanges
            left = max(self.exchanges - record.exchanges, 0) / rate
            # An upgrade's first parts are slower than the rest, so their rate says little.
            self.index.has_time = record.exchanges > self.exchanges / 8 and left > 1.25 * SECOND_REVIEW_SECONDS
            print(
                f"{minute} min: {record.exchanges} exchanges, {rate:.0f} a second, about {left / 60:.0f} min to go; "
                f"{self.mix()}; {len(record.surprises)} surprises; the rig has used {time.process_time():.0f} s of CPU",
                file=sys.stderr,
            )

    async def run(self, names: list[str], at_once: int) -> None:
        await self.recast(0)
        watching = asyncio.create_task(self.watch())
        await asyncio.gather(*(self.tell_stories(names) for _ in range(at_once)))
        watching.cancel()

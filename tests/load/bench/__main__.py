"""Runs the comparison, and then the scale pass."""

import argparse
import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from bench import cases, peer, report, tls
from bench.measure import DELAYED, WARM_UPS, Bench, Figures
from bench.meter import Meter
from bench.population import populate
from rig import outside, programs
from rig.http import serving
from rig.stack import Stack, scratch_folder, started


async def set_up(exits: AsyncExitStack, postern: Path, folder: Path) -> tuple[Stack, Bench]:
    folder.mkdir()
    api_url = await exits.enter_async_context(serving(outside.Orders().handle))
    model_url = await exits.enter_async_context(serving(outside.model))
    stack = await exits.enter_async_context(started(postern, folder / "data", api_url))
    meter, (context, trust) = Meter(stack.aws), tls.issue(folder)
    aws_url = await exits.enter_async_context(serving(meter.handle, context))
    return stack, Bench(await stack.environment(aws_url, model_url) | trust, meter, folder / "functions.log")


async def compare(options: argparse.Namespace, scratch: Path) -> None:
    async with AsyncExitStack() as exits:
        stack, bench = await set_up(exits, options.postern, scratch / "compare")
        bench = replace(bench, env=bench.env | peer.environment(options.peer))
        await peer.create_table(stack)
        chosen = await cases.every_case(stack, (options.rounds + 1) * (1 + WARM_UPS + options.warm) + DELAYED)
        found = {"peer": peer.program(options.peer, scratch)}
        for function in {case.function for case in chosen} - {"peer"}:
            found[function] = programs.find(options.functions, function, scratch)
        every = [Figures(case, found[case.function]) for case in chosen]
        # First, as it also reads each program into the page cache.
        for figures in every:
            await bench.count_round_trips(figures)
        for _ in range(options.rounds):
            for figures in every:
                await bench.round(figures, options.warm)
    report.machine(options.rounds, options.warm)
    report.headline(*every[:2])
    report.processes(every)
    by_exchange = {figures.case.exchange: figures for figures in every}
    report.rule(by_exchange[cases.READ], by_exchange[cases.RULED_READ])
    report.aws_calls(every)
    report.costs(every)


async def scale(options: argparse.Namespace, scratch: Path) -> None:
    """Two stacks stand side by side and take turns, so that a change in the machine's load is not read as growth."""
    program = programs.find(options.functions, "message", scratch)
    async with AsyncExitStack() as exits:
        passes = []
        for factor in (1, 10):
            stack, bench = await set_up(exits, options.postern, scratch / f"times{factor}")
            key, held = await populate(stack, factor, options.sessions)
            passes.append((bench, held, Figures(cases.proposal("message", key, "accepted"), program)))
        for _ in range(options.rounds):
            for bench, _, figures in passes:
                # Few, since each turn adds a session.
                await bench.round(figures, max(1, options.warm // 3))
    report.scale([(held, figures) for _, held, figures in passes])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench")
    for path in ("--postern", "--functions", "--peer"):
        parser.add_argument(path, type=Path, required=True)
    for count in ("--rounds", "--warm", "--sessions"):
        parser.add_argument(count, type=int, required=True)
    options = parser.parse_args()
    with scratch_folder() as scratch:
        asyncio.run(compare(options, scratch))
        asyncio.run(scale(options, scratch))


main()

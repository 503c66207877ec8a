"""Runs Schemathesis with each kind of credential. Exits with 1 on a 5xx, a panic or an answer off the document."""

import argparse
import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

from contract import listener, tally
from rig import config, oauth, outside
from rig.calls import Call
from rig.http import BROKEN, LOOPBACK, Json, serving
from rig.stack import Stack, scratch_folder, started

# The admin is last, since it replaces the peers.
CREDENTIALS = ["none", "contactKey", "linkToken", "signInToken", "adminKey"]
PEOPLE = [f"person{number}" for number in range(40)]
CHECKS = "status_code_conformance,content_type_conformance,response_schema_conformance"
# With a credential that an operation does not take.
FEW_EXAMPLES = 2
# Longer than the wait for an auction's winner.
TIMEOUT_SECONDS = 30


def credentials_by_operation(document: Json) -> dict[str, list[str]]:
    """An empty requirement means that the credential is optional."""
    return {
        f"{method.upper()} {path}": [name for each in operation.get("security") or [{}] for name in each or ["none"]]
        for path, item in document["paths"].items()
        for method, operation in item.items()
    }


async def schemathesis(stack: Stack, run: Json, operations: list[str], examples: int, scratch: Path) -> list[str]:
    if not operations:
        # With no name to include, Schemathesis would run them all.
        return []
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{stack.url}/openapi.json", "--no-color"),
        *(f"--include-name={operation}" for operation in operations),
        *(f"--checks={CHECKS}", "--phases=fuzzing", f"--max-examples={examples}", f"--seed={run['world']['seed']}"),
        *("--continue-on-failure", "--no-shrink", "--suppress-health-check=all", "--warnings=off"),
        *("--generation-database=none", "--generation-with-security-parameters=false"),
        *(f"--request-timeout={TIMEOUT_SECONDS}", "--max-redirects=0"),
    ]
    env = {
        "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
        "PYTHONHASHSEED": "0",
        "SCHEMATHESIS_HOOKS": "contract.hooks",
        "CONTRACT_RUN": json.dumps(run),
    }
    done = await asyncio.to_thread(
        lambda: subprocess.run(command, env=env, cwd=scratch, capture_output=True, text=True)
    )
    return [f"Schemathesis, with {run['credential']}:\n{done.stdout}{done.stderr}"] if done.returncode else []


async def exercise(stack: Stack, webhook_url: str, options: argparse.Namespace, scratch: Path) -> list[str]:
    takes = credentials_by_operation(await stack.call(Call("card", "/openapi.json")))
    takes = {operation: kinds for operation, kinds in takes.items() if re.search(options.only, operation)}
    if not takes:
        return [f"No operation matches `{options.only}`."]
    world = {
        "url": stack.url,
        "webhook_url": webhook_url,
        "admin_key": stack.admin_key,
        "contact_keys": {"shop": await stack.key("shop", "Contract")},
        "oauth_id": (await stack.call(oauth.REGISTER))["client_id"],
        "tokens": [(await stack.cli("token", person, "--data", stack.data)).strip() for person in PEOPLE],
        "seed": options.seed,
    }
    faults, record = list[str](), scratch / "record.jsonl"
    record.touch()
    for credential in CREDENTIALS:
        run = {"world": world, "credential": credential, "record": str(record)}
        own = [operation for operation in takes if credential in takes[operation]]
        if credential != "linkToken":
            faults += await schemathesis(stack, run, [each for each in takes if each not in own], FEW_EXAMPLES, scratch)
        faults += await schemathesis(stack, run, own, options.examples, scratch)
        seen = [each for each in tally.read(record) if each.credential == credential]
        print(f"{credential}: {tally.summary(seen)}", flush=True)
    print(f"In all, on {len(takes)} operations: {tally.summary(tally.read(record))}")
    return faults + tally.faults(tally.read(record), set(takes))


async def run(options: argparse.Namespace, scratch: Path) -> list[str]:
    async with (
        serving(outside.Orders().handle) as api_url,
        serving(outside.routing_model) as model_url,
        serving(listener.handle) as webhook_url,
    ):
        env = {
            "POSTERN_MODEL": "openai:scripted",
            "POSTERN_MODEL_URL": model_url,
            "POSTERN_DEFAULT_AGENT": "shop",
            # For the run's own listener. The hooks put it in place of any drawn URL.
            "POSTERN_EGRESS_ALLOW": LOOPBACK,
        }
        async with started(options.postern, scratch / "data", api_url, env) as stack:
            folder = config.with_settings(scratch, f"knock = true\nowners = {json.dumps(PEOPLE)}")
            # The desk again, with a calendar that can be read and one that cannot.
            feeds = f'[represent]\ncalendars = [{{ url = "{webhook_url}/diary.ics" }}, {{ url = "{webhook_url}" }}]'
            desk = (folder / "agents/desk.toml").read_text()
            (folder / "agents/diary.toml").write_text('editable = ["represent"]\n' + desk.replace("[represent]", feeds))
            shop = (folder / "agents/shop.toml").read_text()
            (folder / "agents/studio.toml").write_text('editable = ["flows"]\n' + shop)
            await stack.cli("apply", folder, *config.variables(stack, api_url))
            faults = await exercise(stack, webhook_url, options, scratch)
            try:
                await stack.call(Call("card", "/healthz"))
            except BROKEN:
                faults.append("The stack died.")
    log = (scratch / "data.log").read_text().splitlines()
    return faults + ["\n".join(log[at : at + 2]) for at, line in enumerate(log) if "panicked" in line]


def main() -> None:
    parser = argparse.ArgumentParser(prog="contract", description=__doc__)
    parser.add_argument("--postern", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--examples", type=int, default=40)
    parser.add_argument("--only", default="", help="a pattern for the operations to run, matched to `METHOD PATH`")
    with scratch_folder() as scratch:
        faults = asyncio.run(run(parser.parse_args(), scratch))
    print(*faults, f"{len(faults)} faults.", sep="\n")
    sys.exit(bool(faults))


main()

"""Files that are hard on the command."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from limits import cap, shapes
from limits.shapes import MIB
from limits.verdict import HANG_SECONDS, Outcome
from rig.stack import DUMMY_AWS

AGENT = 'name = "A"\n[[apis]]\nopenapi = "{}"\nbase_url = "https://api.example.com"\n'
JSON, YAML, CONFIG, EXPORT = "api.json", "api.yaml", "a.toml", "export.jsonl"
DEEP = "deep|recursion|nest"


@dataclass(frozen=True)
class File:
    name: str
    file: str
    content: str
    # A pattern that the error must hold. With none, the file is past no documented limit.
    limit: str | None = None


def document(schema: str = "{}", schemas: str = "{}", extra: str = "0", operations: int = 1) -> str:
    """It is YAML too."""
    body = f'{{"content": {{"application/json": {{"schema": {schema}}}}}}}'
    operation = f'"summary": "Do it", "requestBody": {body}, "responses": {{"200": {{"description": "Done"}}}}'
    paths = ", ".join(f'"/p{n}": {{"post": {{"operationId": "do{n}", {operation}}}}}' for n in range(operations))
    head = '"openapi": "3.1.0", "info": {"title": "A", "version": "1"}'
    return f'{{{head}, "x-extra": {extra}, "paths": {{{paths}}}, "components": {{"schemas": {schemas}}}}}'


def as_yaml(text: str) -> str:
    # The comment keeps it from being read as JSON.
    return f"# YAML\n{text}"


def references(levels: int, width: int, keyword: str, operations: int = 1) -> str:
    def to(level: int) -> dict[str, str]:
        return {"$ref": f"#/components/schemas/S{level}"}

    def many(level: int) -> object:
        return {f"p{n}": to(level) for n in range(width)} if keyword == "properties" else [to(level)] * width

    schemas = {f"S{level}": {"type": "object", keyword: many(level + 1)} for level in range(levels)}
    return document(json.dumps(to(0)), json.dumps(schemas | {f"S{levels}": {"type": "object"}}), "0", operations)


def aliases(first: str, levels: int, width: int) -> str:
    rows = [f"&a{level + 1} [{', '.join([f'*a{level}'] * width)}]" for level in range(levels)]
    return as_yaml(document(extra=f"[&a0 {first}, {', '.join(rows)}]"))


def every_file() -> Iterator[File]:
    for file, form in ((JSON, str), (YAML, as_yaml)):
        yield File("one operation", file, form(document()))
        yield File("over 32 MiB", file, form(document(extra=shapes.text(32 * MIB))), "32 MiB")
        yield File("100,000 levels", file, form(document(extra=shapes.nested(100_000))), DEEP)
        yield File("1e999999", file, form(document('{"type": "number", "maximum": 1e999999}')))
        yield File("31 MiB, one string", file, form(document(extra=shapes.text(31 * MIB))))
        yield File(
            "31 MiB, [0,0,...]", file, form(document(extra=shapes.repeated("0", 31 * MIB))), "1,?500,?000 values"
        )
        yield File("20,000 operations", file, form(document(operations=20_000)))
    yield File("aliases, 9 wide and 12 deep", YAML, aliases("x", 12, 9), "alias|repetition")
    yield File("10,000 aliases of 1 MiB", YAML, aliases(shapes.text(MIB), 1, 10_000), "alias|repetition")
    yield File(
        "10,000 aliases of 10,000 items", YAML, aliases(shapes.listed("0", 10_000), 1, 10_000), "alias|repetition"
    )
    for keyword in ("properties", "allOf", "oneOf"):
        yield File(f"$ref in {keyword}, 10 wide and 30 deep", JSON, references(30, 10, keyword))
    yield File("$ref, a chain of 10,000", JSON, references(10_000, 1, "allOf"))
    yield File("$ref, 1,000 operations share 400 schemas", JSON, references(400, 10, "properties", 1000))
    yield File("100,000 levels", CONFIG, f"name = {shapes.nested(100_000)}", DEEP)
    yield File("a name of 6 MB", CONFIG, f"name = {shapes.text(shapes.LARGEST)}", "200")
    yield File("a line of 200 MiB", EXPORT, shapes.text(200 * MIB), "MiB|bytes|long")
    yield File("a line of 8 MiB, [0,0,...]", EXPORT, f'{{"payload": {shapes.repeated("0", 8 * MIB)}}}', "line 1")
    yield File("100,000 levels", EXPORT, f'{{"payload": {shapes.nested(100_000)}}}', "line 1")


def run(case: File, postern: Path, jwks: Path, cap_mib: int, folder: Path) -> Outcome:
    agents = folder / "agents"
    agents.mkdir(parents=True, exist_ok=True)
    (agents / CONFIG).write_text(AGENT.format(case.file))
    (file := agents / case.file).write_text(case.content)
    arguments: list[str | Path] = (
        ["ledger", "verify", "--jwks", jwks, file] if case.file == EXPORT else ["check", folder]
    )
    command = [sys.executable, "-S", cap.__file__, str(HANG_SECONDS), *cap.capped([postern, *arguments], cap_mib)]
    done = subprocess.run(command, env=DUMMY_AWS, capture_output=True, text=True)
    file.unlink()
    if done.returncode != 0:
        return Outcome("hung", done.stderr[-200:], 0, 0)
    code, cpu_ms, peak_mib = done.stdout.split()
    status = int(code) if code in ("0", "1") else "died"
    return Outcome(status, done.stderr.replace(str(folder), ""), float(cpu_ms), float(peak_mib))

"""Fails if a crate's folders or the console's import each other in a cycle, or if a crate breaks a rule of the layout.

Directly under a crate's `src/`, each folder and each loose file is a node. Deeper down only folders are, among their
siblings, so that the files of one folder may use each other freely. The same goes for the JavaScript under a function's
`web/`, where an import of types in a JSDoc comment counts too.
"""

import os
import re
import sys
import tomllib
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

# A path from the crate's root, or from `web/`.
Module = tuple[str, ...]
# For each node, the nodes that it imports, with one place where it does.
Graph = dict[Module, dict[Module, str]]

NOT_CODE = re.compile(
    r"""//[^\n]* | /\* | \b[bc]?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.[^'\n]*|[^'\\])'""", re.DOTALL | re.VERBOSE
)
TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\([^)]*\))?\s+)?mod\s+\w+\s*\{")
PUBLIC = re.compile(r"^pub\b.*?\b(?:struct|enum|trait|type|fn|static|const(?! fn)) (\w+)", re.MULTILINE)
TOKEN = re.compile(r"::|\w+|\S")
# It takes a line comment too, so that an import which is commented out is passed over.
JS_IMPORT = re.compile(
    r"""^[ \t]*//.* | \b(?:from|import) \s* \(? \s* ["'`](\.\.?/[^"'`]*)""", re.MULTILINE | re.VERBOSE
)


def end_of(text: str, start: int, opening: str, closing: str) -> int:
    """Where the bracket that was opened just before `start` has closed."""
    depth = 1
    for found in re.compile(f"{re.escape(opening)}|{re.escape(closing)}").finditer(text, start):
        depth += 1 if found[0] == opening else -1
        if depth == 0:
            return found.end()
    return len(text)


def blank(text: str, pattern: re.Pattern[str], opening: str, closing: str) -> str:
    """Takes out each match but for its line breaks, and the whole block if the match opens one."""
    kept, at = "", 0
    while found := pattern.search(text, at):
        opens = found[0].endswith(opening) and not found[0].startswith("//")
        end = end_of(text, found.end(), opening, closing) if opens else found.end()
        kept += text[at : found.start()] + " " + "\n" * text.count("\n", found.start(), end)
        at = end
    return kept + text[at:]


def tree(tokens: deque[tuple[str, int]], path: Module) -> Iterator[tuple[Module, str, int]]:
    """Takes a path or a `use` tree off `tokens`. Gives each path in it, with the name that it binds and its line."""
    token, line = tokens.popleft()
    if token == "{":
        while tokens[0][0] != "}":
            yield from tree(tokens, path)
            if tokens[0][0] == ",":
                tokens.popleft()
        tokens.popleft()
    elif tokens[0][0] == "::":
        tokens.popleft()
        yield from tree(tokens, (*path, token))
    else:
        path = path if token == "self" and path else (*path, token)
        name = path[-1]
        if tokens[0][0] == "as":
            tokens.popleft()
            name = tokens.popleft()[0]
        yield path, name, line


def paths(source: str, module: Module) -> Iterator[tuple[Module, str, int]]:
    """As `tree`, for each `use` and each path with `::` in a file. A path from another crate leads to no node."""
    code = blank(blank(source, NOT_CODE, "/*", "*/"), TEST_MODULE, "{", "}")
    tokens = deque((token, line) for line, text in enumerate(code.split("\n"), 1) for token in TOKEN.findall(text))
    tokens.extend([(";", 0)] * 2)
    # For each open brace, the module inside it.
    scopes = [module]
    while len(tokens) > 2:
        if tokens[0][0].isidentifier() and tokens[1][0] == "::":
            for path, name, line in tree(tokens, ()):
                yield absolute(path, scopes[-1]), name, line
            continue
        token = tokens.popleft()[0]
        if token == "mod" and tokens[1][0] == "{":
            scopes.append((*scopes[-1], tokens.popleft()[0]))
            tokens.popleft()
        elif token == "{":
            scopes.append(scopes[-1])
        elif token == "}":
            scopes.pop()


def absolute(path: Module, module: Module) -> Module:
    for step in path:
        if step != "self":
            module = () if step == "crate" else module[:-1] if step == "super" else (*module, step)
    return module


def module_of(file: Path, src: Path) -> Module:
    parts = file.relative_to(src).with_suffix("").parts
    return parts[:-1] if parts[-1] == "mod" or parts in (("lib",), ("main",)) else parts


def graph_of(src: Path, root: Path) -> Graph:
    files = {file: module_of(file, src) for file in sorted(src.rglob("*.rs"))}
    modules = {module[:depth] for module in files.values() for depth in range(1, len(module) + 1)}
    nodes = {module for module in modules if len(module) == 1 or src.joinpath(*module).is_dir()}
    sources = {file: file.read_text(encoding="utf-8") for file in files}
    found = {file: list(paths(sources[file], module)) for file, module in files.items()}

    # The names that lib.rs, or a folder's own file, takes from a module below it.
    exported: dict[Module, Module] = {}
    for file, module in files.items():
        lines = use_lines(sources[file])
        for path, name, line in found[file]:
            if line not in lines or path[: len(module) + 1] not in modules or path[: len(module)] != module:
                continue
            if name != "*":
                exported[(*module, name)] = path
            for other in (other for other, its in files.items() if name == "*" and its == path[:-1]):
                exported |= {(*module, word): path for word in PUBLIC.findall(sources[other])}

    graph: Graph = defaultdict(dict)
    for file, module in files.items():
        for path, _, line in found[file]:
            for depth in range(1, len(module) + 1):
                if path[:depth] not in modules:
                    path = exported.get(path[:depth], path[:depth]) + path[depth:]
                if path[:depth] != module[:depth]:
                    if {module[:depth], path[:depth]} <= nodes:
                        graph[module[:depth]].setdefault(path[:depth], f"{file.relative_to(root)}:{line}")
                    break
    return graph


def use_lines(source: str) -> set[int]:
    """The lines of the `use` items that are not indented."""
    spans = (found.span() for found in re.finditer(r"^(?:pub(?:\([^)]*\))? )?use [^;]*;", source, re.MULTILINE))
    return {line + 1 for a, b in spans for line in range(source.count("\n", 0, a), source.count("\n", 0, b) + 1)}


def web_graph_of(web: Path, root: Path) -> Graph:
    graph: Graph = defaultdict(dict)
    for file in sorted([*web.rglob("*.js"), *web.rglob("*.d.ts")]):
        # An import names the declarations in `x.d.ts` as `x.js`.
        module = file.with_name(file.name.replace(".d.ts", ".js")).relative_to(web).parts
        source = file.read_text(encoding="utf-8")
        for found in (found for found in JS_IMPORT.finditer(source) if found[1]):
            path = Path(os.path.relpath(file.parent / found[1], web)).parts
            depth = next((at for at, (a, b) in enumerate(zip(module, path, strict=False), 1) if a != b), 0)
            if depth == 1 or 1 < depth < min(len(module), len(path)):
                line = source.count("\n", 0, found.start(1)) + 1
                graph[module[:depth]].setdefault(path[:depth], f"{file.relative_to(root)}:{line}")
    return graph


def cycles(graph: Graph) -> list[list[Module]]:
    """The shortest cycle through each node that is on one."""
    found: dict[frozenset[Module], list[Module]] = {}
    for start in sorted(graph):
        routes, seen = deque([[start]]), {start}
        while routes:
            route = routes.popleft()
            onward = graph.get(route[-1], {})
            if start in onward:
                found.setdefault(frozenset(route), [*route, start])
                break
            routes.extend([*route, node] for node in sorted(onward.keys() - seen))
            seen.update(onward)
    return list(found.values())


def described_cycles(graph: Graph, folder: Path, separator: str) -> Iterator[str]:
    for cycle in cycles(graph):
        names = [separator.join(node) for node in cycle]
        edges = [f"  {names[at]} -> {names[at + 1]}: {graph[cycle[at]][to]}" for at, to in enumerate(cycle[1:])]
        yield "\n".join([f"{folder} has a cycle: {' -> '.join(names)}", *edges])


def problems(root: Path) -> Iterator[str]:
    for src in sorted([*root.glob("shared/*/src"), *root.glob("functions/*/src"), *root.glob("cli/src")]):
        yield from described_cycles(graph_of(src, root), src.relative_to(root), "::")
    for web in sorted(root.glob("functions/*/web")):
        yield from described_cycles(web_graph_of(web, root), web.relative_to(root), "/")
    for file in sorted(root.glob("shared/domain/src/*.rs")):
        if file.name != "lib.rs":
            yield f"{file.relative_to(root)} is loose: move it into the folder of its concept"
    for manifest in root.glob("shared/ledger/Cargo.toml"):
        for name in sorted(set(dependencies(tomllib.loads(manifest.read_text(encoding="utf-8"))))):
            if name.startswith("postern-"):
                yield f"{manifest.relative_to(root)} depends on {name}: the ledger must stand alone"


def dependencies(table: dict[str, object]) -> Iterator[str]:
    """Of every kind and for every target, by their packages' names."""
    for key, inner in table.items():
        if isinstance(inner, dict) and key.endswith("dependencies"):
            yield from (how.get("package") or name if isinstance(how, dict) else name for name, how in inner.items())
        elif isinstance(inner, dict):
            yield from dependencies(inner)


if __name__ == "__main__":
    repository = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[2]
    sys.exit("\n".join(problems(repository)) or None)

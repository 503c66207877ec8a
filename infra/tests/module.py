"""Reads the Terraform module's source, with no provider.

It follows references, `coalesce` and a choice between two strings, and no other expression. So it takes the module's
loops on trust, and is told what its computed locals come to. test_moto.py checks both against what the module really
makes.
"""

import json
import re
from typing import Any

import hcl2

from deployment import (
    ACCOUNT,
    INFRA,
    REFERENCES,
    REGION,
    Alarm,
    Deployment,
    Function,
    Index,
    Json,
    Route,
    Table,
    grants,
    sign_in,
)

MODULE = INFRA / "terraform"
OPTIONS = hcl2.SerializationOptions(strip_string_quotes=True, explicit_blocks=False, with_comments=False)
FILES = [hcl2.loads(path.read_text(), serialization_options=OPTIONS) for path in sorted(MODULE.glob("*.tf"))]


def _blocks(kind: str) -> list[tuple[str, Any]]:
    return [item for file in FILES for block in file.get(kind, []) for item in block.items()]


LOCALS = dict(_blocks("locals"))
VARIABLES = dict(_blocks("variable"))
OUTPUTS = dict(_blocks("output"))
RESOURCES = {f"{kind}.{name}": body for kind, named in _blocks("resource") for name, body in named.items()}

# Whatever adds a statement or a variable is on.
GIVEN: Json = {
    "name": "acme",
    "domain_name": "agents.example.com",
    "model": "bedrock:a-model",
    "model_max_tokens": "8000",
    "model_timeout_ms": "20000",
    "max_streams": "7",
    "archive_days": 1,
    "signing_key_arn": "<own key>",
    "other_signing_key_arns": ["<old key>"],
    "subnet_ids": ["subnet-1"],
    "upstream_arns": ["<an API>", "<a function>"],
}
COMPUTED = {
    "account": ACCOUNT,
    "archive": "<ArchiveBucket>",
    "archive_arn": "<ArchiveBucket.Arn>",
    "audience": "<UserPoolClient>",
    "issuer": "<UserPool.ProviderURL>",
    "other_key_list": "<SigningKey.Arn>,<old key>",
    "other_signing_keys": ["<SigningKey.Arn>", "<old key>"],
    "partition": "aws",
    "region": REGION,
    "signing_key": "<own key>",
    "url": "https://agents.example.com",
    "user_pool": "<UserPool>",
    "user_pool_arn": "<UserPool.Arn>",
}


def _lookup(reference: str) -> Any:
    if choice := re.fullmatch(r'(\S+) \? "(\w+)" : "(\w+)"', reference):
        return choice[2] if _lookup(choice[1]) else choice[3]
    if call := re.fullmatch(r"coalesce\((.+)\)", reference):
        return next(value for value in map(_lookup, call[1].split(", ")) if value is not None)
    match reference.split("."):
        case ["var", name]:
            return GIVEN[name] if name in GIVEN else VARIABLES[name]["default"]
        case ["local", name]:
            return COMPUTED[name] if name in COMPUTED else _evaluate(LOCALS[name])
    assert reference in REFERENCES, f"cannot follow `{reference}`: add it to REFERENCES, or to COMPUTED as a local"
    return f"<{REFERENCES[reference]}>"


def _evaluate(node: Any) -> Any:
    match node:
        case dict():
            return {key: _evaluate(value) for key, value in node.items()}
        case list():
            return [_evaluate(value) for value in node]
        case str() if whole := re.fullmatch(r"\$\{([^}]+)\}", node):
            return _lookup(whole[1])
        case str():
            return re.sub(r"\$\{(.+?)\}", lambda reference: _lookup(reference[1]), node)
    return node


def deployment() -> Deployment:
    functions, statements = _lookup("local.functions"), _lookup("local.statements")
    shared = RESOURCES["aws_lambda_function.this"]
    tables = [body for address, body in RESOURCES.items() if address.startswith("aws_dynamodb_table.")]
    # The arguments that are blanked cannot be followed, and are not compared.
    pool = RESOURCES["aws_cognito_user_pool.this"] | {"count": None}
    client = RESOURCES["aws_cognito_user_pool_client.this"] | {"count": None, "user_pool_id": None}
    scaling = RESOURCES["aws_lambda_event_source_mapping.jobs"]["scaling_config"][0]
    return Deployment(
        routes={
            f"ANY {path}": Route(name, functions[name].get("stream_ms")) for path, name in LOCALS["routes"].items()
        },
        functions={
            name: Function(each["timeout"], shared["memory_size"], shared["runtime"], each["joins_vpc"])
            for name, each in functions.items()
        },
        environments={
            name: _lookup("local.environment") | _lookup("local.own_environment").get(name, {}) for name in functions
        },
        grants={
            name: grants(statement for group in each["groups"] for statement in statements[group])
            for name, each in functions.items()
        },
        tables={_evaluate(table["name"]): _table(table) for table in tables},
        schedules={(each["rate"], each["input"]) for each in LOCALS["schedules"].values()},
        alarms={
            f"{GIVEN['name']}-{name}": Alarm(*(alarm[field] for field in Alarm._fields))
            for name, alarm in _lookup("local.alarms").items()
        },
        dashboard=_dashboard(),
        sign_in=sign_in(_evaluate(pool), _evaluate(client)),
        worker_concurrency=_evaluate(scaling["maximum_concurrency"]),
    )


def _table(table: Json) -> Table:
    dynamic = {name: body for block in table.get("dynamic", []) for name, body in block.items()}
    indexes = _evaluate(dynamic.get("global_secondary_index", {}).get("for_each", {}))
    return Table(
        keys=(table["hash_key"], table["range_key"]),
        indexes={name: Index((name, index["range"]), frozenset(index["include"])) for name, index in indexes.items()},
        expiry=table.get("ttl", [{}])[0].get("attribute_name"),
        stream=table.get("stream_view_type"),
        recovers=table["point_in_time_recovery"][0]["enabled"],
        is_protected=_evaluate(table["deletion_protection_enabled"]),
        url_tag=_evaluate(table.get("tags", {})).get("postern:url"),
    )


def _dashboard() -> Any:
    given = dict(re.findall(r"(\w+) = ([\w.]+)", RESOURCES["aws_cloudwatch_dashboard.this"]["dashboard_body"]))
    text = (MODULE / "dashboard.json").read_text()
    return json.loads(re.sub(r"\$\{(\w+)\}", lambda name: _lookup(given[name[1]]), text))

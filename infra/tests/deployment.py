"""What a deployment amounts to, in a form that does not depend on the template that made it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

INFRA = Path(__file__).parent.parent
REGION = "us-east-1"
ACCOUNT = "123456789012"

Json = dict[str, Any]

# What only AWS can tell, by its name in the module and in the SAM template.
REFERENCES = {
    "aws_api_gateway_rest_api.this.id": "Api",
    "aws_cognito_user_pool.this.arn": "UserPool.Arn",
    "aws_cognito_user_pool.this.id": "UserPool",
    "aws_cognito_user_pool_client.this.id": "UserPoolClient",
    "aws_dynamodb_table.ledger.arn": "LedgerTable.Arn",
    "aws_dynamodb_table.ledger.name": "LedgerTable",
    "aws_dynamodb_table.state.arn": "StateTable.Arn",
    "aws_dynamodb_table.state.name": "StateTable",
    "aws_kms_key.sealing.arn": "SealingKey.Arn",
    "aws_kms_key.signing.arn": "SigningKey.Arn",
    "aws_s3_bucket.archive.arn": "ArchiveBucket.Arn",
    "aws_s3_bucket.archive.bucket": "ArchiveBucket",
    "aws_sns_topic.notices.arn": "NoticeTopic",
    "aws_sqs_queue.dead_letters.arn": "DeadLetterQueue.Arn",
    "aws_sqs_queue.dead_letters.name": "DeadLetterQueue.QueueName",
    "aws_sqs_queue.dead_letters.url": "DeadLetterQueue",
    "aws_sqs_queue.jobs.arn": "JobQueue.Arn",
    "aws_sqs_queue.jobs.name": "JobQueue.QueueName",
    "aws_sqs_queue.jobs.url": "JobQueue",
    "aws_sns_topic.alarms.arn": "AlarmTopic",
}


class Route(NamedTuple):
    function: str
    # None for a route that is buffered.
    stream_ms: int | None


class Function(NamedTuple):
    timeout: int
    memory: int
    runtime: str
    in_vpc: bool


class Index(NamedTuple):
    keys: tuple[str, str]
    include: frozenset[str]


class Table(NamedTuple):
    keys: tuple[str, str]
    indexes: dict[str, Index]
    expiry: str | None
    stream: str | None
    recovers: bool
    is_protected: bool
    url_tag: str | None


class Alarm(NamedTuple):
    namespace: str
    metric: str
    dimensions: dict[str, str]
    statistic: str
    threshold: float
    periods: int
    missing: str


class SignIn(NamedTuple):
    mfa: str
    has_totp: bool
    revokes: bool
    callback_urls: frozenset[str]
    logout_urls: frozenset[str]


class Deployment(NamedTuple):
    routes: dict[str, Route]
    functions: dict[str, Function]
    environments: dict[str, dict[str, str]]
    grants: dict[str, set[str]]
    tables: dict[str, Table]
    schedules: set[tuple[str, str | None]]
    alarms: dict[str, Alarm]
    dashboard: Json
    # None with an issuer of one's own.
    sign_in: SignIn | None
    # The most instances of the worker that the job queue runs.
    worker_concurrency: int


def sign_in(pool: Json, client: Json) -> SignIn:
    """Reads a user pool and its client, whose arguments are named alike in the module's source and in its state."""
    return SignIn(
        mfa=pool["mfa_configuration"],
        has_totp=pool["software_token_mfa_configuration"][0]["enabled"],
        revokes=client["enable_token_revocation"],
        callback_urls=frozenset(client["callback_urls"]),
        logout_urls=frozenset(client["logout_urls"]),
    )


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def grants(statements: Iterable[Json]) -> set[str]:
    """A line for each action on each resource, so that grouping and order make no difference."""
    return {
        f"{statement.get('Effect', 'Allow')} {action} {resource} {_condition(statement)}"
        for statement in statements
        for action in listed(statement["Action"])
        for resource in listed(statement["Resource"])
    }


def _condition(statement: Json) -> str:
    tests = statement.get("Condition", {}).items()
    return json.dumps(sorted((test, key, sorted(listed(of))) for test, keys in tests for key, of in keys.items()))

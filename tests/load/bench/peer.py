"""Runs the peer as Lambda would: under AWS's runtime client, from a byte-compiled folder."""

import json
import sys
import zipfile
from pathlib import Path

from rig.http import LOOPBACK, Client, Message
from rig.programs import Program

TABLE = "peer-tasks"
# Lambda's Python runtime brings these, so a zip need not.
PROVIDED = ("awslambdaric", "runtime_client", "boto3", "botocore", "s3transfer", "jmespath", "dateutil", "simplejson")


def program(package: Path, scratch: Path) -> Program:
    packed = scratch / "peer.zip"
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in package.rglob("*"):
            if not (name := str(file.relative_to(package))).startswith(PROVIDED):
                archive.write(file, name)
    # -S keeps the bench's own packages off its path.
    return Program([sys.executable, "-S", "-m", "awslambdaric", "agent.handler"], packed.stat().st_size)


def environment(package: Path) -> dict[str, str]:
    return {"PYTHONPATH": str(package.resolve()), "TABLE": TABLE}


async def create_table(aws: Client) -> None:
    table = {
        "TableName": TABLE,
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    }
    headers = {
        "host": LOOPBACK,
        "content-type": "application/x-amz-json-1.0",
        "x-amz-target": "DynamoDB_20120810.CreateTable",
        # The embedded DynamoDB checks only the form of these.
        "x-amz-date": "20260101T000000Z",
        "authorization": "AWS4-HMAC-SHA256 Credential=dummy/20260101/us-east-1/dynamodb/aws4_request, "
        "SignedHeaders=host, Signature=dummy",
    }
    answer = await aws.send(Message("POST / HTTP/1.1", headers, json.dumps(table).encode()))
    if answer.status != 200:
        raise RuntimeError(f"the peer's table was not made: {answer.body!r}")

"""Runs the peer as Lambda would: under AWS's runtime client, from a byte-compiled folder."""

import sys
import zipfile
from pathlib import Path

from rig.programs import Program
from rig.stack import Stack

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


async def create_table(stack: Stack) -> None:
    table = {
        "TableName": TABLE,
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    }
    await stack.dynamodb("CreateTable", table)

"""Estimates DynamoDB's request units from the items on the wire, by its rules for rounding.

An update, a delete or a condition check counts as an item under 1 KB, and a put as one new row in each
of its indexes. That holds for the cases here, which open sessions and do not continue them.
"""

import math
from dataclasses import dataclass
from typing import Any

from bench.meter import AwsCall
from rig.http import Json

READ_BYTES, WRITE_BYTES = 4096, 1024
# Each of Postern's indexes is named for its partition key.
INDEX_PREFIX = "by_"


@dataclass(frozen=True)
class Usage:
    items_read: int = 0
    read_units: float = 0
    write_units: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.items_read + other.items_read, self.read_units + other.read_units, self.write_units + other.write_units
        )


def value_size(kind: str, value: Any) -> int:
    match kind:
        case "S":
            return len(value.encode())
        case "B":
            return len(value) * 3 // 4
        case "N":
            return len(value) // 2 + 1
        case "BOOL" | "NULL":
            return 1
    raise NotImplementedError(f"no size for an attribute of type {kind}")


def size(item: Json) -> int:
    return sum(len(name) + value_size(*typed) for name, value in item.items() for typed in value.items())


def read(items: list[Json], asked: Json) -> Usage:
    units = max(1, math.ceil(sum(map(size, items)) / READ_BYTES))
    return Usage(len(items), units if asked.get("ConsistentRead") else units / 2)


def write(asked: Json, factor: int) -> Usage:
    item = asked.get("Item", {})
    indexes = sum(name.startswith(INDEX_PREFIX) for name in item)
    return Usage(write_units=factor * max(1, math.ceil(size(item) / WRITE_BYTES)) + indexes)


def usage(call: AwsCall) -> Usage:
    asked, got = call.request.json(), call.response.json()
    match call.action:
        case "GetItem":
            return read([got["Item"]] if "Item" in got else [], asked)
        case "Query" | "Scan":
            return read(got.get("Items", []), asked)
        case "BatchGetItem":
            total = Usage()
            for table, wanted in asked["RequestItems"].items():
                found = [[item] for item in got["Responses"].get(table, [])]
                absent: list[list[Json]] = [[]] * (len(wanted["Keys"]) - len(found))
                total = sum((read(items, wanted) for items in found + absent), total)
            return total
        case "PutItem" | "UpdateItem" | "DeleteItem":
            return write(asked, 1)
        case "BatchWriteItem":
            changes = [change for table in asked["RequestItems"].values() for change in table]
            return sum((write(each, 1) for change in changes for each in change.values()), Usage())
        case "TransactWriteItems":
            return sum((write(each, 2) for change in asked["TransactItems"] for each in change.values()), Usage())
    raise NotImplementedError(f"no estimate for {call.action}")

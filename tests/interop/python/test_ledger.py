"""The stack's tree and proofs against the recursive definitions in RFC 6962, section 2.1. No Postern code is used."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import httpx
import jwt
import pytest
from stack import booking, free_date, ledger, new_key, owner_accepts, postern, url

# Sealings of these many more entries, so that subtrees begin and end inside them.
SEALINGS = [1, 2, 5, 3, 7]


def split(n: int) -> int:
    """The largest power of two smaller than n."""
    return max(2**exponent for exponent in range(n.bit_length()) if 2**exponent < n)


def mth(d: list[bytes]) -> bytes:
    if not d:
        return hashlib.sha256().digest()
    if len(d) == 1:
        return hashlib.sha256(b"\x00" + d[0]).digest()
    k = split(len(d))
    return hashlib.sha256(b"\x01" + mth(d[:k]) + mth(d[k:])).digest()


def path(m: int, d: list[bytes]) -> list[bytes]:
    if len(d) == 1:
        return []
    k = split(len(d))
    return [*path(m, d[:k]), mth(d[k:])] if m < k else [*path(m - k, d[k:]), mth(d[:k])]


def subproof(m: int, d: list[bytes], b: bool) -> list[bytes]:
    if m == len(d):
        return [] if b else [mth(d)]
    k = split(len(d))
    return [*subproof(m, d[:k], b), mth(d[k:])] if m <= k else [*subproof(m - k, d[k:], False), mth(d[:k])]


def proof(m: int, d: list[bytes]) -> list[bytes]:
    return subproof(m, d, True)


def get(route: str, key: str | None = None) -> Any:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.get(url() + route, headers=headers, timeout=30, trust_env=False).raise_for_status().json()


def propose(key: str, body: Any) -> str:
    headers = {"Authorization": f"Bearer {key}"}
    response = httpx.post(f"{url()}/api/a2a/v1/represent", json=body, headers=headers, timeout=30, trust_env=False)
    return response.raise_for_status().json()["sessionId"]


def claims(checkpoint: str) -> Any:
    header = jwt.get_unverified_header(checkpoint)
    assert header["typ"] == "postern-checkpoint+jwt"
    key = jwt.PyJWKSet.from_dict(get("/a2a/.well-known/jwks.json"))[header["kid"]]
    return jwt.decode(checkpoint, key, algorithms=["ES256"], issuer=url())


def data_of(entry: Any) -> bytes:
    """A leaf's data, worked out from its entry. For a header's strings and small integers, this is RFC 8785's form."""
    header = {name: value for name, value in entry.items() if name not in {"hash", "salt", "payload"}}
    text = json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).digest()


def signed_data(checkpoint: str) -> list[bytes]:
    """The leaves under a checkpoint, from a later export: the worker may have sealed more since any earlier one."""
    lines = ledger()
    entries = {(line["chain"], line["seq"]): line for line in lines if "chain" in line}
    d = [data_of(entries[leaf["chain"], leaf["seq"]]) for line in lines for leaf in line.get("leaves", [])]
    signed = claims(checkpoint)
    assert signed["size"] <= len(d)
    assert mth(d[: signed["size"]]).hex() == signed["root"]
    return d[: signed["size"]]


def hexes(hashes: list[bytes]) -> list[str]:
    return [each.hex() for each in hashes]


@dataclass
class Grown:
    checkpoints: list[str]
    # Each with its contact's key.
    sessions: dict[str, str]


@pytest.fixture(scope="module")
def grown() -> Grown:
    """Each session has a turn in one sealing, and the owner's answer in a later one."""
    grown = Grown([], {})
    for count in SEALINGS:
        keys = [new_key("ada") for _ in range(count)]
        offer = booking(5000, free_date())
        offer["terms"]["livestream"] = True
        session = propose(keys[0], offer)
        grown.sessions[session] = keys[0]
        grown.checkpoints.append(postern("ledger", "seal")["checkpoint"])
        owner_accepts(session)
    grown.checkpoints.append(postern("ledger", "seal")["checkpoint"])
    return grown


@pytest.mark.usefixtures("grown")
def test_an_exports_checkpoint_signs_the_tree_hash_of_its_leaves():
    *lines, last = ledger()
    batches = [line["leaves"] for line in lines if "leaves" in line]
    leaves = [leaf for batch in batches for leaf in batch]
    assert len(batches) > len(SEALINGS)
    assert len({(leaf["chain"], leaf["seq"]) for leaf in leaves}) == len(leaves)
    assert [leaf["hash"] for leaf in leaves] == hexes(signed_data(last["checkpoint"]))


def test_every_older_checkpoint_signs_a_prefix_of_the_leaves(grown):
    sizes = [len(signed_data(checkpoint)) for checkpoint in grown.checkpoints]
    assert sizes == sorted(set(sizes))


def test_a_contacts_inclusion_proofs_are_the_audit_paths(grown):
    for session, key in grown.sessions.items():
        page = get(f"/api/a2a/v1/proofs/{session}", key)
        d = signed_data(page["checkpoint"])
        assert [item["entry"]["event"] for item in page["items"]] == ["turn", "owner_answered"]
        for item in page["items"]:
            assert d[item["index"]] == data_of(item["entry"])
            assert item["path"] == hexes(path(item["index"], d))


@pytest.mark.usefixtures("grown")
def test_consistency_proofs_are_those_defined_from_inside_and_between_sealings():
    key = new_key("ada")
    size = postern("ledger", "seal")["size"]
    # Few enough for one contact's rate.
    sizes = {*range(1, 18), *(2**exponent for exponent in range(size.bit_length())), *range(size - 30, size + 1)}
    proofs = {m: get(f"/api/a2a/v1/checkpoint?since={m}", key) for m in sizes}
    trees = {checkpoint: signed_data(checkpoint) for checkpoint in {each["checkpoint"] for each in proofs.values()}}
    for m, each in proofs.items():
        assert each["path"] == hexes(proof(m, trees[each["checkpoint"]])), m

"""The owner's side of the stack that with_stack.py started."""

import itertools
import json
import os
import subprocess
import uuid
from datetime import date, timedelta

URL = os.environ["POSTERN_URL"]
JWKS_URL = f"{URL}/a2a/.well-known/jwks.json"

_days = itertools.count()


def agent_url(agent):
    return f"{URL}/a2a/p/{agent}"


def postern(*args):
    return json.loads(subprocess.check_output([os.environ["POSTERN"], "--json", *args], timeout=30))


def new_key(agent, *options):
    """A key for a new contact, because one contact's offers affect the answers to its later ones."""
    return postern("key", "create", "--agent", agent, "--name", str(uuid.uuid4()), *options)["key"]


def free_date():
    """Ada takes one booking a day, and closes no dates in summer."""
    return (date(date.today().year + 1, 6, 1) + timedelta(days=next(_days))).isoformat()

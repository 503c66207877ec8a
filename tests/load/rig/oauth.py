"""The requests of an OAuth client, and of its person's browser."""

import base64
import hashlib
import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

from rig.calls import Call
from rig.http import LOOPBACK, Json
from rig.runtime import Reply

# Nothing follows a redirect, so nothing listens here.
METADATA = {"client_name": "Load", "redirect_uris": [f"http://{LOOPBACK}/back"]}
REGISTER = Call("oauth", "/oauth/register", "", METADATA)
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def post(endpoint: str, form: Json) -> Call:
    return Call("oauth", f"/oauth/{endpoint}", "", form, is_form=True)


def consent_page(url: str, client: str) -> Call:
    query = {"client_id": client, "response_type": "code", "resource": f"{url}/mcp/p/shop"}
    return Call(
        "oauth", "/oauth/authorize", query=query | {"code_challenge": CHALLENGE, "code_challenge_method": "S256"}
    )


def ticket_in(shown: Reply) -> str:
    return str(re.findall(r'name="ticket" value="(.*?)"', shown.text)[0])


def cookie_in(shown: Reply) -> str:
    return shown.headers["set-cookie"].partition(";")[0]


def consent(page: Call, shown: Reply, secret: str) -> Call:
    """Enters a key or an invitation's code in the form that was shown."""
    form = {"ticket": ticket_in(shown), "way": "enter", "secret": secret}
    return replace(page, body=form, is_form=True, cookie=cookie_in(shown))


def code_in(redirect: Reply) -> str:
    return parse_qs(urlsplit(redirect.headers["location"]).query)["code"][0]


def grant_of(code: str) -> str:
    """A code names its grant, which saves paging through the owner's list."""
    return code.removeprefix("postern_code_").rsplit(".", 2)[0]


def for_code(client: str, code: str) -> Call:
    return post(
        "token", {"grant_type": "authorization_code", "client_id": client, "code": code, "code_verifier": VERIFIER}
    )


def for_refresh(client: str, token: str) -> Call:
    return post("token", {"grant_type": "refresh_token", "client_id": client, "refresh_token": token})


def for_key(issued: Json) -> Call:
    """Takes the owner API's answer to a request for a key."""
    return post(
        "token", {"grant_type": "client_credentials", "client_id": issued["contact"], "client_secret": issued["key"]}
    )

"""The owner's API, through a client that openapi-python-client makes from the stack's own `/openapi.json`."""

import os
import subprocess
import sys
from datetime import datetime
from uuid import UUID

import httpx
import pytest
from stack import borderline_booking, new_key, url


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    """How the generator's run went. What it made can be imported as `postern_client`."""
    folder = tmp_path_factory.mktemp("generated")
    (folder / "openapi.json").write_bytes(httpx.get(f"{url()}/openapi.json", trust_env=False).content)
    # The default hooks only tidy the code.
    (folder / "config.json").write_text('{"post_hooks": []}')
    options = ["--path=openapi.json", "--config=config.json", "--meta=none", "--output-path=postern_client"]
    command = [sys.executable, "-m", "openapi_python_client", "generate", *options, "--fail-on-warning"]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def post(path, key, body):
    headers = {"Authorization": f"Bearer {key}"}
    return httpx.post(url() + path, json=body, headers=headers, timeout=30, trust_env=False).raise_for_status().json()


def test_the_generator_skips_no_schema_and_no_endpoint(generator):
    assert generator.returncode == 0, generator.stdout + generator.stderr


@pytest.mark.usefixtures("generator")
def test_the_client_lists_an_inbox_with_a_proposal_and_a_request():
    from postern_client import AuthenticatedClient, models
    from postern_client.api.owners import list_inbox

    booking, words = borderline_booking(), "Does Ada teach?"
    proposed = post("/api/a2a/v1/represent", new_key("ada", "--tier", "trusted"), booking)
    message = {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": words}]}
    asked = post("/a2a/p/ada/message:send", new_key("ada", "--tier", "known"), {"message": message})

    with AuthenticatedClient(url(), token=os.environ["POSTERN_TOKEN"], httpx_args={"trust_env": False}) as client:
        page = list_inbox.sync("ada", client=client)

    assert isinstance(page, models.InboxItemPage)
    items = {item.session_id: item for item in page.items}

    offer = items[UUID(proposed["sessionId"])]
    assert isinstance(offer.proposal, models.HeldProposal)
    assert offer.kind is models.ItemKind.ESCALATION
    assert offer.proposal.kind == "booking"
    assert offer.proposal.terms["fee"] == booking["terms"]["fee"]
    assert isinstance(offer.proposal.turns_left, int)
    assert isinstance(offer.recommendation.action, models.Advice)
    assert isinstance(offer.created_at, datetime)
    assert offer.deferred_until is None
    assert not offer.request

    question = items[UUID(asked["task"]["id"])]
    assert isinstance(question.request, models.HeldRequest)
    assert question.kind is models.ItemKind.MESSAGE
    assert (question.request.words, question.request.skill) == (words, None)
    assert not question.proposal

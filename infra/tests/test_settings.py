"""What the parameters for sign-in, concurrency, upstreams and the model come to, in the template and in the module."""

import re
from collections.abc import Callable
from unittest.mock import patch

import pytest

import module
import sam
from deployment import INFRA, Deployment, Json, grants

Deploy = Callable[[Json], Deployment]
DEFAULTS = sam.Stack({"name": "acme"})
API_ARN = "arn:aws:execute-api:us-east-1:123456789012:a1b2c3/live/*"
FUNCTION_ARN = "arn:aws:lambda:us-east-1:123456789012:function:orders"


def _template(variables: Json) -> Deployment:
    return sam.Stack(module.GIVEN | variables).deployment()


def _module(variables: Json) -> Deployment:
    with patch.dict(module.GIVEN, variables):
        return module.deployment()


both = pytest.mark.parametrize("deploy", [_template, _module])


@both
@pytest.mark.parametrize(("variables", "mfa"), [({}, "OPTIONAL"), ({"require_mfa": True}, "ON")])
def test_totp_can_be_required(deploy: Deploy, variables: Json, mfa: str) -> None:
    sign_in = deploy(variables).sign_in
    assert sign_in
    assert (sign_in.mfa, sign_in.has_totp) == (mfa, True)


@pytest.mark.parametrize(
    "variables", [{}, {"domain_name": "agents.example.com"}, {"public_url": "https://example.com/agents"}]
)
def test_sign_out_may_revoke_and_come_back_to_the_console(variables: Json) -> None:
    code = (INFRA.parent / "shared/domain/src/base/public_url.rs").read_text()
    (console,) = re.findall(r'fn console\(.*\s*format!\("\{self\}(.+)"\)', code)
    made = sam.Stack({"name": "acme"} | variables).deployment()
    assert made.sign_in
    assert made.sign_in.revokes
    assert made.sign_in.logout_urls == {made.environments["owner"]["POSTERN_PUBLIC_URL"] + console}


def test_the_template_pins_the_issuer() -> None:
    assert DEFAULTS.resources("Cognito::UserPool")["UserPool"]["IssuerConfiguration"] == {"Type": "ORIGINAL"}


@both
@pytest.mark.parametrize(
    ("variables", "most"),
    [({}, 5), ({"worker_concurrency": 50}, 50), ({"worker_concurrency": 50, "reserved_concurrency": 20}, 20)],
)
def test_the_worker_is_bounded_and_never_outruns_a_reservation(deploy: Deploy, variables: Json, most: int) -> None:
    assert deploy(variables).worker_concurrency == most


def test_the_defaults_reserve_nothing_which_a_new_account_would_refuse() -> None:
    functions = [DEFAULTS.evaluate(sam.TEMPLATE["Globals"]["Function"])]
    functions += DEFAULTS.resources("Serverless::Function").values()
    assert not any("ReservedConcurrentExecutions" in function for function in functions)


@both
def test_the_limits_reach_the_functions_that_need_them(deploy: Deploy) -> None:
    variables = {"model_max_tokens": "4096", "model_timeout_ms": "25000", "max_streams": "3"}
    for name, environment in deploy(variables).environments.items():
        assert environment["POSTERN_MODEL_MAX_TOKENS"] == "4096"
        assert environment["POSTERN_MODEL_TIMEOUT_MS"] == "25000"
        assert environment.get("POSTERN_MAX_STREAMS") == ("3" if name == "message" else None)


def test_the_model_keeps_its_own_limits_by_default() -> None:
    environment = DEFAULTS.deployment().environments["message"]
    assert environment["POSTERN_MODEL_MAX_TOKENS"] == environment["POSTERN_MODEL_TIMEOUT_MS"] == ""
    assert environment["POSTERN_MAX_STREAMS"] == "100"


@pytest.mark.parametrize(
    ("name", "taken"),
    [("ModelMaxTokens", {"", "0", "4096"}), ("ModelTimeoutMs", {"", "4096"}), ("MaxStreams", {"4096"})],
)
def test_a_limit_that_would_stop_the_functions_from_starting_is_refused(name: str, taken: set[str]) -> None:
    pattern = sam.TEMPLATE["Parameters"][name]["AllowedPattern"]
    values = ["", "0", "4096", "-1", "1.5", "4,096", "10s", "9" * 20]
    assert {value for value in values if re.fullmatch(pattern, value)} == taken
    assert f'regex("{pattern}"' in module.VARIABLES[sam.variable(name)]["validation"][0]["condition"]


@both
def test_upstream_arns_let_only_the_functions_that_call_upstreams_invoke_only_those(deploy: Deploy) -> None:
    arns = [API_ARN, FUNCTION_ARN]
    by_url = {"Bool": {"lambda:InvokedViaFunctionUrl": "true"}}
    wanted = grants(
        [
            {"Action": ["execute-api:Invoke", "lambda:InvokeFunctionUrl"], "Resource": arns},
            {"Action": "lambda:InvokeFunction", "Resource": arns, "Condition": by_url},
        ]
    )
    before = deploy({"upstream_arns": []}).grants
    for name, granted in deploy({"upstream_arns": arns}).grants.items():
        assert granted - before[name] == (set() if name in ("card", "represent", "oauth") else wanted), name


def test_by_default_no_function_may_invoke_anything() -> None:
    granted = set().union(*DEFAULTS.deployment().grants.values())
    assert [line for line in granted if line.split()[1].startswith(("execute-api:", "lambda:"))] == []
    # IAM refuses a statement with no resource, so both must leave the statements out.
    assert not DEFAULTS.evaluate({"Condition": sam.TEMPLATE["Resources"]["UpstreamsPolicy"]["Condition"]})
    assert module.LOCALS["needs"]["upstreams"] == "${length(var.upstream_arns) > 0}"


def test_an_upstream_arn_must_name_its_service_region_and_account() -> None:
    pattern = sam.TEMPLATE["Parameters"]["UpstreamArns"]["AllowedPattern"]
    taken = ["", API_ARN, FUNCTION_ARN, f"{FUNCTION_ARN}:live", API_ARN.replace("aws:", "aws-cn:")]
    refused = ["*", "arn:aws:lambda:*:*:function:*", "arn:aws:s3:::orders", "https://example.com", f"{API_ARN} "]
    assert [value for value in taken + refused if re.fullmatch(pattern, value)] == taken
    one = pattern.removeprefix("^(").removesuffix(")?$")
    assert f'regex("^{one}$"' in module.VARIABLES["upstream_arns"]["validation"][0]["condition"]


@both
def test_a_function_that_calls_tools_can_sign_in_say_who_calls_and_count_approvals(deploy: Deploy) -> None:
    granted = deploy({}).grants
    for name in ("message", "mcp", "owner", "worker"):
        assert {"Allow kms:Decrypt <SealingKey.Arn> []", "Allow kms:Sign <own key> []"} <= granted[name], name
        puts = [line for line in granted[name] if line.startswith("Allow dynamodb:PutItem <StateTable.Arn> ")]
        for prefix in ("contact#*", "job#*"):
            assert any(prefix in line or "LeadingKeys" not in line for line in puts), (name, prefix)


@both
def test_oauth_may_use_the_tables_and_nothing_else(deploy: Deploy) -> None:
    assert {line.split()[1].split(":")[0] for line in deploy({}).grants["oauth"]} == {"dynamodb"}


def test_the_documented_command_unprotects_the_pool_as_cognito_requires() -> None:
    # UpdateUserPool resets what it is not given, and refuses to leave an attribute that needs proof unverifiable.
    pool = DEFAULTS.resources("Cognito::UserPool")["UserPool"]
    guide = (INFRA.parent / "docs/guides/operate.md").read_text().replace("\\\n", "")
    (command,) = re.findall(r"aws cognito-idp update-user-pool .*", guide)
    assert f"--auto-verified-attributes {' '.join(pool['AutoVerifiedAttributes'])}" in command

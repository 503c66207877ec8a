"""Holds the SAM template, the Terraform module and the code to each other."""

import re

import pytest

import module
import sam
from deployment import INFRA, Deployment

STACK = sam.Stack(module.GIVEN)
TEMPLATE = STACK.deployment()
MODULE = module.deployment()


@pytest.mark.parametrize("part", Deployment._fields)
def test_the_module_and_the_template_have_the_same(part: str) -> None:
    assert getattr(TEMPLATE, part)
    assert getattr(MODULE, part) == getattr(TEMPLATE, part)


def test_they_take_the_same_parameters_with_the_same_defaults() -> None:
    parameters = {sam.variable(name): str(each["Default"]) for name, each in sam.TEMPLATE["Parameters"].items()}
    # The module leaves the account's setting to terraform/api-log-role.
    del parameters["set_api_log_role"]
    optional = {name: each["default"] for name, each in module.VARIABLES.items() if name not in ("name", "zips")}
    assert {name: sam.parameter_value(default) for name, default in optional.items()} == parameters


def test_they_have_the_same_outputs() -> None:
    assert set(module.OUTPUTS) == set(map(sam.variable, sam.TEMPLATE["Outputs"]))


def test_every_crate_under_functions_is_deployed() -> None:
    assert set(TEMPLATE.functions) == {path.parent.name for path in INFRA.parent.glob("functions/*/Cargo.toml")}


def test_the_variables_are_those_that_the_code_reads() -> None:
    code = "".join(path.read_text() for path in INFRA.parent.glob("shared/platform/src/**/*.rs"))
    read = set(re.findall(r'"(POSTERN_\w+)"', code))
    given = {name for environment in TEMPLATE.environments.values() for name in environment}
    assert given == read


def test_every_method_reaches_a_function() -> None:
    # API Gateway answers 404 to a method that a path lacks, where a function serves `HEAD` or answers 405.
    assert {route.split()[0] for route in TEMPLATE.routes} == {"ANY"}


def test_a_function_ends_before_the_gateway_gives_up_on_it() -> None:
    for name, route in TEMPLATE.routes.items():
        assert TEMPLATE.functions[route.function].timeout * 1000 < (route.stream_ms or 29_000), name


def test_the_throttle_alarm_and_the_dashboard_cover_every_function() -> None:
    alarm = STACK.resources("CloudWatch::Alarm")["FunctionThrottlesAlarm"]
    watched = [each["MetricStat"]["Metric"]["Dimensions"][0]["Value"] for each in alarm["Metrics"][1:]]
    assert set(watched) == {f"<{name}>" for name in STACK.resources("Serverless::Function")}
    # CloudWatch's limit for an alarm on an expression.
    assert len(watched) <= 10
    for widget in TEMPLATE.dashboard["widgets"]:
        metrics = widget["properties"]["metrics"]
        if metrics[0][0] == "AWS/Lambda":
            assert {metric[-1] for metric in metrics} == {f"acme-{name}" for name in TEMPLATE.functions}


def test_access_logs_hold_the_route_and_never_the_path() -> None:
    api = sam.Stack({"name": "acme", "access_logs": True}).resources("Serverless::Api")["Api"]
    fields = set(re.findall(r"\$context\.([\w.]+)", api["AccessLogSetting"]["Format"]))
    assert fields == set(re.findall(r"\$context\.([\w.]+)", str(module.RESOURCES["aws_api_gateway_stage.this"])))
    assert "resourcePath" in fields
    assert "path" not in fields


def test_the_docs_say_what_to_do_about_each_alarm_and_name_each_parameter() -> None:
    alarms = {alarm["AlarmName"].removeprefix("acme-") for alarm in STACK.resources("CloudWatch::Alarm").values()}
    assert alarms == {*module.LOCALS["alarms"], *module.LOCALS["throttle_alarms"]}
    for names, page in ((alarms, "operate.md"), (sam.TEMPLATE["Parameters"], "deploy.md")):
        text = (INFRA.parent / "docs" / "guides" / page).read_text()
        assert [name for name in names if f"`{name}`" not in text] == []

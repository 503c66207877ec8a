"""Reads template.yaml."""

import json
import re
from typing import Any

from cfnlint.decode import cfn_yaml

from deployment import ACCOUNT, INFRA, REGION, Alarm, Deployment, Function, Index, Json, Route, SignIn, Table, grants

# Through JSON, to shed the parser's own types.
TEMPLATE: Json = json.loads(json.dumps(cfn_yaml.load(str(INFRA / "template.yaml"))))
NO_VALUE = object()


def variable(parameter: str) -> str:
    """The module's name for a parameter or an output."""
    return re.sub(r"(?<!^)(?=[A-Z])", "_", parameter).lower()


def parameter_value(value: Any) -> str:
    """A variable's value, as CloudFormation would be given it."""
    if isinstance(value, list):
        return ",".join(value)
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


class Stack:
    """The template, given the module's `variables`. What `known` lacks of AWS's own values reads as `<Name>`."""

    def __init__(self, variables: Json, known: dict[str, str] | None = None) -> None:
        self.name = variables["name"]
        self.values: Json = {
            "AWS::StackName": self.name,
            "AWS::Partition": "aws",
            "AWS::Region": REGION,
            "AWS::AccountId": ACCOUNT,
            "AWS::URLSuffix": "amazonaws.com",
            "AWS::NoValue": NO_VALUE,
        } | (known or {})
        for name, parameter in TEMPLATE["Parameters"].items():
            value = parameter_value(variables.get(variable(name), parameter["Default"]))
            self.values[name] = value.split(",") if parameter["Type"] == "CommaDelimitedList" else value

    def evaluate(self, node: Any) -> Any:
        match node:
            case {"Ref": name} | {"Fn::GetAtt": str(name)}:
                return self.values.get(name, f"<{name}>")
            case {"Fn::GetAtt": parts}:
                return self.evaluate({"Ref": ".".join(parts)})
            case {"Fn::Sub": str(text)}:
                return self.evaluate({"Fn::Sub": [text, {}]})
            case {"Fn::Sub": [text, own]}:
                return re.sub(r"\$\{(.+?)\}", lambda name: self.evaluate(own.get(name[1], {"Ref": name[1]})), text)
            case {"Condition": str(name)}:
                return self.evaluate(TEMPLATE["Conditions"][name])
            case {"Fn::If": [name, then, otherwise]}:
                return self.evaluate(then if self.evaluate({"Condition": name}) else otherwise)
            case {"Fn::Equals": [left, right]}:
                return self.evaluate(left) == self.evaluate(right)
            case {"Fn::Not": [test]}:
                return not self.evaluate(test)
            case {"Fn::And": tests}:
                return all(self.evaluate(tests))
            case {"Fn::Select": [index, items]}:
                return self.evaluate(items)[index]
            case {"Fn::Split": [separator, text]}:
                return self.evaluate(text).split(separator)
            case {"Fn::Join": [separator, items]}:
                return separator.join(self.evaluate(items))
            case dict():
                assert not any(key.startswith("Fn::") for key in node), f"cannot evaluate {node}"
                return {key: value for key in node if (value := self.evaluate(node[key])) is not NO_VALUE}
            case list():
                return [value for value in map(self.evaluate, node) if value is not NO_VALUE]
        return node

    def resources(self, kind: str) -> dict[str, Json]:
        resources = TEMPLATE["Resources"].items()
        return {name: self.evaluate(each["Properties"]) for name, each in resources if each["Type"] == f"AWS::{kind}"}

    def deployment(self) -> Deployment:
        shared = self.evaluate(TEMPLATE["Globals"]["Function"])
        functions = {
            function["FunctionName"].removeprefix(f"{self.name}-"): shared | function
            for function in self.resources("Serverless::Function").values()
        }
        events = [event for function in functions.values() for event in function.get("Events", {}).values()]
        schedules = [event["Properties"] for event in events if event["Type"] == "Schedule"]
        jobs = functions["worker"]["Events"]["Jobs"]["Properties"]
        alarms = self.resources("CloudWatch::Alarm").values()
        return Deployment(
            routes=self._routes(),
            functions={
                name: Function(each["Timeout"], each["MemorySize"], each["Runtime"], "VpcConfig" in each)
                for name, each in functions.items()
            },
            environments={
                name: shared["Environment"]["Variables"] | each["Environment"]["Variables"]
                for name, each in functions.items()
            },
            grants={name: self._grants(each["Policies"]) for name, each in functions.items()},
            tables={table["TableName"]: _table(table) for table in self.resources("DynamoDB::Table").values()},
            schedules={(each["Schedule"], each.get("Input")) for each in schedules},
            alarms={alarm["AlarmName"]: _alarm(alarm) for alarm in alarms if "MetricName" in alarm},
            dashboard=json.loads(self.resources("CloudWatch::Dashboard")["Dashboard"]["DashboardBody"]),
            sign_in=self._sign_in(),
            worker_concurrency=int(jobs["ScalingConfig"]["MaximumConcurrency"]),
        )

    def _sign_in(self) -> SignIn | None:
        if not self.evaluate({"Condition": "UsesCognito"}):
            return None
        pool = self.resources("Cognito::UserPool")["UserPool"]
        client = self.resources("Cognito::UserPoolClient")["UserPoolClient"]
        return SignIn(
            mfa=pool["MfaConfiguration"],
            has_totp="SOFTWARE_TOKEN_MFA" in pool["EnabledMfas"],
            revokes=client["EnableTokenRevocation"],
            callback_urls=frozenset(client["CallbackURLs"]),
            logout_urls=frozenset(client["LogoutURLs"]),
        )

    def _routes(self) -> dict[str, Route]:
        routes = {}
        for path, methods in self.resources("Serverless::Api")["Api"]["DefinitionBody"]["paths"].items():
            for method, operation in methods.items():
                integration = operation["x-amazon-apigateway-integration"]
                streams = integration.get("responseTransferMode") == "STREAM"
                key = f"{method.replace('x-amazon-apigateway-any-method', 'any').upper()} {path}"
                routes[key] = route(integration["uri"], integration["timeoutInMillis"] if streams else None)
        return routes

    def _grants(self, policies: list[Any]) -> set[str]:
        managed = self.resources("IAM::ManagedPolicy")
        documents = [
            managed[each.strip("<>")]["PolicyDocument"] if isinstance(each, str) else each for each in policies
        ]
        return grants(statement for document in documents for statement in document["Statement"])


def route(uri: str, stream_ms: int | None) -> Route:
    version, call = ("2021-11-15", "response-streaming-invocations") if stream_ms else ("2015-03-31", "invocations")
    found = re.search(rf":path/{version}/functions/.*-(\w+)/{call}$", uri)
    assert found, f"{uri} does not suit its transfer mode"
    return Route(found[1], stream_ms)


def _keys(holder: Json) -> tuple[str, str]:
    keys = {key["KeyType"]: key["AttributeName"] for key in holder["KeySchema"]}
    return keys["HASH"], keys["RANGE"]


def _table(table: Json) -> Table:
    return Table(
        keys=_keys(table),
        indexes={
            index["IndexName"]: Index(_keys(index), frozenset(index["Projection"].get("NonKeyAttributes", [])))
            for index in table.get("GlobalSecondaryIndexes", [])
        },
        expiry=table.get("TimeToLiveSpecification", {}).get("AttributeName"),
        stream=table.get("StreamSpecification", {}).get("StreamViewType"),
        recovers=table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"],
        is_protected=table["DeletionProtectionEnabled"],
        url_tag={tag["Key"]: tag["Value"] for tag in table.get("Tags", [])}.get("postern:url"),
    )


def _alarm(alarm: Json) -> Alarm:
    return Alarm(
        alarm["Namespace"],
        alarm["MetricName"],
        {dimension["Name"]: dimension["Value"] for dimension in alarm["Dimensions"]},
        alarm["Statistic"],
        float(alarm["Threshold"]),
        alarm["EvaluationPeriods"],
        alarm["TreatMissingData"],
    )

"""Expands the template as CloudFormation would, which cfn-lint does not do."""

import copy
import json
from types import SimpleNamespace

from cfnlint.api import lint
from samtranslator.translator.transform import transform

from sam import TEMPLATE


def test_what_sam_makes_of_the_template_is_valid_and_has_no_cycle() -> None:
    template = copy.deepcopy(TEMPLATE)
    for resource in template["Resources"].values():
        if resource["Type"] == "AWS::Serverless::Function":
            resource["Properties"]["CodeUri"] = "s3://bucket/function.zip"
    expanded = transform(template, {}, SimpleNamespace(load=dict))
    assert [str(fault) for fault in lint(json.dumps(expanded, indent=1))] == []

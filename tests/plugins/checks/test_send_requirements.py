"""Sends that the real component rejects, and the forms that supply the missing value."""

import pytest

from camel_kit_catalog.component_contracts import SendRequirement
from tests.support.routes import PROPERTIES_PATH, build_route, validate_route

SET_KEY = "setHeader: {name: CamelAwsS3Key, constant: a}"


def list_fixes(root, *steps, source="file:in", properties="a=b"):
    violations = validate_route(root, build_route(*steps, source=source), {PROPERTIES_PATH: properties})
    return [violation.fix for violation in violations if violation.rule == "undeliverable-message"]


@pytest.mark.parametrize(
    ("uri", "fix"),
    [
        ("aws2-s3:reports", "set the option keyName or the header CamelAwsS3Key"),
        ("aws2-kinesis:events", "set the header CamelAwsKinesisPartitionKey"),
        ("aws2-sqs:orders.fifo", "set the option messageGroupIdStrategy"),
        ("mongodb:client?database=a&collection=b", "set the option operation or the header CamelMongoDbOperation"),
    ],
)
def test_send_without_required_value_is_reported(uri, fix, tmp_path):
    assert list_fixes(tmp_path, f"to: {uri}") == [fix]


@pytest.mark.parametrize(
    ("steps", "arguments"),
    [
        (["to: aws2-s3:reports?keyName=a"], {}),
        (["to: aws2-s3:reports?operation=listObjects"], {}),
        ([SET_KEY, "to: aws2-s3:reports"], {}),
        (["bean: {ref: namer}", "to: aws2-s3:reports"], {}),
        (["to: direct:name", "to: aws2-s3:reports"], {}),
        (["to: aws2-s3:reports"], {"source": "direct:upload"}),
        (["to: aws2-s3:reports"], {"source": "aws2-s3:inbox"}),
        (["to: aws2-s3:reports"], {"properties": "camel.component.aws2-s3.key-name=a"}),
        (["to: aws2-sqs:orders"], {}),
    ],
)
def test_send_that_may_have_the_value_is_accepted(steps, arguments, tmp_path):
    assert list_fixes(tmp_path, *steps, **arguments) == []


def test_fix_names_the_header_of_a_requirement_with_a_path_suffix():
    requirement = SendRequirement("key", ("keyName",), ("CamelKey",), path_suffix=".fifo")
    assert requirement.describe_fix() == "set the option keyName or the header CamelKey"

"""The design check rejects a model's design that never reads an environment variable of the requirements."""

import pytest

from camel_kit_core.api import DesignInput, DesignSummary, compute_digest, create_context
from camel_kit_design.loader import parse_design
from camel_kit_stages.design_reader import read_design
from camel_kit_stages.unread_variables import find_unread_variables
from tests.support.harness import build_design_text

REQUIREMENTS = "The service is started with the environment variable `MQ_USER`."


def build_design(project="", prose="", steps=""):
    examples = "examples: [{name: copies, given: {body: a}, expect: {out: {body: a}}}]"
    text = build_design_text(f"from: direct:in\nto: {{out: 'jms:queue:out'}}\n{steps}\n{examples}", project=project)
    return text.replace("```yaml flow", f"## Flow\n\n{prose}\n\n```yaml flow")


def list_errors(root, text, **fields):
    fields = {"requirements": REQUIREMENTS} | fields
    result = read_design(DesignInput(text, "design.md", root, compute_digest, **fields), create_context(root))
    return () if isinstance(result, DesignSummary) else result


@pytest.mark.parametrize(
    ("requirements", "expected"),
    [
        ("The environment variables are `MQ_URL` (such as `tcp://a:1`),\n`MQ_USER`.", ["MQ_URL", "MQ_USER"]),
        ("Set these environment variables:\n\n- MQ_USER\n- MQ_PASSWORD\n\nSee SHOP_URL.", ["MQ_USER", "MQ_PASSWORD"]),
        ("## Environment\r\n\r\n| `MQ_USER` | login |\r\n\r\n## Rules\r\nSend `BLOCKED_USER`.", ["MQ_USER"]),
        ("The env var `RUN_MODE` is `DRY_RUN` or `FREIGHT`.", ["RUN_MODE"]),
        ("Read `SHOP_TOKEN` from the environment, and answer `INVALID_TOKEN` or `UNKNOWN_POSTCODE`.", ["SHOP_TOKEN"]),
        ("The code is `UNKNOWN_POSTCODE`, `BLOCKED_USER` or `FREIGHT`.", []),
        ("Settings come from environment variables. A rejected order gets the reason BLOCKED_USER.", []),
        ("The environment variable `OLD_URL` is no longer set.", []),
        ("The environment variables are `JAVA_OPTS`, `AWS_SESSION_TOKEN`, `DB_URL` and `<TENANT>_API_URL`.", []),
    ],
)
def test_only_names_of_variables_are_reported(tmp_path, requirements, expected):
    assert find_unread_variables(tmp_path, parse_design(build_design()), requirements) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"project": "properties: {jms.username: '{{env:MQ_USER:shop}}'}"}, []),
        ({"project": "properties: {jms.username: '{{env:MQ_USERNAME}}'}"}, ["MQ_USER"]),
        ({"project": "properties: {mq.user: shop}"}, []),
        ({"project": "services: [{name: a, image: 'a:1', environment: {MQ_USER: shop}}]"}, []),
        ({"prose": "Set the header `sender` to `MQ_USER`."}, []),
        ({"prose": "Set the header `sender` to `MQ_USER`.", "steps": "steps: [{to: out}]"}, ["MQ_USER"]),
        ({"prose": "`MQ_USER` is not used: the broker has no login.", "steps": "steps: [{to: out}]"}, []),
    ],
)
def test_variable_that_design_reads_is_not_reported(tmp_path, arguments, expected):
    assert find_unread_variables(tmp_path, parse_design(build_design(**arguments)), REQUIREMENTS) == expected


def test_variable_that_existing_code_reads_is_not_reported(tmp_path):
    source_file = tmp_path / "src/main/java/Client.java"
    source_file.parent.mkdir(parents=True)
    source_file.write_text('class Client { String name = System.getenv("MQ_USER"); }')
    assert find_unread_variables(tmp_path, parse_design(build_design()), REQUIREMENTS) == []


def test_only_first_design_of_model_is_rejected(tmp_path):
    text = build_design()
    [error] = list_errors(tmp_path, text)
    assert error.blocks
    assert "`MQ_USER`" in error.message
    assert "{{env:MQ_USER}}" in error.fix
    for fields in ({"requirements": ""}, {"is_complete": True}, {"accepted_design": text}):
        assert list_errors(tmp_path, text, **fields) == (), fields

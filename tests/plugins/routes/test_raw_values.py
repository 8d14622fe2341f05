"""Which placeholders need `RAW()` in an option whose own name is not a secret's."""

import pytest

from camel_kit_routes.raw_values import needs_raw


@pytest.mark.parametrize("for_generation", [False, True])
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("{{db.password}}", True),
        ("{{env:DB_PASSWORD}}", True),
        ("{{sys:db.password}}", True),
        ("{{aws:db/password}}", True),
        ("{{hashicorp:engine:db#password}}", True),
        ("{{secret:db/account}}", True),
        ("{{db.name}}", False),
        ("{{env:FIELD_NAME:password}}", False),
        ("{{configmap:db/name}}", False),
    ],
)
def test_rule_and_generator_agree(value, expected, for_generation):
    assert needs_raw("value", value, value, {}, for_generation=for_generation) is expected

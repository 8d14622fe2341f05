import base64
import json
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_core.bootstrap import create_context
from camel_kit_core.diffs import DiffLine
from camel_kit_core.evidence import CheckResult, CriterionResult, Evidence, Finding
from camel_kit_core.util.value_masking import ConfiguredValue, ValueMasker
from camel_kit_project.configuration.properties import update_properties_file
from camel_kit_verify.masking.maskers import create_output_masker, mask_evidence, mask_json
from tests.support import write_files

PROPERTIES = "src/main/resources/application.properties"
SPECIAL_VALUE = 'MADEUP pa$$/w&rd+"<é>'
FILES = {
    PROPERTIES: (
        "db.password = from-properties\r\nftp.password={{env:FTP:from-default}}\r\n"
        "mail.password={{env:MAIL}}\r\ntopic=orders\r\nport=8080\r\nenabled=true\r\ntenant=acme\r\nstage=test\r\n"
        f"partner.code={SPECIAL_VALUE}\r\npartner.user=billing-user\r\npartner.host=Partner.Example.com\r\n"
        "chat.webhook=https://chat.example.com/services/T0/B0/MADEUP1webhook?thread=MADEUP2thread\r\n"
        "crm.url=https://{{partner.host}}/hooks/MADEUP3hook\r\nlong.value=MADEUP4first\\\r\n  MADEUP4second\r\n"
        "stated.host=stated.example.com\r\n%prod.region=from-profile-key\r\nbroker.password=password\r\n"
        "camel.component.kafka.auto-offset-reset=earliest\r\nspring.datasource.username=shopuser\r\n"
    ),
    "src/main/resources/application-dev.yml": "partner:\n  apiKey: 'from-yaml'\n  ids: [from-list]\n",
    "src/main/resources/application-broken.yml": "a: [\nb: from-malformed\n",
    "src/main/resources/messages.properties": "greeting=no such order\nsmtp.password=from-resource\n",
    ".env": "export SHOP_CODE='from-dotenv' # a comment\n",
    ".camel-kit/config.properties": "test.database.password=from-settings\n",
}
DESIGN = "stated.host: stated.example.com\nfrom: kafka:{{topic}}\nto: http://crm/{{tenant}}/items?size={{port}}\n"


@pytest.fixture
def mask(tmp_path, monkeypatch):
    monkeypatch.setenv("BANK_SECRET", "from-environment")
    write_files(tmp_path, FILES)
    return create_output_masker(tmp_path, create_context(tmp_path), DESIGN)


@pytest.mark.parametrize(
    ("source", "key"),
    [
        ("properties", "db.password"),
        ("default", "ftp.password"),
        ("profile-key", "region"),
        ("yaml", "partner.apiKey"),
        ("list", "partner.ids"),
        ("malformed", "b"),
        ("resource", "smtp.password"),
        ("dotenv", "env:SHOP_CODE"),
        ("settings", "test.database.password"),
        ("environment", "env:BANK_SECRET"),
    ],
)
def test_masker_shows_placeholder_for_each_configuration_source(mask, source, key):
    assert mask_json({"trace": [f"body <from-{source}>", 1]}, mask) == {"trace": [f"body <{{{{{key}}}}}>", 1]}


@pytest.mark.parametrize(
    "encoded",
    [
        SPECIAL_VALUE,
        SPECIAL_VALUE.lower(),
        quote(SPECIAL_VALUE),
        quote(quote(SPECIAL_VALUE, safe="")),
        quote_plus(SPECIAL_VALUE),
        json.dumps(SPECIAL_VALUE)[1:-1].replace("/", "\\/"),
        escape(SPECIAL_VALUE, {'"': "&quot;", "é": "&#233;"}),
    ],
)
def test_masker_shows_placeholder_for_encoded_value(mask, encoded):
    assert mask(f"GET /a?b={encoded}&c=1") == "GET /a?b={{partner.code}}&c=1"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("POST /services/T0/B0/MADEUP1webhook?thread=MADEUP2thread a", "POST {{chat.webhook}} a"),
        ("https://chat.example.com/services/T0/B0/MADEUP1webhook", "https://{{chat.webhook}}"),
        ("UnknownHostException: chat.example.com", "UnknownHostException: {{chat.webhook}}"),
        ("thread MADEUP2thread", "thread {{chat.webhook}}"),
        ("https://partner.example.com/hooks/MADEUP3hook", "https://{{partner.host}}{{crm.url}}"),
        ("MADEUP4firstMADEUP4second", "{{long.value}}"),
        ("was <a MADEUP4fir...>, or <...P4second>", "was <a {{long.value}}...>, or <...{{long.value}}>"),
        ("kafka:orders", "kafka:{{topic}}"),
        ("GET /acme/items?size=8080 [Tenant=acme]", "GET /{{tenant}}/items?size={{port}} [Tenant={{tenant}}]"),
        (
            'password authentication failed for user "shopuser"',
            'password authentication failed for user "{{spring.datasource.username}}"',
        ),
        (
            f"Basic {base64.b64encode(b'billing-user:from-properties').decode()}",
            "Basic base64({{partner.user}}:{{db.password}})",
        ),
        ("ftp://host/in?password=unknown&delay=5", "ftp://host/in?password=***&delay=5"),
        ("ftp://host?password=RAW(a&b c)&delay=5", "ftp://host?password=***&delay=5"),
        ("http://me:unknown@host/a", "http://me:***@host/a"),
    ],
)
def test_masker_replaces_split_and_embedded_values(mask, text, expected):
    assert mask(text) == expected
    assert mask(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "{{env:MAIL}} ftp://host?password={{mail.password}}",
        '2 orders arrived after 8080 ms: {"orders": true}, no such order',
        "src/test/resources/orders.camel.yaml:12 needs autoOffsetReset=earliest",
        "https://stated.example.com/a",
    ],
)
def test_masker_keeps_references_common_values_and_design_values(mask, text):
    assert mask(text) == text


def test_masker_keeps_generated_values(tmp_path):
    write_files(tmp_path, {PROPERTIES: "user.key=written-by-user\n"})
    (tmp_path / PROPERTIES).write_bytes(update_properties_file(tmp_path, {"generated.key": "written-by-generator"}))

    mask = create_output_masker(tmp_path, create_context(tmp_path))

    assert mask("written-by-user written-by-generator") == "{{user.key}} written-by-generator"


def test_mask_json_keeps_result_identifiers_equal_to_a_value():
    mask = ValueMasker([ConfiguredValue("mode", "startup")]).mask_text
    result = {"phase": "startup", "body": "startup"}
    assert mask_json(result, mask) == {"phase": "startup", "body": "{{mode}}"}


def test_mask_evidence_masks_every_text(mask):
    value = "from-yaml"
    diff = (DiffLine("actual", value),)
    finding = Finding("spec", "important", value, fix=value, expected=value, actual=value, trace=(value,), diff=diff)
    criterion = CriterionResult("flow/example", "FAIL", actual=value, diff=diff)
    evidence = Evidence((CheckResult("spec", "FAIL", value),), (criterion,), (finding,), endpoints={value: value})

    assert repr(mask_evidence(evidence, mask)) == repr(evidence).replace(value, "{{partner.apiKey}}")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="{}"), max_size=30), st.sampled_from([str, quote]))
def test_value_masker_replaces_any_opaque_value(middle, encode):
    value = f"MADEUP1a{middle}z"
    assert ValueMasker([ConfiguredValue("key", value)]).mask_text(f"a={encode(value)};") == "a={{key}};"

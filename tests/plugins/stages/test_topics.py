import tomllib
from importlib.resources import files

import pytest

from camel_kit_stages.topics import select_topics
from tests.support import REPOSITORY

RELEASE = (4, 22, 3)


def read_package_toml(package, name):
    return tomllib.loads((files(package) / name).read_text("utf-8"))


def test_rule_of_a_finding_adds_its_topic():
    default_names = select_topics("from: direct:in", RELEASE).names
    assert select_topics("from: direct:in", RELEASE, {"uri-injection"}).names == [*default_names, "toD"]
    assert select_topics("from: direct:in", RELEASE, {"unknown-step"}).names == default_names


def test_topics_name_only_existing_rules():
    topics = read_package_toml("camel_kit_stages", "topics.toml")["topic"]
    rule_ids = {rule_id for topic in topics for rule_id in topic.get("rules", ())}
    rule_ids -= read_package_toml("camel_kit_verify.failures", "taxonomy.toml")["class"].keys()
    rules_page = (REPOSITORY / "docs/rules.md").read_text(encoding="utf-8")
    assert rule_ids
    assert [rule_id for rule_id in rule_ids if f"| `{rule_id}` |" not in rules_page] == []


def test_log_sink_and_cron_source_are_not_dynamic_uris():
    topics = select_topics('from: cron:a?schedule=*/5 * * * * ?\nto:\n  log: "log:step:*"', RELEASE)
    assert "log" in topics.names
    assert "toD" not in topics.names


def test_circuit_breaker_advice_gives_the_unit_of_the_release():
    def mentions_seconds(release):
        return any("whole seconds" in line for line in select_topics("Use a circuit breaker.", release).advice)

    assert (mentions_seconds((4, 17, 0)), mentions_seconds(RELEASE)) == (True, False)


def test_json_query_languages_are_described_only_if_named():
    def list_languages(text):
        return [name for name in select_topics(text, RELEASE).names if name in {"jq", "jsonpath"}]

    texts = ("Read the JSON.", "Read it with JSONPath.", "Map it with jq.")
    assert list(map(list_languages, texts)) == [[], ["jsonpath"], ["jq"]]


def test_file_flow_that_rejects_input_is_told_to_read_before_try():
    def has_advice(text):
        return any("before any `doTry`" in line for line in select_topics(text, RELEASE).advice)

    texts = ("Reject bad JSON.\nfrom: file:in", "Copy it.\nfrom: file:in", "Reject bad JSON.\nfrom: kafka:in")
    assert list(map(has_advice, texts)) == [True, False, False]


@pytest.mark.parametrize(
    ("text", "expected_marker", "absent_marker"),
    [
        ("Parse the XML.\nfrom: file:in", '"byte[]"', "For XML"),
        ('from: "sftp://host/in"\ngiven: {body: "<a/>"}', '"byte[]"', "For XML"),
        ("Parse the XML.\nfrom: kafka:in\nto: {out: file:out}", "For XML", '"byte[]"'),
        ("The timeout is 20 s.\nto: {mail: smtp://host}", "connectionTimeout", "soTimeout"),
        ("Timeouts total 20 s.\nto: {bank: sftp://host}", "soTimeout", "connectionTimeout"),
        ("Group the rows by customer.", "aggregationStrategy", "Kafka headers"),
        ("Map the JSON.", "`unmarshal` JSON", "Jackson"),
        ("Map the JSON.\nfiles: [src/main/java/a/Mapper.java]", "Jackson", "`unmarshal` JSON"),
        ("Map the XML.\nfiles: [src/main/java/a/Mapper.java]", "DOCTYPE", "`xpath`"),
        ("Send each line to Kafka.\nto: {out: kafka:out}", "`split`", "handle"),
        ("Post each order separately.", "`split`", "handle"),
        ("Send a mail for each booking.\nto: {out: smtp://host}", "`Subject`", "`split`"),
        ("Use one consumer group.\nfrom: kafka:in?groupId=a", "Kafka headers", "aggregationStrategy"),
    ],
)
def test_advice_depends_on_endpoints_and_prose(text, expected_marker, absent_marker):
    advice = "\n".join(select_topics(text, RELEASE).advice)
    assert expected_marker in advice
    assert absent_marker not in advice

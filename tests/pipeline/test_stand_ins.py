"""Wherever a verdict is shown, it says what the stand-ins leave unproven."""

import json

import pytest

from camel_kit_citrus.harness_result import parse_harness_result
from camel_kit_citrus.stand_ins import list_stand_ins
from camel_kit_core.api import describe_stand_ins
from camel_kit_github.delivery.pull_request_body import build_pull_request_body
from tests.support import run_cli, write_files

DESIGN = """\
```yaml project
name: heartbeat
database:
  schema: "create table beat (state varchar(10))"
```

## Flow: beat-store

```yaml flow
id: beat-store
description: Store a heartbeat
from: timer:beat?period=60000
to:
  archive: aws2-s3:heartbeats?keyName=latest&region=eu-west-1&useDefaultCredentialsProvider=true
  table: "sql:insert into beat values ('Up+Running')"
steps:
  - setBody: {constant: alive}
  - to: {uri: "aws2-s3:heartbeats?keyName=latest&region=eu-west-1&useDefaultCredentialsProvider=true"}
  - to: {uri: "sql:insert into beat values ('Up+Running')"}
examples:
  - name: a beat is stored
    given: {body: ""}
    expect: {archive: [{body: alive}]}
    database: {after: {beat: [{state: Up+Running}]}}
```
"""
WARNING = (
    "Stand-in: No message was sent to a real aws2-s3 endpoint (aws2-s3:heartbeats), "
    "so credentials, keys and serialisation are unproven."
)


@pytest.mark.jvm
@pytest.mark.extended
def test_ship_verify_and_report_state_what_a_stand_in_leaves_unproven(tmp_path):
    write_files(tmp_path, {"design.md": DESIGN})

    shipped = run_cli("ship", "design.md", "--ask", "never", cwd=tmp_path)
    verified = run_cli("verify", cwd=tmp_path)
    cached = json.loads(run_cli("verify", "--json", cwd=tmp_path).stdout)

    assert shipped.stdout.splitlines()[-2:] == [WARNING, "Pipeline complete. All checks passed."], shipped.stdout
    assert verified.stdout.splitlines()[-3:] == ["", WARNING, "PASS: 1 of 1 criterion proven"]
    assert [stand_in["uri"] for stand_in in cached["stand_ins"]] == ["aws2-s3:heartbeats"]
    assert cached["endpoints"]["aws2-s3:heartbeats"].startswith("stand-in:")
    assert cached["endpoints"]["sql:insert into beat values ('Up+Running')"].startswith("real:")
    report = (tmp_path / "docs/verification-report.md").read_text(encoding="utf-8")
    assert WARNING in report.partition("\n## ")[0]
    assert WARNING in build_pull_request_body(report).partition("\n## ")[0]


def test_stand_ins_exclude_timers_other_routes_and_endpoints_that_were_real_once():
    roles = {"timer:t": "source", "nats:own": "other", "jms:out": "sink", "nats:in": "source"}
    roles |= {"nats:out-1": "sink", "nats:out-2": "sink", "stream:out": "sink", "mock:out": "sink"}
    results = [{"endpoints": dict.fromkeys(roles, "stand-in"), "standIns": roles}, {"endpoints": {"jms:out": "real"}}]

    lines = describe_stand_ins(list_stand_ins([parse_harness_result(result) for result in results]))

    assert [line.partition(", so ")[0] for line in lines] == [
        "Stand-in: No message was read from a real nats endpoint (nats:in)",
        "Stand-in: No message was sent to a real nats endpoint (nats:out-1 and 1 more)",
    ]
